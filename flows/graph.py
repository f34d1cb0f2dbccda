"""One Prefect task per recording and step. The store, not Prefect, decides what is up to date."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture

from earmark.recording import Recording
from earmark.stages.blab.task import BlabTask, Step
from earmark.stages.context import Context
from earmark.stages.curation import (
    Outcome,
    TaskSummary,
    record,
    run_draft,
    run_step,
    unfit_length,
    unready,
)

Pending = PrefectFuture[Outcome]


def draft_all(
    context: Context, tasks: Sequence[BlabTask], recordings: Sequence[Recording]
) -> list[TaskSummary]:
    pending: dict[Recording, dict[str, Pending]] = {}

    def skipped(task: BlabTask, recording: Recording) -> Outcome | None:
        return unfit_length(task, recording, context.settings) or unready(context, task)

    def outcome(task: BlabTask, recording: Recording) -> Outcome:
        return skipped(task, recording) or pending[recording][task.name].result()

    try:
        for recording in recordings:
            fitting = [t for t in tasks if not skipped(t, recording)]
            pending[recording] = _submit(context, fitting, recording)
        return [record(context, t, {r: outcome(t, r) for r in recordings}) for t in tasks]
    except BaseException:
        # Prefect waits for its threads, which would otherwise work on through the whole queue.
        context.cancel()
        raise


def _submit(
    context: Context, tasks: Sequence[BlabTask], recording: Recording
) -> dict[str, Pending]:
    submitted: dict[Step, Pending] = {}

    def submit(node: Step | BlabTask, work: Callable[[], Outcome]) -> Pending:
        name = node.name
        for step in (*node.after, *node.after_trying):
            if step not in submitted:
                run = partial(run_step, context, step, recording)
                submitted[step] = submit(step, run)
        context.progress(name, recording.id, 0)
        named = _node.with_options(name=name, task_run_name=f"{name}-{recording.id}")
        # Prefect turns these futures into outcomes, and into the edges of its graph.
        earlier = cast(list[Outcome], [submitted[step] for step in node.after])
        tried = [submitted[step] for step in node.after_trying]
        arguments = (context, name, recording.id, work, earlier)
        return named.submit(*arguments, wait_for=tried, return_state=False)

    return {t.name: submit(t, partial(run_draft, context, t, recording)) for t in tasks}


@task(cache_policy=NO_CACHE, persist_result=False)
def _node(
    context: Context,
    name: str,
    recording_id: str,
    work: Callable[[], Outcome],
    earlier: Sequence[Outcome],
) -> Outcome:
    outcome = next((outcome for outcome in earlier if outcome.state != "done"), None) or work()
    context.progress(name, recording_id, 1)
    return outcome
