"""How many of all word times are wrong, estimated from the random sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from earmark.value import Value
from earmark.verdict import Verdict, WordFix

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Checked:
    """One recording's words."""

    words: int
    sampled: int
    sampled_wrong: int
    doubtful: int
    doubtful_wrong: int


class WordErrors(Value):
    sampled: int
    sampled_wrong: int
    """Their times or their text were corrected, or nobody said them."""
    percent: float
    """Of all words of the recordings that were sampled."""
    low_percent: float
    high_percent: float
    """The 95% Wilson interval."""
    doubtful: int
    doubtful_wrong: int
    """Chosen for being suspect, so no part of the estimate."""


def checked(words: int, verdicts: Sequence[Verdict], fixes: Sequence[WordFix]) -> Checked:
    wrong = {fix.before for fix in fixes}
    checks = {check for verdict in verdicts for check in verdict.checked_words}
    sampled = {check.word for check in checks if check.sampled}
    doubtful = {check.word for check in checks} - sampled
    return Checked(words, len(sampled), len(sampled & wrong), len(doubtful), len(doubtful & wrong))


def estimate(recordings: Sequence[Checked]) -> WordErrors | None:
    """Short recordings are sampled more densely, so each weighs as its words do."""
    strata = [one for one in recordings if one.sampled]
    if not strata:
        return None
    words = sum(one.words for one in strata)
    rate = sum(one.words * one.sampled_wrong / one.sampled for one in strata) / words
    # Kish's effective size: what a sample with equal weights would need for this precision.
    size = words**2 / sum(one.words**2 / one.sampled for one in strata)
    middle = rate + _Z**2 / (2 * size)
    reach = _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2))
    low, high = ((middle + side * reach) / (1 + _Z**2 / size) for side in (-1, 1))
    return WordErrors(
        sampled=sum(one.sampled for one in strata),
        sampled_wrong=sum(one.sampled_wrong for one in strata),
        percent=round(100 * rate, 2),
        low_percent=round(100 * max(0.0, low), 2),
        high_percent=round(100 * high, 2),
        doubtful=sum(one.doubtful for one in recordings),
        doubtful_wrong=sum(one.doubtful_wrong for one in recordings),
    )
