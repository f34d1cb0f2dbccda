"""Where review stands, and what it has found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from earmark.span import Span, merged
from earmark.stages.context import Context
from earmark.stages.exam.review.docket import ExamDocket
from earmark.stages.exam.review.pieces import is_piece_id
from earmark.stages.review.agreement import AgreementTally
from earmark.stages.review.annotator_yield import YieldTally
from earmark.stages.review.docket import Case, Docket
from earmark.stages.review.exam_report import exam_progress, is_stale
from earmark.stages.review.forms import form_of
from earmark.stages.review.ledger import person
from earmark.stages.review.listening import listening
from earmark.stages.review.progress import Progress, state_of
from earmark.stages.review.word_errors import Checked, WordErrors, checked, estimate
from earmark.storage.verdicts import Entry
from earmark.value import Value
from earmark.verdict import Decision, Verdict


class Effort(Value):
    """For one reviewer to hear all items that need a verdict."""

    listening_minutes: float
    distinct_minutes: float
    """A stretch that several items show counts once."""
    recording_minutes: float
    percent: float | None
    """Listening against the recordings' length."""


class TaskReport(Progress):
    added: int = 0
    """Items that reviewers wrote. They are among the others too."""
    effort: Effort


class Remark(Value):
    item: str
    title: str
    reviewer: str | None
    decision: Decision | None
    note: str | None


class ReviewReport(Value):
    tasks: dict[str, TaskReport]
    exam: dict[str, Progress] = {}
    """By part: the English questions as "exam", then such as "exam de" and "exam images"."""
    effort: Effort
    reviewers: dict[str, int]
    """How many current items each has decided."""
    word_errors: WordErrors | None
    stale: tuple[Remark, ...]
    """Verdicts on content that has changed or gone. They are kept, and not applied."""
    sensitive: tuple[Remark, ...]
    notes: tuple[Remark, ...]


class _Tally:
    def __init__(self, docket: Docket) -> None:
        self._docket = docket
        self.current: set[tuple[str, str]] = set()
        self.reviewers: Counter[str] = Counter()
        self.words: list[Checked] = []
        self.heard: dict[str, list[Span]] = defaultdict(list)
        self._names: dict[str, str] = {}

    def task(self, task: str) -> TaskReport:
        states: Counter[str] = Counter()
        agreement, yields = AgreementTally(), YieldTally()
        heard: dict[str, list[Span]] = defaultdict(list)
        for case in self._docket.all_cases(task):
            self._note(case)
            agreement.add(case)
            yields.add(case)
            states.update(
                ["items", state_of(case.judgement), *(["added"] if case.draft is None else [])]
            )
            stretches = listening(case.item, self._docket.context.settings).stretches
            spans = [stretch.span for stretch in stretches] if case.needed else []
            heard[case.recording.id] += spans
            self.heard[case.recording.id] += spans
        return TaskReport(
            **{"items": 0, **states},
            effort=self.effort(heard),
            agreement=agreement.result(),
            annotators=yields.result(),
        )

    def _note(self, case: Case) -> None:
        self.current.add((case.item.id, case.content_hash))
        self.credit(case.verdicts)
        if form_of(case.item) == "words":
            said = self._docket.ledger.said(case.item.id, case.content_hash)
            fixes = self._docket.word_fixes(case.recording) if said else []
            self.words.append(checked(len(case.item.marks), said, fixes))

    def credit(self, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            name = self._names.setdefault(person(verdict.reviewer), verdict.reviewer or "no name")
            self.reviewers[name] += 1

    def effort(self, heard: Mapping[str, list[Span]]) -> Effort:
        listening_ms = sum(span.duration_ms for spans in heard.values() for span in spans)
        distinct_ms = sum(span.duration_ms for spans in heard.values() for span in merged(spans))
        whole_ms = sum(self._docket.known[key].audio.duration_ms for key in heard)
        return Effort(
            listening_minutes=round(listening_ms / 60_000, 2),
            distinct_minutes=round(distinct_ms / 60_000, 2),
            recording_minutes=round(whole_ms / 60_000, 2),
            percent=round(100 * listening_ms / whole_ms, 1) if whole_ms else None,
        )


def review_report(context: Context) -> ReviewReport:
    docket = Docket(context)
    tally = _Tally(docket)
    tasks = {task: tally.task(task) for task in docket.tasks()}
    exam = ExamDocket(context)
    pieces = list(exam.cases())
    tally.credit(verdict for case in pieces for verdict in case.verdicts)
    in_use = {recording.id for recording in docket.recordings}
    entries = docket.ledger.entries()
    stale = (
        entry
        for entry in entries
        if entry.recording in in_use
        and not is_piece_id(entry.verdict.item)
        and (entry.verdict.item, entry.verdict.content_hash) not in tally.current
    )
    return ReviewReport(
        tasks=tasks,
        exam=exam_progress(pieces),
        effort=tally.effort(tally.heard),
        reviewers=dict(sorted(tally.reviewers.items())),
        word_errors=estimate(tally.words),
        stale=_remarks(docket, [*stale, *(entry for entry in entries if is_stale(exam, entry))]),
        sensitive=_remarks(docket, docket.ledger.flags()),
        notes=_remarks(docket, (entry for entry in entries if entry.verdict.note)),
    )


def _remarks(docket: Docket, entries: Iterable[Entry]) -> tuple[Remark, ...]:
    remarks = (
        Remark(
            item=entry.verdict.item,
            title=known.credit.title if (known := docket.known.get(entry.recording)) else "",
            reviewer=entry.verdict.reviewer,
            decision=entry.verdict.decision,
            note=entry.verdict.note,
        )
        for entry in entries
    )
    return tuple(sorted(dict.fromkeys(remarks), key=lambda remark: remark.item))
