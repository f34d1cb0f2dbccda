"""Earmark's own time for the paper's 5,667 questions in five languages.

A file's questions are repeated, each time with other wording so that no request is shared. The
LLM answers at once, on the same cores. There is no audio and no image model: only cards are drawn.
"""

import argparse
import json
import resource
import tempfile
import time
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase

from benchmarks.exam_runs import loopback_llm, run


def write_questions(source: Path, count: int, out: Path) -> None:
    rows = []
    for number, row in zip(range(count), cycle(json.loads(source.read_bytes()))):
        word = "".join(ascii_lowercase[int(digit)] for digit in str(number))
        rows.append(row | {"id": f"q{number}", "question": f"In take {word}x, {row['question']}"})
    out.write_text(json.dumps(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="such as mmau-test-mini.json")
    parser.add_argument("--count", type=int, default=5667)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, loopback_llm("openai") as (llm, env):
        workspace, file, out = (Path(scratch, name) for name in ("workspace", "q.json", "release"))
        write_questions(arguments.questions, arguments.count, file)
        steps: dict[str, tuple[str | Path, ...]] = {
            "import": ("exam", "import", file, "--allow-missing-audio", "--no-download"),
            "curate": ("curate", "exam"),
            "curate again": ("curate", "exam"),
            "status": ("status",),
            "package": ("package", "--out", out, "--unreviewed"),
        }
        for name, step in steps.items():
            started, used, asked = time.perf_counter(), _processor_seconds(), len(llm.requests)
            said = run(env, workspace, *step)
            seconds, used = time.perf_counter() - started, _processor_seconds() - used
            sent = f"{len(llm.requests) - asked:,} requests"
            print(f"{name}: {seconds:.1f} s ({used:.1f} s of processor time), {sent}", flush=True)
        print(said)


def _processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


if __name__ == "__main__":
    main()
