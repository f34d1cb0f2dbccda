"""The English questions as they stand, which curation, `status` and packaging all work from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from earmark.exam import CAPTION, TRANSCRIPT, Question
from earmark.stages.context import Context
from earmark.stages.review.ledger import Ledger
from earmark.storage.exam import ExamStore
from earmark.storage.verdicts import Verdicts

WITHDRAWN = "its audio is a recording that was withdrawn, or flagged as sensitive"


@dataclass(frozen=True)
class CurrentQuestions:
    questions: tuple[Question, ...]
    """In the order of their import."""
    rejected: int = 0
    """How many the last import of each file took out."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How many imported questions are not among them, by reason."""
    image_attempts: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """How often a new image was asked for, by question id and choice id."""


def current_questions(context: Context) -> CurrentQuestions:
    files = context.workspace.files
    bank = ExamStore(files).bank()
    imported = [each.question for each in bank.questions.values()]
    rejected = sum(map(len, bank.rejected.values()))
    if not imported:
        return CurrentQuestions((), rejected)
    # A question from one of Earmark's own releases shares its audio with a recording.
    barred = {
        recording.id for recording in context.workspace.catalogue.all() if recording.withdrawn
    }
    barred |= {entry.recording for entry in Ledger(Verdicts(files).imports()).flags()}
    kept = tuple(q for q in imported if q.audio is None or q.audio.id not in barred)
    return CurrentQuestions(kept, rejected, +Counter({WITHDRAWN: len(imported) - len(kept)}))


def basis_of(part: str, question: Question) -> str | None:
    """What that part is made from. None if it came with the question, or there is no audio."""
    if part not in (TRANSCRIPT, CAPTION):
        return question.wording_hash
    imported = question.transcript if part == TRANSCRIPT else question.caption
    return question.audio.id if question.audio and imported is None else None
