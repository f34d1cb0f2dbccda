"""How much of each annotator model's work reviewers kept, and how much it missed."""

from collections import Counter, defaultdict
from typing import Literal

from earmark.item import Item, Mark
from earmark.stages.review.corrections import corrected
from earmark.stages.review.docket import Case
from earmark.stages.review.forms import form_of
from earmark.stages.review.policy import same_mark
from earmark.value import Value

Fate = Literal["kept", "adjusted", "dropped", "missed"]


class AnnotatorYield(Value):
    """Counts spans where the answer is spans, and otherwise items. Only settled items count."""

    model: str
    proposed: int
    kept: int
    adjusted: int
    """Of those kept: the edges or the category were corrected."""
    missed: int
    """Spans that reviewers added."""
    kept_percent: float | None
    """Of those proposed."""
    missed_percent: float | None
    """Of all that are right: those kept and those missed."""


class YieldTally:
    """Of one task."""

    def __init__(self) -> None:
        self._fates: dict[str, dict[object, Fate]] = defaultdict(dict)

    def add(self, case: Case) -> None:
        item, judgement = case.item, case.judgement
        model = _annotator(item)
        if judgement.state != "settled" or model is None or form_of(item) == "words":
            return
        final = None if judgement.rejected else corrected(item, judgement.ruling)
        fates = self._fates[model]
        if form_of(item) != "spans":
            fates[item.id] = "kept" if final and final.answer == item.answer else "dropped"
            return
        # One entity is in several items, and counts once: as corrected, if any reviewer did so.
        for mark, fate in _fates_of(item.marks, final.marks if final else ()):
            if fates.get((item.audio.id, mark.span), "kept") == "kept":
                fates[item.audio.id, mark.span] = fate

    def result(self) -> tuple[AnnotatorYield, ...]:
        return tuple(_yield(model, Counter(f.values())) for model, f in sorted(self._fates.items()))


def _annotator(item: Item) -> str | None:
    """The last model in its making."""
    recipe = next((recipe for recipe in reversed(item.provenance) if recipe.models), None)
    return " + ".join(model.name for model in recipe.models) if recipe else None


def _fates_of(proposed: tuple[Mark, ...], final: tuple[Mark, ...]) -> list[tuple[Mark, Fate]]:
    fates: list[tuple[Mark, Fate]] = []
    left_alone = set(proposed) & set(final)
    changed = [mark for mark in final if mark not in left_alone]
    gone = [mark for mark in proposed if mark not in left_alone]
    for mark in gone:
        if any(same_mark(mark, other) for other in changed):
            fates.append((mark, "kept"))
        else:
            fates.append((mark, "adjusted" if any(_alike(mark, o) for o in changed) else "dropped"))
    fates += [(mark, "missed") for mark in changed if not any(_alike(mark, o) for o in gone)]
    return fates + [(mark, "kept") for mark in left_alone]


def _alike(one: Mark, other: Mark) -> bool:
    """Half of the shorter lies in the other."""
    shorter = min(one.span.duration_ms, other.span.duration_ms)
    return 2 * one.span.overlap_ms(other.span) >= max(1, shorter)


def _yield(model: str, fates: Counter[Fate]) -> AnnotatorYield:
    kept, missed = fates["kept"] + fates["adjusted"], fates["missed"]
    proposed = kept + fates["dropped"]
    return AnnotatorYield(
        model=model,
        proposed=proposed,
        kept=kept,
        adjusted=fates["adjusted"],
        missed=missed,
        kept_percent=round(100 * kept / proposed, 1) if proposed else None,
        missed_percent=round(100 * missed / (kept + missed), 1) if kept + missed else None,
    )
