from pathlib import Path

import pytest
import typer

from tests.support.faults import Job
from tests.support.llm_server import LlmServer, answer


@pytest.fixture(scope="session")
def _server():
    """One for all these tests, since its address is part of a release's provenance."""
    with LlmServer() as server:
        yield server


def _point_at(server, patch):
    for name, value in server.environment("openai").items():
        patch.setenv(name, value)
    patch.setenv("EARMARK_ADS__CHUNK_SENTENCES", "4")


@pytest.fixture(scope="session")
def _job(_server, prefect_server, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        _point_at(_server, patch)
        return Job(tmp_path_factory.mktemp("job"), _server)


@pytest.fixture
def llm(_server, _job, monkeypatch):
    _point_at(_server, monkeypatch)
    _server.requests, _server.script, _server.respond = [], [], answer
    return _server


@pytest.fixture
def job(_job, llm, monkeypatch):
    if not Path(typer.__cached__).exists():
        # Each of some forty processes would compile every library anew.
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(_job.folder / "bytecode"))
    return _job
