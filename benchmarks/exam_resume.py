"""Kills `curate exam` halfway through a file of questions, and counts what the rerun repeats."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.exam_runs import command, loopback_llm, run
from earmark.hashing import digest

LANGUAGES = 5


def answered(workspace: Path) -> set[str]:
    """The digests of the prompts whose replies are stored."""
    files = workspace.glob("results/reply/*.jsonl")
    return {json.loads(file.read_bytes().partition(b"\n")[0])["inputs"][0] for file in files}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="such as mmau-test-mini.json")
    parser.add_argument("--provider", choices=("openai", "anthropic"), default="openai")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, loopback_llm(arguments.provider) as (llm, env):
        workspace, out = Path(scratch, "workspace"), Path(scratch, "release")
        options = ("--allow-missing-audio", "--no-download", "--json")
        report = json.loads(run(env, workspace, "exam", "import", arguments.questions, *options))
        with subprocess.Popen(command(workspace, "curate", "exam"), env=env) as process:
            while len(llm.requests) < report["imported"] * LANGUAGES // 2:
                if process.poll() is not None:
                    raise SystemExit("The run ended before it could be killed.")
                time.sleep(0.01)
            process.kill()
        time.sleep(1)  # For what the server had yet to read.
        finished, before = answered(workspace), len(llm.requests)
        print(run(env, workspace, "curate", "exam"))
        print(run(env, workspace, "package", "--out", out, "--unreviewed"))
        prompts = [digest(request.prompt) for request in llm.requests]
    first, second = set(prompts[:before]), set(prompts[before:])
    print(
        f"{before:,} requests before SIGKILL, {len(first & finished):,} of them finished; "
        f"{len(prompts) - before:,} after it.\nRepeated: {len(second & finished)} finished, "
        f"and {len(second & first - finished)} that were in flight."
    )
    raise SystemExit(bool(second & finished))


if __name__ == "__main__":
    main()
