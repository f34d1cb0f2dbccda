"""Time and memory of a first and an unchanged run, on made-up workspaces of several sizes.

Each recording is a burst of noise, then silence, with a supplied transcript of 150 words a minute.
The LLM answers at once, on the same cores. So this is Earmark's own cost, without the models'.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.exam_runs import command, loopback_llm
from earmark.recording import SAMPLE_RATE

TEXT_TASKS = (
    "word_localization",
    "named_entity_localization",
    "advertisement_localization",
    "entire_duration",
)
# Any search takes a rebuild through Prefect. Without a key, it is not sent.
_UNKEYED_SEARCH = {
    "EARMARK_CRAWL__QUERIES": json.dumps({TEXT_TASKS[0]: ["talk"]}),
    "YOUTUBE_API_KEY": "",
}
_NOISE_S, _WORD_S = 5, 0.4
_WORDS = ("we", "walked", "along", "the", "river", "for", "miles", "that", "day", "and", "talked")


def write_recording(folder: Path, number: int, seconds: int) -> tuple[Path, Path]:
    audio, transcript = folder / f"{number}.flac", folder / f"{number}.json"
    samples = np.zeros(seconds * SAMPLE_RATE, np.int16)
    noise = samples[: _NOISE_S * SAMPLE_RATE]
    noise[:] = np.random.default_rng(number).integers(-3000, 3000, len(noise))
    soundfile.write(audio, samples, SAMPLE_RATE)
    texts = random.Random(number).choices(_WORDS, k=int(seconds / _WORD_S) // 10 * 10)
    texts[9::10] = ["Paris."] * len(texts[9::10])
    words = [
        {"word": text, "start": at * _WORD_S, "end": (at + 0.9) * _WORD_S, "score": 0.9}
        for at, text in enumerate(texts)
    ]
    segments = [
        {"start": own[0]["start"], "end": own[-1]["end"], "words": own}
        | {"text": " ".join(str(word["word"]) for word in own)}
        for own in (words[at : at + 10] for at in range(0, len(words), 10))
    ]
    transcript.write_text(json.dumps({"segments": segments, "language": "en"}))
    return audio, transcript


def write_sources(folder: Path, count: int, seconds: int) -> Path:
    with (listing := folder / "sources.csv").open("w", newline="") as file:
        rows = (write_recording(folder, number, seconds) for number in range(count))
        csv.writer(file).writerows([("path", "transcript"), *rows])
    return listing


def measured(environment: dict[str, str], workspace: Path, *arguments: str | Path) -> str:
    """The peak is that of the larger process: the command's own, or its Prefect server."""
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as said:
        line = command(workspace, *arguments)
        process = subprocess.Popen(line, env=environment, stdout=said, stderr=said)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            raise SystemExit(f"earmark {arguments[0]} failed:\n{said.read()}")
    seconds, busy = time.perf_counter() - started, used.ru_utime + used.ru_stime
    return f"{seconds:.1f} s ({busy:.1f} s of processor time), peak {used.ru_maxrss / 1000:,.0f} MB"


def all_tasks_environment(folder: Path, diarizer: Path) -> dict[str, str]:
    emotion = import_module("tests.support.emotion_model").write_emotion_model(folder / "emotion")
    return {
        "EARMARK_DIARIZATION__MODEL": str(diarizer.resolve()),
        "EARMARK_EMOTION__MODEL": str(emotion),
        "EARMARK_EVENTS__TAGGER": "",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="+", help="of recordings, such as 200 2000")
    parser.add_argument("--seconds", type=int, default=20, help="of each; BLAB's mean is 1875")
    parser.add_argument("--diarizer", type=Path, help="a pipeline's folder, to run all eight tasks")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the workspaces")
    options = parser.parse_args()
    for count in options.counts:
        with tempfile.TemporaryDirectory() as scratch, loopback_llm("openai") as (llm, env):
            folder = options.keep.resolve() / str(count) if options.keep else Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            sources = write_sources(folder, count, options.seconds)
            if options.diarizer:
                env |= all_tasks_environment(folder, options.diarizer)
            curate = ("curate", *(["all"] if options.diarizer else TEXT_TASKS))
            steps: dict[str, tuple[str | Path, ...]] = {
                "add": ("add", sources, "--license", "CC0-1.0"),
                "first curate": curate,
                "unchanged curate": curate,
                "first rebuild": ("rebuild", "--no-crawl"),
                "unchanged rebuild": ("rebuild", "--no-crawl"),
                "unchanged rebuild through Prefect": ("rebuild",),
                "status": ("status",),
            }
            for name, step in steps.items():
                more = _UNKEYED_SEARCH if "rebuild" in step else {}
                cost = measured(env | more, folder / "workspace", *step)
                print(f"{count:,} recordings, {name}: {cost}, {len(llm.requests):,} requests")
                llm.requests.clear()


if __name__ == "__main__":
    main()
