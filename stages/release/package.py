"""Writes a release from a workspace's current drafts."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from earmark.annotator_prompts.loader import load_prompt
from earmark.errors import EarmarkError
from earmark.recording import Recording
from earmark.stages.blab.table import TASKS
from earmark.stages.blab.task import BlabTask
from earmark.stages.context import Context
from earmark.stages.release.folder import ReleaseFolder, building
from earmark.stages.release.manifest import Manifest, ReleasedTask
from earmark.stages.release.selection import NOT_REVIEWED, select
from earmark.stages.release.writer import Omissions, ReleaseWriter


def package(
    context: Context,
    out: Path,
    *,
    tasks: Sequence[BlabTask] | None = None,
    unreviewed: bool = False,
    replace: bool = False,
    add_files: Callable[[ReleaseFolder], None] | None = None,
) -> Manifest:
    """Calls no model. By default it takes every task that has been curated.

    `add_files` gets the finished release before it is moved into place; what it writes there
    joins the manifest.
    """
    workspace = context.workspace
    curated = workspace.drafts.tasks()
    known = workspace.catalogue.all()
    recordings = [recording for recording in known if recording.withdrawn is None]
    withdrawn = {r.id: r.withdrawn.cause for r in known if r.withdrawn}
    with building(out, replace) as folder:
        writer = ReleaseWriter(folder)
        for task in tasks or [task for task in TASKS.values() if task.name in curated]:
            answer_format = load_prompt(workspace, f"questions/{task.name}.format.txt").text.strip()
            omissions = Omissions()
            selection = select(context, task, recordings, unreviewed, omissions)
            writer.add_task(task, answer_format, selection, omissions)
        _check_not_empty(writer.tasks.values())
        included = [recording for recording in recordings if recording.id in writer.recordings]
        for recording in included:
            with workspace.catalogue.open_audio(recording.audio) as flac:
                writer.add_audio(recording.audio, flac)
        manifest = writer.finish(withdrawn)
        _check_audio(context, included, manifest)
        if add_files:
            add_files(folder)
            manifest = writer.finish(withdrawn)
    return manifest


def _check_audio(context: Context, recordings: Iterable[Recording], manifest: Manifest) -> None:
    for recording in recordings:
        path = f"audio/{recording.audio.file_name}"
        if manifest.checksums[path] != context.workspace.catalogue.audio_checksum(recording.audio):
            raise EarmarkError(
                f"{path} in the workspace is damaged. Delete it, and add {recording.source} again."
            )


def _check_not_empty(tasks: Iterable[ReleasedTask]) -> None:
    listed = list(tasks)
    if any(task.items for task in listed):
        return
    reasons = sum((Counter(task.left_out) for task in listed), Counter[str]())
    if reasons[NOT_REVIEWED]:
        raise EarmarkError(
            f"None of the {reasons[NOT_REVIEWED]} items has been reviewed, so nothing was written. "
            "--unreviewed releases them, marked as drafts."
        )
    why = "; ".join(f"{count}: {reason.rstrip('.')}" for reason, count in reasons.items())
    raise EarmarkError(f"There are no items to release ({why or 'run `earmark curate` first'}).")
