"""Who speaks when."""

from earmark.span import Span
from earmark.value import Value


class Turn(Value):
    span: Span
    speaker: str
    """The same voice has the same label throughout one recording."""


class Diarization(Value):
    turns: tuple[Turn, ...]
    """By start. They overlap where people talk at once, and there are none without speech."""
