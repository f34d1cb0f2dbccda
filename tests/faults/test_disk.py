"""Writes that fail, and files that have gone bad."""

import resource
import threading
from functools import partial
from pathlib import Path

import pytest

from earmark.storage.results import result_path
from tests.support.faults import PATIENCE_S, ended, release_of, wait_for
from tests.support.llm_server import answer
from tests.support.reviewing import ADS


def test_corrupted_results_are_never_released_and_are_made_again(job, llm, tmp_path):
    workspace = job.before("package", tmp_path)
    damages = [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: bytes(len(data)),
    ]
    for stage in Path(workspace.location, "results").iterdir():
        for file, damage in zip(sorted(stage.iterdir()), damages, strict=False):
            file.write_bytes(damage(file.read_bytes()))
    # Still valid JSON, with another answer.
    key = max(entry.key for entry in workspace.drafts.index(ADS).entries.values())
    draft = workspace.files.read(result_path(key))
    workspace.files.write(result_path(key), draft.replace(b'"end_ms":', b'"end_ms":1'))

    with job.start(workspace, "package") as process:
        assert "Run `earmark curate` again" in ended(process, 1)
    assert not release_of(workspace).exists()
    with job.start(workspace, "curate") as process:
        ended(process, 0)
    job.run(workspace, "package")

    job.check(workspace)
    assert len(llm.requests) <= len(damages)


def room_for(size):
    """The kernel then fails each write past that size, as it does on a full disk."""
    return partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk(job, llm, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would keep half a file.
    workspace = job.before("add", tmp_path)
    flac = min(file.stat().st_size for file in Path(job.calm.location, "audio").iterdir())

    def fails(step, size):
        with job.start(workspace, step, preexec_fn=room_for(size)) as process:
            said = ended(process, 1)
        assert "disk" in said
        assert not workspace.files.names("tmp")

    fails("add", flac // 2)
    fails("add", flac - 1)  # The encoder writes its last bytes only on closing.
    assert not workspace.catalogue.all()
    assert not workspace.catalogue.refusals()
    job.run(workspace, "add")

    full = threading.Event()
    llm.respond = lambda request: full.wait(PATIENCE_S) and answer(request)
    with job.start(workspace, "curate") as process:
        wait_for(lambda: llm.requests, process)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, 100))
        full.set()
        assert "disk" in ended(process, 1)
    assert len(llm.requests) <= 1 + 2 * workspace.settings().annotator.concurrency
    job.run(workspace, "curate")

    for step, size in (("import", 100), ("package", flac // 2)):
        fails(step, size)
        assert [path.name for path in tmp_path.iterdir()] == ["workspace"]
        job.run(workspace, step)
    job.check(workspace)
