"""Time and memory of transcribing and diarizing one recording of each length, whole process.

The folder holds NAME.mp3. Its files are played in turn, over and over, until the length is reached.
"""

import argparse
import os
import tempfile
from itertools import cycle
from pathlib import Path

import soundfile

from benchmarks.exam_runs import run
from benchmarks.workspace_scale import measured

TASKS = ("word_localization", "speaker_number_estimation")


def write_loop(target: Path, files: list[Path], hours: float) -> None:
    rate = soundfile.info(files[0]).samplerate
    pieces = cycle(file for file in files if soundfile.info(file).samplerate == rate)
    with soundfile.SoundFile(target, "w", rate, channels=1) as loop:
        while (missing := round(hours * 3600 * rate) - loop.frames) > 0:
            loop.write(soundfile.read(next(pieces), missing, always_2d=True)[0].mean(axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("hours", type=float, nargs="+", help="such as 1 10")
    options, environment = parser.parse_args(), dict(os.environ)
    for hours in options.hours:
        with tempfile.TemporaryDirectory() as scratch:
            audio, workspace = Path(scratch, "loop.flac"), Path(scratch, "workspace")
            write_loop(audio, sorted(options.data.glob("*.mp3")), hours)
            run(environment, workspace, "add", audio, "--license", "CC-BY-4.0")
            print(f"{hours:g} h: {measured(environment, workspace, 'curate', *TASKS)}", flush=True)


if __name__ == "__main__":
    main()
