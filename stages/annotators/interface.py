"""What a task may ask of an annotator, whichever provider is behind it."""

from typing import Protocol, Self

from pydantic import Field, model_validator

from earmark.stages.annotators.emotion_types import Affects, Roles, Utterances
from earmark.storage.results import Stored
from earmark.transcript import Transcript
from earmark.value import Probability, Value


class Passage(Value):
    """A run of a transcript's sentences, counted from 0. Annotators never give times."""

    first: int = Field(ge=0)
    last: int
    """Included."""
    confidence: Probability

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"sentence {self.last} comes before sentence {self.first}")
        return self


class AdFindings(Value):
    ads: tuple[Passage, ...]
    """In order. No two touch: an ad break is one passage, wherever chunks were cut."""
    near_misses: tuple[Passage, ...] = ()
    """In order, and apart from the ads. The confidence is still that of being an ad."""


class Mention(Value):
    """One occurrence of a named entity, as a run of a transcript's words, counted from 0."""

    first: int = Field(ge=0)
    last: int
    """Included."""
    text: str
    """As the transcript spells it, without a possessive or the punctuation around it."""
    category: str
    subcategory: str | None = None
    confidence: Probability


class EntityFindings(Value):
    mentions: tuple[Mention, ...]
    """In order. None is part of another."""
    near_misses: tuple[Mention, ...] = ()
    dropped: tuple[str, ...] = ()
    """Names that the model gave, but that the transcript does not hold."""
    sought: tuple[str, ...]
    """The categories that were looked for."""
    told_apart: tuple[str, ...]
    """The categories and subcategories whose mentions this provider can list on their own."""


class Usage(Value):
    """What one run has spent. Stored replies cost nothing."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __str__(self) -> str:
        tokens = f"{self.input_tokens:,} input and {self.output_tokens:,} output tokens"
        return f"{self.requests:,} requests, {tokens}"


class Annotator(Protocol):
    """Every answer is stored, under a recipe that names the model and the prompt."""

    def find_ads(self, transcript: Stored[Transcript]) -> Stored[AdFindings]: ...

    def find_entities(self, transcript: Stored[Transcript]) -> Stored[EntityFindings]: ...

    def rate_emotion(self, utterances: Stored[Utterances]) -> Stored[Affects]:
        """What each utterance's words express, however they were said."""
        ...

    def name_speakers(self, utterances: Stored[Utterances]) -> Stored[Roles]:
        """Roles that a listener could tell. None of them hints at an emotion."""
        ...

    def usage(self) -> Usage: ...

    def check(self) -> str:
        """Say what is ready, at no cost in tokens, or raise `Unavailable` with the fix."""
        ...
