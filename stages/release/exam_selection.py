"""Which exam questions go into a release, and which of their parts."""

from collections.abc import Iterator

from earmark.exam import IMAGES, QUESTION
from earmark.stages.context import Context
from earmark.stages.exam.current_items import CurrentItem, current_items
from earmark.stages.exam.current_questions import current_questions
from earmark.stages.release.manifest import ReleasedExamItem
from earmark.stages.release.positions import dealt_exam
from earmark.stages.release.selection import NOT_REVIEWED
from earmark.stages.release.writer import Omissions

FAULTY = "it failed its checks, and waits for a reviewer"


def select_exam(
    context: Context, unreviewed: bool, omissions: Omissions
) -> Iterator[ReleasedExamItem]:
    """Notes the rest in `omissions`."""
    current = current_questions(context)
    omissions.reasons.update(current.left_out)
    for each in current_items(context, current):
        if each.parts[QUESTION] == "draft" and not unreviewed:
            omissions.reasons[NOT_REVIEWED] += 1
            omissions.by_review.append(each.item.question.id)
        else:
            released = _released(each, unreviewed)
            if context.settings.release.shuffle_imported:
                seed = context.settings.blab.seed
                released = released.replace(item=dealt_exam(released.item, seed))
            omissions.reasons.update(f"{part}: {why}" for part, why in released.left_out.items())
            yield released


def _released(current: CurrentItem, unreviewed: bool) -> ReleasedExamItem:
    """What the checks have found wrong is not released even as a draft."""
    item, left_out = current.item, dict(current.missing)
    if not unreviewed:
        left_out |= {part: NOT_REVIEWED for part, s in current.parts.items() if s == "draft"}
    left_out |= {t.language: FAULTY for t in item.translations if t.faults}
    return ReleasedExamItem(
        item=item.replace(
            translations=tuple(t for t in item.translations if t.language not in left_out),
            pictures=() if IMAGES in left_out else item.pictures,
        ),
        parts={part: status for part, status in current.parts.items() if part not in left_out},
        left_out=dict(sorted(left_out.items())),
    )
