"""Word error rate of Earmark and of stock WhisperX.

The folder holds NAME.mp3 and NAME.txt, whose lines may start with a speaker, as in "D:".
"""

import re
from pathlib import Path

import jiwer
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from benchmarks.speech import Stock, added, earmark_words, from_command_line

normalise = EnglishTextNormalizer({"ok": "okay"})


def truth_of(recording: Path) -> str:
    said = recording.with_suffix(".txt").read_text(encoding="utf-8-sig")
    return str(normalise(re.sub(r"(?m)^\s*[A-Z]:", " ", said)))


def main() -> None:
    truths, ours, theirs = [], [], []
    with from_command_line(__doc__) as (context, data):
        stock = Stock(context)
        print(f"{'':12}{'Earmark':>9}{'WhisperX':>10}")
        for file in sorted(data.glob("*.mp3")):
            recording = added(context, file)
            truths.append(truth_of(file))
            ours.append(normalise(" ".join(w.text for w in earmark_words(context, recording))))
            theirs.append(normalise(stock.text(recording)))
            _print_row(file.stem, truths[-1:], ours[-1:], theirs[-1:])
    _print_row("pooled", truths, ours, theirs)


def _print_row(name: str, truths: list[str], ours: list[str], theirs: list[str]) -> None:
    print(f"{name:12}{jiwer.wer(truths, ours):9.2%}{jiwer.wer(truths, theirs):10.2%}", flush=True)


if __name__ == "__main__":
    main()
