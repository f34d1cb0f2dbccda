"""Which exam questions go into a release, and which of their parts."""

from collections.abc import Iterator

from earmark.exam import CAPTION, IMAGES, QUESTION, TRANSCRIPT, Question
from earmark.stages.context import Context
from earmark.stages.exam.current_items import CurrentItem, current_items
from earmark.stages.exam.current_questions import WITHDRAWN, basis_of, current_questions
from earmark.stages.exam.review.standing import Standing
from earmark.stages.release.manifest import PartLabel, ReleasedExamItem
from earmark.stages.release.positions import dealt_exam
from earmark.stages.release.selection import NOT_REVIEWED
from earmark.stages.release.writer import Omissions
from earmark.stages.review.policy import REJECTED


def select_exam(
    context: Context, unreviewed: bool, omissions: Omissions
) -> Iterator[ReleasedExamItem]:
    """Notes the rest in `omissions`."""
    current = current_questions(context)
    omissions.reasons.update(WITHDRAWN for _ in current.withdrawn)
    omissions.reasons.update(REJECTED for _ in current.rejected_in_review)
    omissions.by_review.extend(current.rejected_in_review)
    for each in current_items(context, current):
        if reason := _held_back(each.parts[QUESTION], unreviewed):
            omissions.reasons[reason] += 1
            omissions.by_review.append(each.item.question.id)
        else:
            released = _released(
                each, current.cases[each.item.question.id].piece.question, unreviewed
            )
            if context.settings.release.shuffle_imported:
                seed = context.settings.blab.seed
                released = released.replace(item=dealt_exam(released.item, seed))
            omissions.reasons.update(f"{part}: {why}" for part, why in released.left_out.items())
            yield released


def _held_back(part: Standing, unreviewed: bool) -> str | None:
    """What the checks or a reviewer have found wrong is not released even as a draft."""
    return part.held_back or (None if unreviewed or part.status == "final" else NOT_REVIEWED)


def _released(current: CurrentItem, imported: Question, unreviewed: bool) -> ReleasedExamItem:
    item = current.item
    held = {name: _held_back(part, unreviewed) for name, part in current.parts.items()}
    left_out = {**current.missing, **{name: why for name, why in held.items() if why}}
    kept = {name: part for name, part in current.parts.items() if name not in left_out}
    labels: dict[str, PartLabel] = {name: part.label for name, part in kept.items()}
    for name, text in ((TRANSCRIPT, item.question.transcript), (CAPTION, item.question.caption)):
        if text is not None:
            labels[name] = "model-made" if basis_of(name, imported) else "imported"
    return ReleasedExamItem(
        item=item.replace(
            translations=tuple(t for t in item.translations if t.language in kept),
            pictures=item.pictures if IMAGES in kept else (),
        ),
        parts={name: part.status for name, part in kept.items()},
        labels=labels,
        corrected=tuple(name for name, part in kept.items() if part.corrected),
        left_out=dict(sorted(left_out.items())),
    )
