"""Which clips make up a task: seeded, spread over the recordings and over the answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from earmark.hashing import seeded
from earmark.item import Item
from earmark.span import Span
from earmark.stages.mini.answers import RULES, Found
from earmark.stages.mini.cuts import Cuts


@dataclass(frozen=True)
class Pick:
    item_id: str
    window: Span


def found_in(item: Item, window: Span, cuts: Cuts, seed: int) -> Found | None:
    return RULES[item.task](item, window, cuts, seeded(seed, item.id, window.start_ms))


def ranked_picks(items: Sequence[Item], cuts: Cuts, longest_ms: int, seed: int) -> list[Pick]:
    """Every clip that one recording's items could give, the first choice first. None overlap."""
    chance = seeded(seed, items[0].task, items[0].audio.id)
    windows = list(cuts.windows(longest_ms, chance))
    chance.shuffle(windows)
    by_answer: dict[int | None, list[Pick]] = {}
    for window in windows:
        for item in chance.sample(items, len(items)):
            if found := found_in(item, window, cuts, seed):
                by_answer.setdefault(found.number, []).append(Pick(item.id, window))
                break
    # Most windows hold one voice. Taking each answer in turn keeps "1" from being a good guess.
    groups = chance.sample(list(by_answer.values()), len(by_answer))
    return _in_turn(groups)


def dealt(ranked: Mapping[str, Sequence[Pick]], count: int, seed: int) -> list[Pick]:
    """One from each recording, then a second from each, until there are `count`."""
    order = sorted(ranked, key=lambda recording: seeded(seed, recording).random())
    return _in_turn(ranked[recording] for recording in order)[:count]


def _in_turn(groups: Iterable[Sequence[Pick]]) -> list[Pick]:
    return [pick for pick in chain.from_iterable(zip_longest(*groups)) if pick]
