"""Real processes, killed in the middle of their work."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from earmark.stages.context import Context
from earmark.stages.release.package import package
from earmark.storage.workspace import Workspace
from tests.support.commands import command, earmark
from tests.support.recordings import TALK, WITH_AD, add_scripted, curate_plainly, files_of

ADS = "advertisement_localization"


def interrupt(arguments, when, how):
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while not when() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(how)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode != 0, "it had already finished"
    assert "Traceback" not in errors


@pytest.mark.usefixtures("prefect_server")
def test_a_rerun_after_kills_gives_an_undisturbed_runs_release(workspace, tmp_path, llm):
    for number in range(16):
        add_scripted(workspace, tmp_path, f"show-{number}", [TALK[number]] * number + WITH_AD)
    calm = Workspace(shutil.copytree(workspace.location, tmp_path / "calm"))
    curate_plainly(calm, ADS)
    package(Context(calm), tmp_path / "expected", unreviewed=True)
    needed = len(llm.requests)

    results = Path(workspace.location, "results")
    for how, stage, count in [
        (signal.SIGKILL, "transcript", 1),
        (signal.SIGINT, "ads", 4),
        (signal.SIGKILL, ADS, 9),
    ]:

        def reached(folder=results / stage, count=count):
            return folder.is_dir() and len(os.listdir(folder)) >= count  # noqa: PTH208

        interrupt(command(workspace, "curate", ADS), reached, how)
    earmark(workspace, "curate", ADS)
    packaging = ("package", "--out", tmp_path / "out", "--unreviewed")
    interrupt(
        command(workspace, *packaging), (tmp_path / ".out.unfinished/blab").exists, signal.SIGKILL
    )
    assert not (tmp_path / "out").exists()
    earmark(workspace, *packaging)

    assert files_of(tmp_path / "out") == files_of(tmp_path / "expected")
    in_flight = 2 * workspace.settings().annotator.concurrency
    assert len(llm.requests) - needed <= needed + in_flight
