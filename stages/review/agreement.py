"""How far reviewers agree, by Krippendorff's alpha."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from earmark.item import ChoiceAnswer
from earmark.stages.review.corrections import corrected
from earmark.stages.review.docket import Case
from earmark.stages.review.forms import LEVELS_TASK, form_of
from earmark.stages.review.policy import agree, ends
from earmark.value import Value

Level = Literal["nominal", "ordinal", "interval"]

DECISIONS = ("accept", "edit", "reject")


class Agreement(Value):
    items: int
    """That two or more named reviewers judged. Adjudicators saw the others, so do not count."""
    agreed: int
    alpha: float | None
    """Of accept, edit and reject. None if only one of them was ever given."""
    answer_alpha: float | None
    """Of counts (interval), emotion levels (ordinal) or other choices (nominal)."""


class AgreementTally:
    """Of one task."""

    def __init__(self) -> None:
        self._decisions: list[list[float]] = []
        self._answers: list[list[float]] = []
        self._agreed = 0
        self._level: Level = "nominal"

    def add(self, case: Case) -> None:
        item = case.item
        blind = [v for v in case.verdicts if v.reviewer and not v.adjudicates]
        # Whoever wrote an item has not judged it.
        if len(blind) < 2 or case.draft is None:
            return
        self._agreed += all(agree(item, blind[0], other) for other in blind[1:])
        self._decisions.append([DECISIONS.index(str(verdict.decision)) for verdict in blind])
        answers = [corrected(item, v).answer for v in blind if v.decision != "reject"]
        if form_of(item) == "count":
            self._level = "interval"
            self._answers.append([sum(ends(answer)) / len(ends(answer)) for answer in answers])
        elif form_of(item) == "choice":
            self._level = "ordinal" if item.task == LEVELS_TASK else "nominal"
            self._answers.append([a.position for a in answers if isinstance(a, ChoiceAnswer)])

    def result(self) -> Agreement | None:
        if not self._decisions:
            return None
        return Agreement(
            items=len(self._decisions),
            agreed=self._agreed,
            alpha=alpha(self._decisions, "nominal"),
            answer_alpha=alpha(self._answers, self._level),
        )


def alpha(units: Sequence[Sequence[float]], level: Level) -> float | None:
    """Each unit holds the values that one item was given. None where alpha is undefined."""
    paired = [Counter(unit) for unit in units if len(unit) > 1]
    domain = sorted({value for unit in paired for value in unit})
    if len(domain) < 2:
        return None
    import krippendorff

    counts = [[unit[value] for value in domain] for unit in paired]
    found = krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level)
    return round(float(found), 4)
