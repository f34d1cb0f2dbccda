"""`init` and `doctor`."""

from typing import Annotated

import typer

from earmark.cli.console import err, open_workspace, out
from earmark.errors import EarmarkError
from earmark.stages.context import Context

app = typer.Typer()


@app.command()
def init(
    ctx: typer.Context,
    preset: Annotated[
        str | None, typer.Option(help='"blab" sets the thresholds of the BLAB paper.')
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace edited settings.")] = False,
) -> None:
    """Write a commented earmark.toml."""
    from earmark.settings.template import render_settings
    from earmark.storage.workspace import SETTINGS_FILE

    text = render_settings(preset).encode()
    workspace = open_workspace(ctx)
    path = f"{workspace.location}/{SETTINGS_FILE}"
    unedited = (None, text, render_settings().encode())
    if not force and workspace.files.read(SETTINGS_FILE) not in unedited:
        raise EarmarkError(f"{path} holds other settings, and was kept. --force replaces it.")
    workspace.files.write(SETTINGS_FILE, text)
    out.print(f"Wrote {path}")


@app.command()
def doctor(ctx: typer.Context) -> None:
    """Check keys, models, tools and disk, and name each fix."""
    from earmark.stages.doctor import examine

    context = Context(open_workspace(ctx))
    err.print("Checking. Models are downloaded on first use, which can take minutes.")
    healthy = True
    for finding in examine(context):
        mark, style = ("ok ", None) if finding.ok else ("FIX", "red")
        out.print(f"{mark} {finding.subject}: {finding.detail}", style=style)
        healthy &= finding.ok
    raise typer.Exit(0 if healthy else 1)
