"""How far the review of one task, or of one part of the exam, has come."""

from earmark.stages.review.agreement import Agreement
from earmark.stages.review.annotator_yield import AnnotatorYield
from earmark.stages.review.policy import Judgement
from earmark.value import Value

_SETTLED = {"accept": "accepted", "edit": "corrected", "reject": "rejected"}


class Progress(Value):
    items: int
    accepted: int = 0
    corrected: int = 0
    rejected: int = 0
    waiting: int = 0
    disputed: int = 0
    not_needed: int = 0
    agreement: Agreement | None = None
    annotators: tuple[AnnotatorYield, ...] = ()


def state_of(judgement: Judgement) -> str:
    """The field of `Progress` that counts it."""
    state, ruling = judgement.state, judgement.ruling
    return _SETTLED[str(ruling.decision)] if state == "settled" and ruling else state
