"""What one item adds to a score."""

from typing import NamedTuple


class Tally(NamedTuple):
    """In words or frames. A question with one answer has one claimed and one true, so that
    accuracy and F1 are the same sum: twice the hits, over all that is claimed or true.
    """

    hits: float
    claimed: float
    true: float

    @classmethod
    def of(cls, is_right: bool) -> "Tally":
        return cls(int(is_right), 1, 1)
