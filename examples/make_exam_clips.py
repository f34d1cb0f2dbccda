"""Makes the audio of exam.csv: python -m examples.make_exam_clips FOLDER

The questions and captions are model-written. One has a repeated choice and one an answer that is
not among its choices, so that quality control has something to show.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

from examples.make_podcast import RATE, jingle, silence, speak

SCRIPTS = {
    "shopping": [("historian", "We still need lemons, then some bread, and a box of candles.")],
    "station": [("host", "The train to Bristol leaves from platform seven. Please stand back.")],
    "greeting": [
        ("host", "Good morning. Did you sleep well?"),
        ("engineer", "Very well, thank you. Is there any coffee left?"),
    ],
}


def make_clips(folder: Path) -> None:
    clips = {"jingle": jingle()}
    for name, turns in SCRIPTS.items():
        clips[name] = np.concatenate([p for turn in turns for p in (speak(*turn), silence(0.5))])
    folder.mkdir(parents=True, exist_ok=True)
    for name, samples in clips.items():
        soundfile.write(folder / f"{name}.flac", samples, RATE)


if __name__ == "__main__":
    make_clips(Path(sys.argv[1]))
