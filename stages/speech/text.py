"""Text on its way to becoming a transcript: roughly placed, and perhaps partly timed."""

from pydantic import Field

from earmark.span import Span
from earmark.transcript import Discarded
from earmark.value import Probability, Value


class Token(Value):
    """A word that may have no times yet."""

    text: str = Field(min_length=1)
    span: Span | None = None
    confidence: Probability | None = None
    speaker: str | None = None
    heard: str | None = None
    """The letters that the aligner made out there on its own, unaided by the text."""


class Segment(Value):
    """A subtitle, or what Whisper made of one stretch of speech."""

    span: Span
    tokens: tuple[Token, ...] = Field(min_length=1)


class Text(Value):
    language: str
    segments: tuple[Segment, ...]
    discarded: tuple[Discarded, ...] = ()

    @property
    def has_word_times(self) -> bool:
        return any(token.span for segment in self.segments for token in segment.tokens)
