"""How far a workspace's exam has come, from its indexes alone."""

from collections import Counter
from collections.abc import Sequence

from earmark.exam import Question
from earmark.stages.context import Context
from earmark.stages.exam.current_questions import CurrentQuestions, basis_of
from earmark.storage.exam import ExamStore, PartIndex
from earmark.value import Value

PART_COLUMNS = ("Exam part", "Made", "Flagged", "Failed", "Not made yet")


class PartStatus(Value):
    made: int
    flagged: int
    """Of those made: translations that still have faults, which no release holds."""
    waiting: int
    """Questions that `curate exam` has yet to finish as they are now."""
    failed: dict[str, int]
    """By reason."""
    stopped: str | None


class ExamStatus(Value):
    questions: int
    splits: dict[str, int]
    without_audio: int
    rejected: int
    """By the last import of each file."""
    parts: dict[str, PartStatus]


def exam_status(context: Context, current: CurrentQuestions) -> ExamStatus:
    store, questions = ExamStore(context.workspace.files), current.questions
    return ExamStatus(
        questions=len(questions),
        splits=Counter(question.split for question in questions),
        without_audio=sum(question.audio is None for question in questions),
        rejected=current.rejected,
        parts={name: _part(name, index, questions) for name, index in store.indexes().items()},
    )


def _part(name: str, index: PartIndex, questions: Sequence[Question]) -> PartStatus:
    found = [index.current(q.id, basis) for q in questions if (basis := basis_of(name, q))]
    entries = [entry for entry in found if entry]
    return PartStatus(
        made=sum(not entry.failure for entry in entries),
        flagged=sum(entry.flagged for entry in entries),
        waiting=len(found) - len(entries),
        failed=Counter(entry.failure for entry in entries if entry.failure),
        stopped=index.stopped,
    )


def part_rows(status: ExamStatus) -> list[tuple[object, ...]]:
    return [
        (name, part.made, part.flagged, sum(part.failed.values()), part.waiting)
        for name, part in status.parts.items()
    ]
