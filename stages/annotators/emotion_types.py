"""What the emotion tasks ask of an annotator, and what it answers."""

from earmark.span import Span
from earmark.value import Probability, Value


class Utterance(Value):
    """A stretch in which one person speaks alone."""

    span: Span
    speaker: str
    text: str


class Utterances(Value):
    language: str
    utterances: tuple[Utterance, ...]


class Affect(Value):
    """From 0 (very negative, very calm) through 0.5 to 1, for audio and text alike."""

    valence: Probability
    arousal: Probability


class Affects(Value):
    scores: tuple[Affect, ...]
    """One per utterance, in order."""


class Roles(Value):
    by_speaker: dict[str, str]
    """A phrase such as "the interviewer", only where the text makes it clear. No two are alike."""
