"""Intervals and paired tests. Whole recordings are resampled, as their items are alike."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from earmark.stages.scoring.tally import Tally

RESAMPLES = 2000
_AT_ONCE = 100

Interval = tuple[float, float]
Sums = NDArray[np.float64]
"""A row for each recording: twice its hits, and all that it has claimed or true."""


def by_recording(recordings: Sequence[str], tallies: Sequence[Tally]) -> Sums:
    """In the order of their names, so that the order of a file changes no interval."""
    rows = {name: row for row, name in enumerate(sorted(set(recordings)))}
    sums = np.zeros((len(rows), 2))
    for name, tally in zip(recordings, tallies, strict=True):
        sums[rows[name]] += (2 * tally.hits, tally.claimed + tally.true)
    return sums


def percent(part: float, whole: float) -> float:
    return round(100 * float(part) / float(whole), 4) if whole else 0.0


def interval(sums: Sums, level: float = 0.95) -> Interval | None:
    """A percentile bootstrap. None for one recording, which shows no spread."""
    if len(sums) < 2:
        return None
    found = _percentiles(_bootstrap(sums), level)
    # Every resample of all wrong, or of all right, is the same, which would claim certainty.
    if found and found in ((0, 0), (100, 100)):
        return exact_interval(found[0] / 100, int(np.count_nonzero(sums[:, 1])), level)
    return found


def exact_interval(share: float, size: float, level: float) -> Interval:
    """Clopper and Pearson's, which unlike a bootstrap stays wide when three of three are right."""
    # Slow to import, and most scores never need it.
    from scipy.special import betaincinv

    hits, tail = share * size, (1 - level) / 2
    low = betaincinv(hits, size - hits + 1, tail) if share > 0 else 0
    high = betaincinv(hits + 1, size - hits, 1 - tail) if share < 1 else 1
    return percent(low, 1), percent(high, 1)


def paired_interval(first: Sums, second: Sums) -> Interval | None:
    """Of the first's lead. Both get the same draws."""
    return _percentiles(_bootstrap(first) - _bootstrap(second), 0.95) if len(first) > 1 else None


def paired_p_value(first: Sums, second: Sums) -> float:
    """How often swapping the two models' answers, recording by recording, gives as wide a gap."""
    totals, change = (first.sum(axis=0), second.sum(axis=0)), second - first
    moved = np.concatenate([draws @ change for draws in _draws(len(first), 2)])
    gaps = np.nan_to_num(_ratio(totals[0] + moved)) - np.nan_to_num(_ratio(totals[1] - moved))
    seen = abs(np.nan_to_num(_ratio(totals[0])) - np.nan_to_num(_ratio(totals[1])))
    return round(float(1 + np.sum(np.abs(gaps) >= seen - 1e-9)) / (1 + RESAMPLES), 4)


def _bootstrap(sums: Sums) -> NDArray[np.float64]:
    totals = [sums[draws].sum(axis=1) for draws in _draws(len(sums), len(sums))]
    return _ratio(np.concatenate(totals))


def _draws(count: int, below: int) -> Iterator[NDArray[np.int64]]:
    generator = np.random.default_rng(0)
    for _ in range(RESAMPLES // _AT_ONCE):
        yield generator.integers(below, size=(_AT_ONCE, count))


def _ratio(totals: Sums) -> NDArray[np.float64]:
    """Not a number for a draw with nothing claimed and nothing true."""
    with np.errstate(invalid="ignore"):
        return 100 * totals[..., 0] / totals[..., 1]


def _percentiles(scores: NDArray[np.float64], level: float) -> Interval | None:
    scores = scores[~np.isnan(scores)]
    if not len(scores):
        return None
    low, high = np.quantile(scores, [(1 - level) / 2, (1 + level) / 2])
    return round(float(low), 4), round(float(high), 4)
