"""A stretch of speech that Whisper decodes in one piece."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from earmark.span import Span


@dataclass(frozen=True)
class Chunk:
    span: Span
    pauses: tuple[Span, ...]

    @classmethod
    def of(cls, voiced: Sequence[Span]) -> "Chunk":
        gaps = ((before.end_ms, after.start_ms) for before, after in pairwise(voiced))
        pauses = tuple(Span(start_ms=start, end_ms=end) for start, end in gaps if start < end)
        return cls(Span.covering(voiced), pauses)

    def placed_in(self, block: Span) -> "Chunk":
        """From the block's own times to the recording's."""
        whole = (self.span, *self.pauses)
        span, *pauses = (part.shifted(block.start_ms).clamped(block) for part in whole)
        return Chunk(span, tuple(pauses))
