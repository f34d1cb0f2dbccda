"""What a model answered: a JSON list, JSON Lines, or rows in memory."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from earmark.errors import EarmarkError, explain
from earmark.stages.scoring.json_rows import json_rows

_THOUGHTS_END = re.compile(r"</think(?:ing)?>")


class Prediction(BaseModel, frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True):
    """Names its item by `id`, or by `audio` and, where a recording has several, `prompt`."""

    prediction: Any
    """The model's reply as text, or a number or list parsed from it. None if there was none."""
    id: str | None = None
    audio: str | None = Field(default=None, validation_alias=AliasChoices("audio", "audio_id"))
    prompt: str | None = Field(default=None, validation_alias=AliasChoices("prompt", "question"))
    language: str | None = None
    """For EXAM²: the code of the language that was asked in, such as "de"."""

    @model_validator(mode="after")
    def _names_an_item(self) -> Self:
        if not (self.id or self.audio):
            raise ValueError("it needs an id or an audio")
        return self

    @property
    def is_empty(self) -> bool:
        return self.prediction is None or (
            isinstance(self.prediction, str) and not self.prediction.strip()
        )

    @property
    def reply(self) -> object:
        """Without a reasoning model's thoughts, which are full of answers that it dropped."""
        if not isinstance(self.prediction, str):
            return self.prediction
        answer = _THOUGHTS_END.split(self.prediction)[-1]
        return "" if answer.lstrip().startswith("<think") else answer


Predictions = str | PathLike[str] | Iterable[Prediction | Mapping[str, object]]


def name_of(source: Predictions) -> str:
    return str(source) if isinstance(source, str | PathLike) else "the list of predictions"


def read_predictions(source: Predictions) -> list[Prediction]:
    rows = json_rows(Path(source)) if isinstance(source, str | PathLike) else source
    predictions = []
    for number, row in enumerate(rows, 1):
        try:
            predictions.append(Prediction.model_validate(row))
        except ValidationError as error:
            raise EarmarkError(
                f"Row {number} of {name_of(source)} is not a prediction: {explain(error)}. "
                'Each is {"audio": …, "prompt": …, "prediction": …}, or {"id": …, "prediction": …}.'
            ) from None
    return predictions
