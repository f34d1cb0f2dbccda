"""Word F1: a hit is the same word, with both ends within 0.2 s, and each true word is hit once."""

import string
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from earmark.stages.scoring.key import TrueWords
from earmark.stages.scoring.tally import Tally
from earmark.stages.scoring.timed_replies import Entry

TOLERANCE_S = 0.2
# A little wider, so that the search loses no word to rounding.
_REACH_S = TOLERANCE_S + 1e-6


@lru_cache(maxsize=2**17)
def spelling(word: str) -> str:
    """Without punctuation. Letter case counts, as it does for the BLAB authors."""
    return "".join(
        character
        for character in unicodedata.normalize("NFC", word).strip()
        if character not in string.punctuation and unicodedata.category(character)[0] != "P"
    )


def tally_words(predicted: Sequence[Entry], truth: TrueWords) -> Tally:
    unhit: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for word, start, end in zip(truth.spellings, truth.starts, truth.ends, strict=True):
        unhit[word].append((start, end))
    for times in unhit.values():
        times.sort()
    hits = 0
    for text, start, end in predicted:
        if text is None or not (times := unhit.get(spelling(text), [])):
            continue
        for index in range(bisect_left(times, (start - _REACH_S,)), len(times)):
            true_start, true_end = times[index]
            if true_start > start + _REACH_S:
                break
            if abs(start - true_start) <= TOLERANCE_S and abs(end - true_end) <= TOLERANCE_S:
                hits += 1
                del times[index]
                break
    return Tally(hits, len(predicted), len(truth.spellings))
