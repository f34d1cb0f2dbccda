"""`build`."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.curate import curate
from earmark.cli.release import package
from earmark.cli.sources import Licence, add

app = typer.Typer()

_MAIN_TASKS = ["advertisement_localization", "word_localization"]


@app.command()
def build(
    ctx: typer.Context,
    paths: Annotated[list[str], typer.Argument(help="Whatever `add` takes.")],
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="A new or empty folder.")],
    licence: Licence = None,
    credit: Annotated[str | None, typer.Option(help="Whom the release credits for them.")] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="May be repeated. Ads and words by default."),
    ] = None,
) -> None:
    """Go from recordings to a release of drafts in one step.

    It runs `add`, `curate` and `package --unreviewed`.
    """
    from earmark.stages.blab.table import tasks_named

    tasks = [chosen.name for chosen in tasks_named(task or _MAIN_TASKS)]
    add(ctx, paths, licence, credit)
    curate(ctx, tasks)
    package(ctx, folder, unreviewed=True, task=tasks)
