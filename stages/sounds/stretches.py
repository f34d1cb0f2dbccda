"""Where a tagger has to listen: stretches of sound between words, with a clear start and end.

Loudness gives the edges. A tagger hears seconds at a time, and could not place them as well.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from earmark.recording import SAMPLES_PER_MS
from earmark.span import Span, merged
from earmark.stages.audio.samples import SampleReader

_SHORTEST_MS = 3_000
_LONGEST_MS = 300_000
_FRAME_MS = 50
_READ_MS = 60_000
# A rest in a tune, or a breath in a laugh.
_BREAK_MS = 1_000
_SILENT_DB = -55
# Below the loud parts: what is plainly heard, and what a listener might still count.
_PLAIN_DB, _FAINT_DB = 20, 30
# With the rounding to whole seconds, this stays within the scorer's 2 s.
_MOST_FAINT_MS = 1_500


def between(speech: Iterable[Span], whole: Span) -> list[Span]:
    edges = [whole.replace(end_ms=0), *merged(speech), whole.replace(start_ms=whole.end_ms)]
    return [
        Span(start_ms=before.end_ms, end_ms=after.start_ms)
        for before, after in pairwise(edges)
        if after.start_ms - before.end_ms >= _SHORTEST_MS
    ]


def clear_stretches(samples: SampleReader, gap: Span) -> Iterator[Span]:
    """A sound that fades for long has no length that listeners would agree on, and is left out."""
    levels = _levels_db(samples, gap)
    audible = levels[levels > _SILENT_DB]
    if not len(audible):
        return
    loud = float(np.percentile(audible, 90))
    plain = _louder_than(max(_SILENT_DB, loud - _PLAIN_DB), levels, gap)
    for faint in _louder_than(max(_SILENT_DB, loud - _FAINT_DB), levels, gap):
        inside = [span for span in plain if faint.contains(span)]
        if inside and _SHORTEST_MS <= faint.duration_ms <= _LONGEST_MS:
            core = Span.covering(inside)
            if faint.duration_ms - core.duration_ms <= _MOST_FAINT_MS:
                yield faint


def _levels_db(samples: SampleReader, gap: Span) -> NDArray[np.float32]:
    width, powers = _FRAME_MS * SAMPLES_PER_MS, []
    for start in range(gap.start_ms, gap.end_ms, _READ_MS):
        block = samples.read(Span(start_ms=start, end_ms=start + _READ_MS).clamped(gap))
        powers.append(block[: len(block) // width * width].reshape(-1, width).var(axis=1))
    return np.asarray(10 * np.log10(np.concatenate(powers) + 1e-12), dtype=np.float32)


def _louder_than(level_db: float, levels: NDArray[np.float32], gap: Span) -> list[Span]:
    changes = np.flatnonzero(np.diff(levels > level_db, prepend=False, append=False))
    runs = (gap.start_ms + changes * _FRAME_MS).reshape(-1, 2).tolist()
    return merged((Span(start_ms=start, end_ms=end) for start, end in runs), _BREAK_MS)
