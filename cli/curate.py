"""`curate` and `serve`."""

import time
from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.console import (
    counted,
    err,
    invocation,
    open_workspace,
    out,
    print_set_aside,
    print_table,
)
from earmark.cli.exam_curation import curate_exam
from earmark.cli.progress import progress_bars
from earmark.errors import UsageError
from earmark.redaction import redact
from earmark.stages.context import Context

if TYPE_CHECKING:
    from earmark.stages.blab.task import BlabTask
    from earmark.stages.curation import RunSummary

app = typer.Typer()


@app.command()
def curate(
    ctx: typer.Context,
    tasks: Annotated[
        list[str],
        typer.Argument(help='Such as advertisement_localization, "all" of BLAB, or "exam".'),
    ],
    recording: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this one. May be repeated.")
    ] = None,
) -> None:
    """Draft items from the workspace's recordings or questions. Finished work is kept."""
    from earmark.flows.launch import silence_prefect
    from earmark.stages.blab.table import tasks_and_exam

    started = time.monotonic()
    chosen, exam = tasks_and_exam(tasks)
    if recording and not chosen:
        raise UsageError("--recording is for BLAB tasks. `curate exam` takes every question.")
    context = Context(open_workspace(ctx))
    if not invocation(ctx).verbose:
        silence_prefect()
    stopped = False
    if chosen:
        stopped |= any(task.stopped for task in _curate_blab(context, chosen, recording).tasks)
    if exam:
        stopped |= bool(curate_exam(context).stopped)
    out.print(f"Took {timedelta(seconds=round(time.monotonic() - started))}.")
    if stopped:
        raise typer.Exit(1)


def _curate_blab(context: Context, tasks: list["BlabTask"], ids: list[str] | None) -> "RunSummary":
    from earmark.flows.idle import idle_curation

    summary = idle_curation(context, tasks, ids) or _run_flow(context, tasks, ids)
    print_summary(summary)
    return summary


def _run_flow(context: Context, tasks: list["BlabTask"], ids: list[str] | None) -> "RunSummary":
    from earmark.flows.launch import run_curation
    from earmark.stages.curation import chosen_recordings, unfit_length

    recordings = chosen_recordings(context, ids)
    lengths = {
        r.id: r.audio.duration_ms
        for r in recordings
        if not all(unfit_length(task, r, context.settings) for task in tasks)
    }
    err.print(f"Curating {counted(len(recordings), 'recording')}. Starting Prefect…")
    with progress_bars(lengths) as listener:
        return run_curation(context.workspace, tasks, ids, listener)


def print_summary(summary: "RunSummary") -> None:
    print_table(
        ("Task", "Draft items", "Recordings", "Set aside"),
        [(t.task, t.items, t.recordings, len(t.set_aside)) for t in summary.tasks],
    )
    print_set_aside(refusal for task in summary.tasks for refusal in task.set_aside)
    for task in summary.tasks:
        for reason, count in Counter(refusal.reason for refusal in task.without_items).items():
            out.print(f"{task.task}: no items from {counted(count, 'recording')}: {reason}")
        if task.report:
            out.print(f"{task.task}: {task.report}")
        if task.stopped:
            err.print(f"{task.task} stopped: {task.stopped}", style="red")
    if summary.usage.requests:
        out.print(f"LLM use: {summary.usage}.")
    if summary.review:
        out.print(summary.review)


@app.command()
def serve(
    ctx: typer.Context,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="Of the server; ignored if PREFECT_API_URL is set."),
    ] = 4200,
) -> None:
    """Serve the Prefect deployments until interrupted.

    Starts a server, unless PREFECT_API_URL names one.
    """
    from earmark.flows.launch import serving_session

    workspace = open_workspace(ctx)
    workspace.settings()  # A bad file should stop this command, not each run.
    err.print("Starting Prefect…")
    with serving_session(workspace, port) as url:
        from earmark.flows import deployments

        def announce(names: list[str]) -> None:
            out.print(f"Serving {workspace.location}. UI: {redact(url).removesuffix('/api')}")
            out.print(f"In another shell:\n  export PREFECT_API_URL={redact(url)}")
            for name in names:
                out.print(f"  prefect deployment run {name} --watch")

        deployments.serve(workspace, announce)
