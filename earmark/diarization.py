"""Who speaks when."""

from earmark.span import Span
from earmark.value import Value


class Turn(Value):
    span: Span
    speaker: str
    """The same voice has the same label throughout one recording."""


class Resemblance(Value):
    speaker: str
    other: str
    """The nearest voice among those that talk more."""
    likeness: float
    """The cosine between the two voices' embeddings."""


class Diarization(Value):
    turns: tuple[Turn, ...]
    """By start. They overlap where people talk at once, and there are none without speech."""
    resemblances: tuple[Resemblance, ...] = ()
    strangers: tuple[Span, ...] = ()
    """A sample of each voice that is unlike every speaker, and too brief to have got a label."""
    unlearnt: bool = False
    """Too little was said to learn any voice, so all speech has one label, whoever spoke."""
