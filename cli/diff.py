"""`diff`."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.console import out

app = typer.Typer()


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier release.")],
    new: Annotated[Path, typer.Argument(help="The later release.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the items that differ between two releases, and why."""
    from earmark.stages.release.diff import diff_releases
    from earmark.stages.release.reader import Release

    changes = diff_releases(Release(old), Release(new))
    if as_json:
        print(changes.model_dump_json(indent=2))
        return
    for change in changes.changes:
        title = f" ({change.title})" if change.title else ""
        detail = f" [{change.detail}]" if change.detail else ""
        out.print(f"{change.change:7} {change.id}{title}: {', '.join(change.reasons)}{detail}")
    out.print(changes.summary)
