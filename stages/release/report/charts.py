"""Distributions as labelled bars, which the page draws itself, in either colour scheme."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from earmark.stages.release.summary import TaskSummary

_MOST_BARS = 8
_COUNTED = {
    "word_localization": "Words per item",
    "named_entity_localization": "Entities per item",
    "advertisement_localization": "Ads per item",
    "speaker_number_estimation": "Speakers",
    "entire_duration": "Answer, seconds",
    "event_duration": "Answer, seconds",
}


class Chart(NamedTuple):
    title: str
    bars: Mapping[str, int]


def charts_of(task: str, summary: TaskSummary) -> Iterator[Chart]:
    if lengths := list(summary.lengths_ms.values()):
        unit, ms = ("minutes", 60_000) if max(lengths) >= 300_000 else ("seconds", 1000)
        yield Chart(f"Length of recordings, {unit}", histogram([n // ms for n in lengths]))
    if max(summary.uses.values(), default=0) > 1:
        yield Chart("Items per recording", histogram(list(summary.uses.values())))
    if numbers := summary.span_counts or summary.numbers:
        yield Chart(_COUNTED.get(task, "Answer"), histogram(numbers))
    if summary.positions:
        yield Chart("Right choice", dict(sorted(summary.positions.items())))


def histogram(values: Sequence[int]) -> dict[str, int]:
    """In bins of a round width, empty ones included."""
    low, high = min(values), max(values)
    widths = (step * 10**power for power in count() for step in (1, 2, 5))
    width = next(width for width in widths if high // width - low // width < _MOST_BARS)
    counts = Counter(value // width * width for value in values)
    return {
        f"{start:,}" if width == 1 else f"{start:,}–{start + width - 1:,}": counts[start]
        for start in range(low // width * width, high + 1, width)
    }
