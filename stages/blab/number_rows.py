"""Counts and durations in the shape that the BLAB authors' scorer reads."""

from earmark.item import Item, NumberAnswer, RangeAnswer
from earmark.stages.blab.task import Row
from earmark.transcript import Transcript


def bounds(item: Item) -> tuple[int, int]:
    """The lowest and the highest right answer."""
    match item.answer:
        case NumberAnswer(value=value):
            return value, value
        case RangeAnswer(low=low, high=high):
            return low, high
    raise TypeError(f"{item.id} is not answered with a number")


def number_row(item: Item, transcript: Transcript | None) -> Row:
    low, high = bounds(item)
    return {"groundtruth": low if low == high else [low, high]}
