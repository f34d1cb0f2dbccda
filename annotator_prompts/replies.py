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
