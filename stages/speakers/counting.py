"""From sure and doubtful voices to a count, or a range."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

STRANGER_CHANCE = 0.5

_WIDEST = 2
_SURE_ENOUGH = 0.75


@dataclass(frozen=True)
class Count:
    low: int
    high: int
    confidence: float
    """That the truth is from `low` to `high`, if the chances are right and independent."""


def likely_count(sure: int, chances: Sequence[float]) -> Count:
    """The narrowest range that is sure enough, or else the best of the widest allowed."""
    extra = np.ones(1)
    for chance in chances:
        extra = np.convolve(extra, [1 - chance, chance])
    for width in range(_WIDEST + 1):
        held = np.convolve(extra, np.ones(width + 1), mode="valid").round(6)
        if held.max() >= _SURE_ENOUGH:
            break
    low = sure + int(held.argmax())
    return Count(low, low + width, round(float(held.max()), 3))
