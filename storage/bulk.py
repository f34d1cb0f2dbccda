"""`Results.obtain` in two halves, for stages that compute many results at once."""

from collections.abc import Sequence

from earmark.provenance import Recipe
from earmark.storage.results import Input, Result, Results, Stored


class _Absent(Exception):
    pass


def find(
    results: Results, recipe: Recipe, inputs: Sequence[Input], kind: type[Result]
) -> Stored[Result] | None:
    def decline() -> Result:
        raise _Absent

    try:
        return results.obtain(recipe, inputs, kind, decline)
    except _Absent:
        return None


def keep(
    results: Results, recipe: Recipe, inputs: Sequence[Input], value: Result
) -> Stored[Result]:
    """If another run has stored one meanwhile, that one stays and is returned."""
    return results.obtain(recipe, inputs, type(value), lambda: value)
