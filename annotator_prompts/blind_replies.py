"""The shapes in which a language model answers a question about audio that it has not heard."""

from earmark.value import Value


class BlindChoice(Value):
    """The likeliest of the numbered choices."""

    choice: int


class BlindNumber(Value):
    """The likeliest count, or length in seconds."""

    number: int


class GuessedSpan(Value):
    """In seconds from the start of the recording."""

    start: float
    end: float


class BlindSpans(Value):
    """Where what the question asks for is likeliest to be heard."""

    spans: tuple[GuessedSpan, ...]
