"""`package`."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.console import counted, err, open_workspace, out, print_table
from earmark.stages.context import Context

app = typer.Typer()


@app.command()
def package(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="A new or empty folder.")],
    unreviewed: Annotated[
        bool, typer.Option("--unreviewed", help="Add drafts too, marked as drafts.")
    ] = False,
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this one. May be repeated.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a different release in that folder.")
    ] = False,
) -> None:
    """Write a release: questions, answers, audio, credits and checksums."""
    from earmark.stages.blab.table import tasks_named
    from earmark.stages.release.package import package as write_release

    context = Context(open_workspace(ctx))
    with err.status("Packaging"):
        tasks = tasks_named(task) if task else None
        manifest = write_release(
            context, folder, tasks=tasks, unreviewed=unreviewed, replace=replace
        )
    print_table(
        ("Task", "Items", "Of which drafts"),
        [(name, released.items, released.drafts) for name, released in manifest.tasks.items()],
    )
    for name, released in manifest.tasks.items():
        for reason, count in released.left_out.items():
            out.print(f"{name}: left out {count}: {reason}")
        if stopped := context.workspace.drafts.index(name).stopped:
            err.print(f"Warning: {name} may hold older drafts. Its last run stopped: {stopped}")
    uncredited = [r for r in manifest.recordings if "BY" in r.credit.licence and not r.credit.line]
    if uncredited:
        err.print(
            f"Warning: the licence asks for a credit, and none was given for "
            f"{counted(len(uncredited), 'recording')}. Add them again with --credit."
        )
    out.print(f"Release: {folder.resolve()} ({counted(len(manifest.recordings), 'recording')})")
