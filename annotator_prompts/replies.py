"""The shapes in which a language model must answer.

Docstrings here are sent as part of the schema, so changing one repeats the requests that use it.
Fields have no defaults, because strict structured output makes every field required.
"""

from earmark.value import Probability, Value


class AdPassage(Value):
    """One advertisement, as a run of the numbered sentences."""

    first: int
    """The number of its first sentence."""
    last: int
    """The number of its last sentence, which is part of it."""
    confidence: Probability
    """The probability, from 0 to 1, that it is an advertisement."""


class AdReply(Value):
    """The advertisements among the numbered sentences."""

    ads: tuple[AdPassage, ...]
    """Empty if there are none."""


class Rating(Value):
    """The emotion in the words of one numbered utterance."""

    number: int
    valence: Probability
    """From 0 (very negative) through 0.5 (neutral) to 1 (very positive)."""
    arousal: Probability
    """From 0 (very calm) through 0.5 (ordinary talk) to 1 (very agitated or excited)."""


class EmotionReply(Value):
    """One rating for every numbered utterance."""

    ratings: tuple[Rating, ...]


class SpeakerRole(Value):
    """The part that one speaker plays."""

    speaker: int
    """The speaker's number."""
    role: str
    """A short phrase, such as "the interviewer"."""


class RoleReply(Value):
    """The roles that a listener could tell."""

    roles: tuple[SpeakerRole, ...]
    """Speakers whose role is unclear are left out."""
