import pytest

from earmark.errors import EarmarkError, Unavailable
from earmark.settings.annotator import AnnotatorSettings
from earmark.stages.annotators.llm.endpoint import Endpoint
from tests.support.llm_server import KEY, Failure, mark_sponsors

only_openai = pytest.mark.parametrize("provider", ["openai"])


def test_the_providers_own_service_needs_a_key(provider):
    endpoint = Endpoint.of(AnnotatorSettings(provider=provider))
    with pytest.raises(Unavailable, match=f"{provider.upper()}_API_KEY is not set"):
        endpoint.require_usable()


def test_a_pasted_key_is_trimmed_and_a_broken_one_refused(new_run, episode, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", f" {KEY}\r\n")
    assert new_run().find_ads(episode(ads={1})).value.ads
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"“{KEY}”")
    with pytest.raises(Unavailable, match="Copy the key again"):
        new_run().find_ads(episode())


@pytest.mark.parametrize("shape", ["{host}", "http://me:hunter2@{host}", "http://{host}?k=hunter2"])
def test_a_bad_url_is_refused_without_being_repeated(new_run, server, provider, monkeypatch, shape):
    url = shape.format(host=server.url.removeprefix("http://"))
    with pytest.raises(EarmarkError, match="base_url") as from_setting:
        new_run(base_url=url)
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", url)
    with pytest.raises(Unavailable, match="_BASE_URL") as from_variable:
        new_run().check()
    assert "hunter2" not in f"{from_setting.value} {from_variable.value}"


def test_a_long_reply_may_be_asked_for(new_run, server, episode):
    new_run(max_output_tokens=64000, timeout_s=600).find_ads(episode())
    assert 64000 in server.requests[0].body.values()


@only_openai
def test_a_compatible_server_needs_no_key(new_run, server, episode, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(Unavailable, match="wants a key"):
        new_run().find_ads(episode())
    server.key = None
    assert new_run().find_ads(episode(ads={1})).value.ads
    assert server.requests[-1].body["store"] is False


@only_openai
def test_a_server_that_rejects_newer_fields_gets_the_older_ones(new_run, server, episode):
    rejection = Failure(422, "Extra inputs are not permitted: store")
    server.respond = lambda r: rejection if "store" in r.body else mark_sponsors(r)
    assert new_run().find_ads(episode(40, ads={1})).value.ads
    assert ["max_tokens" in request.body for request in server.requests] == [False, True, True]
