"""How a model is asked: what it is given, and how it is to answer."""

from typing import Literal, get_args

from earmark.errors import UsageError
from earmark.value import Value

Input = Literal["images", "audio", "transcript", "caption"]
Reasoning = Literal["step-by-step", "explain"]
AnswerBy = Literal["text", "number"]

INPUTS: tuple[Input, ...] = get_args(Input)
CASCADE: tuple[Input, ...] = ("transcript", "caption")
_NO_INPUT = "none"


class Setting(Value):
    inputs: tuple[Input, ...] = ("audio",)
    reasoning: Reasoning | None = None
    answer_by: AnswerBy = "text"
    """How an exam question's choice is to be named."""

    def __str__(self) -> str:
        parts = [" + ".join(self.inputs) or "question alone", self.reasoning]
        return ", ".join(filter(None, [*parts, "by number" * (self.answer_by == "number")]))


def inputs_named(listed: str) -> tuple[Input, ...]:
    """From a list such as "audio,images", in the order that a model gets them."""
    names = set(listed.lower().replace(",", " ").replace("+", " ").split())
    if names != {_NO_INPUT} and (not names or names - set(INPUTS)):
        raise UsageError(
            f"--inputs is {listed!r}. List any of {','.join(INPUTS)}, or say {_NO_INPUT}."
        )
    return tuple(name for name in INPUTS if name in names)
