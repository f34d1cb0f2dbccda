"""The installed commands, run as a user runs them."""

import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent


def command(workspace, *arguments):
    return [BIN / "earmark", "-w", getattr(workspace, "location", workspace), *map(str, arguments)]


def without_server():
    return {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}


def earmark(workspace, *arguments, status=0, env=None):
    done = subprocess.run(
        command(workspace, *arguments), capture_output=True, text=True, env=env, timeout=900
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done
