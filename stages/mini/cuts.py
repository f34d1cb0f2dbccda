"""Where a recording may be cut without splitting a word or an entity."""

import random
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from earmark.span import Span

# A cut keeps this far from speech where the pause allows, since word times are not exact.
_CLEARANCE_MS = 150


class Cuts:
    def __init__(self, whole: Span, uncuttable: Iterable[tuple[int, int]]) -> None:
        self._whole = whole
        # The stretches that are free to cut, ends included; some are a single instant.
        self._starts, self._ends = array("q"), array("q")
        free_from = whole.start_ms
        for start, end in sorted(uncuttable):
            if start >= free_from:
                self._add_pause(free_from, start)
            free_from = max(free_from, end)
        self._add_pause(free_from, whole.end_ms)

    def at_or_before(self, ms: int) -> int:
        index = bisect_right(self._starts, ms) - 1
        return min(ms, self._ends[index])

    def windows(self, longest_ms: int, chance: random.Random) -> Iterator[Span]:
        """Side by side from a random start, each as long as it can be and at least half of that."""
        spare_ms = max(0, self._whole.duration_ms - longest_ms)
        start = self.at_or_before(chance.randint(0, min(longest_ms, spare_ms)))
        while start < self._whole.end_ms:
            end = self.at_or_before(start + longest_ms)
            if 2 * (end - start) >= min(longest_ms, self._whole.duration_ms):
                yield Span(start_ms=start, end_ms=end)
            start = end if end > start else self._starts[bisect_right(self._starts, start)]

    def _add_pause(self, start: int, end: int) -> None:
        clearance = min(_CLEARANCE_MS, (end - start) // 2)
        self._starts.append(start if start == self._whole.start_ms else start + clearance)
        self._ends.append(end if end == self._whole.end_ms else end - clearance)
