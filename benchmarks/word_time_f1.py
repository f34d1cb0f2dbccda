"""Word-time F1 of Earmark and of stock WhisperX: the same word, with both ends within 0.2 s.

The folder holds NAME.flac and NAME.words.json, with {"words": [{"word", "start", "end"}]}.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence

from benchmarks.speech import Stock, added, earmark_words, from_command_line
from earmark.span import Span
from earmark.transcript import Word

TOLERANCE_MS = 200


def hits(found: Sequence[Word], truth: Sequence[Word]) -> int:
    """Each true word can be found once."""
    unclaimed = list(truth)
    for word in found:
        if match := next((true for true in unclaimed if _agree(word, true)), None):
            unclaimed.remove(match)
    return len(truth) - len(unclaimed)


def _agree(a: Word, b: Word) -> bool:
    return (
        re.sub(r"[\W_]", "", a.text.lower()) == re.sub(r"[\W_]", "", b.text.lower())
        and abs(a.span.start_ms - b.span.start_ms) <= TOLERANCE_MS
        and abs(a.span.end_ms - b.span.end_ms) <= TOLERANCE_MS
    )


def main() -> None:
    counts: dict[str, Counter[str]] = {"Earmark": Counter(), "WhisperX": Counter()}
    with from_command_line(__doc__) as (context, data):
        stock = Stock(context)
        for file in sorted(data.glob("*.flac")):
            recording = added(context, file)
            truth = [
                Word(text=word["word"], span=Span.from_seconds(word["start"], word["end"]))
                for word in json.loads(file.with_suffix(".words.json").read_bytes())["words"]
            ]
            systems = {
                "Earmark": earmark_words(context, recording),
                "WhisperX": stock.words(recording),
            }
            for name, found in systems.items():
                counts[name].update(hits=hits(found, truth), found=len(found), true=len(truth))
    for name, count in counts.items():
        precision, recall = count["hits"] / count["found"], count["hits"] / count["true"]
        f1 = 2 * count["hits"] / (count["found"] + count["true"])
        print(f"{name:10}F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}")


if __name__ == "__main__":
    main()
