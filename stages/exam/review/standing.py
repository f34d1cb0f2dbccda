"""Where one part of a question stands with its reviewers, and so whether it can be released."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from earmark.stages.exam.review.corrections import corrected_picture
from earmark.stages.exam.review.judging import PieceCase
from earmark.stages.exam.review.pieces import Kind
from earmark.stages.release.manifest import PartLabel, Status
from earmark.stages.review.policy import DISPUTED, REJECTED

FAULTY = "it failed its checks, and waits for a reviewer"
TO_BE_REDRAWN = "a reviewer asked for a new image, which the next curation draws"
MIXED = "only some of its cards were replaced, so style could give the answer away"

_UNREVIEWED: dict[Kind, PartLabel] = {"exam_question": "imported", "exam_card": "typeset"}


@dataclass(frozen=True)
class Standing:
    status: Status
    label: PartLabel
    corrected: bool
    held_back: str | None
    """Why it is not released even as a draft."""


def standing_of(cases: Sequence[PieceCase], unvouched: Collection[tuple[Kind, str]]) -> Standing:
    """`cases` are a part's: one, or one for each image."""
    piece, states = cases[0].piece, {case.judgement.state for case in cases}
    final = {"settled"} if (piece.kind, piece.part) in unvouched else {"settled", "not_needed"}
    label = _UNREVIEWED.get(piece.kind, "model-made")
    if any(case.verdicts for case in cases):
        label = "reviewed" if states == {"settled"} else "partly-reviewed"
    rulings = (case.judgement.ruling for case in cases)
    return Standing(
        status="final" if states <= final else "draft",
        label=label,
        corrected=any(ruling and ruling.decision == "edit" for ruling in rulings)
        or any(picture.redrawn for picture in piece.pictures),
        held_back=_held_back(cases),
    )


def _held_back(cases: Sequence[PieceCase]) -> str | None:
    piece = cases[0].piece
    if any(case.judgement.rejected for case in cases):
        return TO_BE_REDRAWN if piece.kind == "exam_image" else REJECTED
    if any(case.judgement.state == "disputed" for case in cases):
        return DISPUTED
    if piece.kind == "exam_card":
        kinds = {corrected_picture(case.piece, case.judgement.ruling).kind for case in cases}
        return MIXED if len(kinds) > 1 else None
    return FAULTY if piece.faults and not cases[0].judgement.ruling else None
