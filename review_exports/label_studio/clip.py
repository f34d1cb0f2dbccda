"""A card's excerpts joined into one clip, and the way back from its times to the recording's.

recording  ----[ A ]---------------[  B  ]----
clip       [ A ] gap [  B  ]
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Self

from earmark.span import Span, merged
from earmark.value import Value

GAP_MS = 600


class Clip(Value):
    """One clip an item, so that one annotation is one whole verdict."""

    pieces: tuple[Span, ...]
    """Of the recording: in order, and apart."""
    gap_ms: int = GAP_MS
    """The silence after each piece."""

    @classmethod
    def of(cls, spans: Iterable[Span]) -> Self:
        return cls(pieces=tuple(merged(spans)))

    @cached_property
    def placed(self) -> list[tuple[Span, int]]:
        """Each piece, and where it starts in the clip."""
        starts = accumulate((p.duration_ms + self.gap_ms for p in self.pieces), initial=0)
        return list(zip(self.pieces, starts, strict=False))

    @property
    def duration_ms(self) -> int:
        return max(self.gap_ms, sum(piece.duration_ms + self.gap_ms for piece in self.pieces))

    def to_clip(self, span: Span) -> Span | None:
        """From the first of it that the clip holds to the last. None if it holds none."""
        parts = [
            span.clamped(piece).shifted(start - piece.start_ms)
            for piece, start in self.placed
            if piece.overlap_ms(span)
        ]
        return Span.covering(parts) if parts else None

    def to_recording(self, region: Span) -> Span | None:
        """An edge in a gap goes to the piece that the region holds. None if it holds no audio."""
        parts = []
        for piece, start in self.placed:
            in_clip = piece.shifted(start - piece.start_ms)
            if in_clip.overlap_ms(region):
                parts.append(region.clamped(in_clip).shifted(piece.start_ms - start))
        return Span.covering(parts) if parts else None

    def cuts_within(self, span: Span) -> list[Span]:
        """The stretches of the recording inside `span` that the clip skips."""
        pairs = zip(self.pieces, self.pieces[1:], strict=False)
        cuts = (Span(start_ms=one.end_ms, end_ms=other.start_ms) for one, other in pairs)
        return [cut for cut in cuts if span.contains(cut)]
