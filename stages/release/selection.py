"""Which of a task's items go into a release."""

from collections.abc import Iterator, Sequence

from earmark.recording import Recording
from earmark.stages.blab.task import BlabTask
from earmark.stages.context import Context
from earmark.stages.release.manifest import ReleasedItem, ReleasedRecording
from earmark.stages.release.writer import Omissions, Selected
from earmark.storage.drafts import Draft
from earmark.transcript import Transcript

NOT_CURATED = "not curated since it was added or changed"
NOT_REVIEWED = "not reviewed"
# The reasons themselves may name files and hosts, which stay in the workspace.
SET_ASIDE = "set aside"


def select(
    context: Context,
    task: BlabTask,
    recordings: Sequence[Recording],
    unreviewed: bool,
    omissions: Omissions,
) -> Iterator[Selected]:
    """One recording at a time, so that memory stays flat. Notes the rest in `omissions`."""
    left_out = omissions.reasons
    index = context.workspace.drafts.index(task.name)
    for recording in recordings:
        entry = index.current(recording)
        if entry is None:
            left_out[NOT_CURATED] += 1
        elif entry.key is None or not entry.items:
            left_out[SET_ASIDE if entry.set_aside else str(entry.reason)] += 1
        elif not unreviewed:
            left_out[NOT_REVIEWED] += entry.items
        else:
            draft = context.results.load(entry.key, Draft)
            reasons = [task.left_out(item, context.settings) for item in draft.items]
            left_out.update(filter(None, reasons))
            items = [
                ReleasedItem(item=item.replace(near_misses=()), status="draft")
                for item, reason in zip(draft.items, reasons, strict=True)
                if reason is None
            ]
            if items:
                key = draft.inputs.get("transcript")
                transcript = context.results.load(key, Transcript) if key else None
                credited = ReleasedRecording(audio=recording.audio, credit=recording.credit)
                yield Selected(credited, items, transcript)
