"""Shares the items of an export among named reviewers."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.review_exports.batch import Card
from earmark.stages.review.ledger import person
from earmark.stages.review.policy import drawn

# Reading a card and deciding take time too.
_DECIDING_MS = 10_000


@dataclass(frozen=True)
class Job:
    card: Card
    copies: int
    """How many more reviewers it needs."""
    done_by: frozenset[str] = frozenset()
    """Who must not get it, by `person`."""


def share_out(
    jobs: Sequence[Job], reviewers: Sequence[str], overlap: float, seed: int
) -> dict[str, list[Card]]:
    """Evens out the time, and keeps the order.

    `overlap` is the share of the items that would go to one reviewer, and go to two instead.
    """
    single = (job.card.item.id for job in jobs if job.copies == 1 and not job.done_by)
    doubled = drawn(single, overlap, seed, "overlap")
    shares: dict[str, list[Card]] = {name: [] for name in reviewers}
    load_ms = dict.fromkeys(reviewers, 0)
    for job in jobs:
        free = [name for name in reviewers if person(name) not in job.done_by]
        copies = job.copies + (job.card.item.id in doubled)
        for name in sorted(free, key=load_ms.__getitem__)[:copies]:
            shares[name].append(job.card)
            load_ms[name] += _DECIDING_MS + sum(e.span.duration_ms for e in job.card.excerpts)
    return shares
