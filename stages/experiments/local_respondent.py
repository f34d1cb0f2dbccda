"""A model on this machine. It is loaded only once it has something to answer."""

from typing import TYPE_CHECKING

from earmark.provenance import Recipe
from earmark.stages.compute import device, model_turn
from earmark.stages.context import Context
from earmark.stages.experiments.query import Query
from earmark.stages.experiments.respondent import STAGE, VERSION, Reply
from earmark.stages.hub import Model

if TYPE_CHECKING:
    from earmark.stages.experiments.local_model import LocalModel


class LocalRespondent:
    at_once = 1

    def __init__(self, context: Context, model: Model, max_tokens: int) -> None:
        self._context, self._model, self._max_tokens = context, model, max_tokens
        self.recipe = Recipe(
            stage=STAGE, version=VERSION, settings={"max_tokens": max_tokens}, models=(model.ref,)
        )

    def longest_audio_s(self) -> float | None:
        return self._context.once(load, self._model).longest_audio_s()

    def answer(self, query: Query) -> Reply:
        with model_turn(self._context):
            return self._context.once(load, self._model).generate(query, self._max_tokens)


def load(context: Context, model: Model) -> "LocalModel":
    with model_turn(context):
        from earmark.stages.experiments.local_model import LocalModel

        return LocalModel(model, device(context))
