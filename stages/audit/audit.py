"""Audits releases and question files. It reads no audio."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from earmark.errors import EarmarkError, Unavailable
from earmark.stages.audit.cases import Case, Cases
from earmark.stages.audit.evidence import FEWEST_RECORDINGS
from earmark.stages.audit.overlaps import duplicates, largest_channel, leaks
from earmark.stages.audit.result import Audit
from earmark.stages.audit.shortcuts import fixed_shortcuts
from earmark.stages.context import Context

DEFAULT_SAMPLE = 200


def audit(*paths: Path, annotator: Context | None = None, sample: int = DEFAULT_SAMPLE) -> Audit:
    """Several paths are audited as one benchmark, which shows the leaks between them.

    Without `annotator` it calls no model, and the same files give the same result. With it, up to
    `sample` items of each task go to that context's language model.
    """
    cases = Cases()
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise EarmarkError(f"{path} does not exist. Name a release, or a file of questions.")
        cases.add(path)
    tasks = _by_task(cases.listed)
    channels = {task: largest_channel(some) for task, some in tasks.items()}
    shortcuts = [shortcut for some in tasks.values() for shortcut in fixed_shortcuts(some)]
    notes = []
    if unknown := [task for task, channel in channels.items() if channel is None]:
        notes.append(f"No recording names its channel or credit in: {', '.join(unknown)}.")
    few = [t for t, some in tasks.items() if len({c.recording for c in some}) < FEWEST_RECORDINGS]
    if few:
        notes.append(
            f"Under {FEWEST_RECORDINGS} recordings, so a flaw may not show, in: {', '.join(few)}."
        )
    result = Audit(
        items={task: len(some) for task, some in tasks.items()},
        shortcuts=tuple(shortcuts),
        duplicates=tuple(duplicates(cases.listed)),
        leaks=tuple(leaks(cases.listed)),
        channels=tuple(filter(None, channels.values())),
        repeated_choices=tuple(cases.repeated_choices),
        rejected=cases.rejected,
        notes=tuple(notes),
    )
    if annotator is None:
        note = "No LLM annotator was asked, so the question and transcript alone were not tried."
        return result.replace(notes=(*notes, note))
    return _probed(result, tasks, annotator, sample)


def _probed(
    result: Audit, tasks: Mapping[str, Sequence[Case]], context: Context, sample: int
) -> Audit:
    from earmark.stages.audit.probes import Prober

    prober, shortcuts, stopped = Prober(context, sample), list(result.shortcuts), None
    try:
        for done, cases in enumerate(tasks.values()):
            context.progress("audit", cases[0].task, done / len(tasks))
            for shortcut in prober.shortcuts(cases):
                shortcuts.append(shortcut)
    except Unavailable as error:
        stopped = str(error)
    return result.replace(
        shortcuts=tuple(sorted(shortcuts, key=lambda shortcut: list(tasks).index(shortcut.task))),
        annotator=prober.model,
        stopped=stopped,
        notes=(*result.notes, *prober.notes),
    )


def _by_task(cases: Iterable[Case]) -> dict[str, list[Case]]:
    tasks = defaultdict(list)
    for case in cases:
        tasks[case.task].append(case)
    return tasks
