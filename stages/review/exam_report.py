"""Where the exam's review stands, part by part."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from earmark.exam import QUESTION, TASK
from earmark.stages.exam.review.corrections import agree, wording
from earmark.stages.exam.review.docket import ExamDocket
from earmark.stages.exam.review.judging import PieceCase
from earmark.stages.exam.review.pieces import is_piece_id, question_id_of
from earmark.stages.review.agreement import DECISIONS, Agreement, alpha
from earmark.stages.review.progress import Progress, state_of
from earmark.storage.verdicts import Entry


def exam_progress(cases: Iterable[PieceCase]) -> dict[str, Progress]:
    """The English questions are "exam", and the other parts such as "exam de"."""
    by_part = defaultdict(list)
    for case in cases:
        part = case.piece.part
        by_part[TASK if part == QUESTION else f"{TASK} {part}"].append(case)
    return {
        name: Progress.model_validate(
            Counter(state_of(case.judgement) for case in its_cases) | Counter(items=len(its_cases))
        ).replace(agreement=_agreement(its_cases))
        for name, its_cases in sorted(by_part.items())
    }


def _agreement(cases: Sequence[PieceCase]) -> Agreement | None:
    decisions, answers, agreed = [], [], 0
    for case in cases:
        blind = [v for v in case.verdicts if v.reviewer and not v.adjudicates]
        if len(blind) < 2:
            continue
        agreed += all(agree(case.piece, blind[0], other) for other in blind[1:])
        decisions.append([DECISIONS.index(str(verdict.decision)) for verdict in blind])
        if case.piece.part == QUESTION:
            kept = (verdict for verdict in blind if verdict.decision != "reject")
            answers.append([wording(case.piece, verdict).right_choice for verdict in kept])
    if not decisions:
        return None
    return Agreement(
        items=len(decisions),
        agreed=agreed,
        alpha=alpha(decisions, "nominal"),
        answer_alpha=alpha(answers, "nominal"),
    )


def is_stale(exam: ExamDocket, entry: Entry) -> bool:
    """A request for a new image is not, once that image has been drawn."""
    verdict = entry.verdict
    if not is_piece_id(verdict.item) or question_id_of(verdict.item) in exam.current.withdrawn:
        return False
    piece = exam.piece(verdict.item)
    if piece and piece.picture and piece.picture.redrawn and verdict.decision == "reject":
        return False
    return piece is None or piece.content_hash != verdict.content_hash
