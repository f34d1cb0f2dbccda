from importlib.resources import files

import pytest
from prefect import get_client

from earmark.flows.curate import TASK_FLOWS, TasksStopped, curate_blab
from earmark.stages.speech import transcription
from earmark.stages.status import workspace_status
from tests.support.recordings import TALK, WITH_AD, add_scripted

pytestmark = pytest.mark.usefixtures("prefect_server")

ADS, WORDS = "advertisement_localization", "word_localization"


@pytest.fixture
def two(workspace, tmp_path):
    return [
        add_scripted(workspace, tmp_path, "show", WITH_AD),
        add_scripted(workspace, tmp_path, "plain", TALK[:3]),
    ]


def stored(workspace):
    folders = workspace.files.names("results")
    return {(f, name) for f in folders for name in workspace.files.names(f"results/{f}")}


def test_a_second_run_asks_nothing_and_an_edited_prompt_reruns_only_its_task(workspace, two, llm):
    first = curate_blab(workspace.location, [ADS, WORDS])
    before = stored(workspace)
    second = curate_blab(workspace.location, [ADS, WORDS])
    assert (first.usage.requests, second.usage.requests) == (3, 0)
    assert ("index.html (items: 4;" in first.review, second.review) == (True, None)
    assert (second.tasks, stored(workspace)) == (first.tasks, before)

    prompt = files("earmark.annotator_prompts").joinpath("ads.j2").read_bytes()
    workspace.files.write("prompts/ads.j2", prompt + b"\nBe strict.")
    assert curate_blab(workspace.location, [ADS, WORDS]).usage.requests == 3
    assert not {stage for stage, _ in stored(workspace) - before} & {"transcript", WORDS}


def test_one_recordings_crash_is_its_own_and_is_tried_again(workspace, two, monkeypatch):
    real = transcription.to_transcript

    def crashing(text, span):
        return real(text, span) if len(text.segments) > 3 else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(transcription, "to_transcript", crashing)
        [summary] = TASK_FLOWS[WORDS](workspace.location).tasks
    status = workspace_status(workspace)
    assert (summary.items, summary.stopped, status.recordings) == (1, None, 1)
    [listed] = status.set_aside
    assert (listed.source, "ZeroDivisionError" in listed.reason) == (two[1].source, True)
    assert TASK_FLOWS[WORDS](workspace.location).tasks[0].items == 2
    assert workspace_status(workspace).set_aside == ()


def test_a_missing_key_stops_its_task_and_the_other_finishes(workspace, two, llm, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", llm.url)
    with pytest.raises(TasksStopped, match="ANTHROPIC_API_KEY") as error:
        curate_blab(workspace.location, [ADS, WORDS], provider="anthropic")
    assert {task.task: task.items for task in error.value.summary.tasks} == {WORDS: 2, ADS: 0}
    assert workspace_status(workspace).set_aside == ()


def test_a_recording_of_the_wrong_length_reaches_no_model(workspace, two, llm, monkeypatch):
    monkeypatch.setenv("EARMARK_BLAB__MIN_MINUTES", "1")
    summary = TASK_FLOWS[ADS](workspace.location)
    [short] = summary.tasks[0].without_items
    assert (short.source, summary.usage.requests) == (two[1].source, 2)


def test_a_private_server_spends_no_time_on_a_history_of_tasks(workspace, two):
    assert TASK_FLOWS[WORDS](workspace.location).tasks[0].items == 2
    with get_client(sync_client=True) as client:
        assert client.request("POST", "/task_runs/count").json() == 0


def test_prefects_server_never_sees_the_key(workspace, two, llm):
    key = llm.environment("openai")["OPENAI_API_KEY"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", wrong := f"{key}-wrong")
        state = TASK_FLOWS[ADS](workspace.location, return_state=True)
    with get_client(sync_client=True) as client:
        seen = [client.read_flow_run(state.state_details.flow_run_id), client.read_artifacts()]
    assert state.is_failed()
    assert "OPENAI_API_KEY" in str(seen)
    assert wrong not in str(seen)
