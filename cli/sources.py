"""`add`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.console import counted, open_workspace, out, print_set_aside
from earmark.cli.progress import progress_bars
from earmark.recording import Refusal

app = typer.Typer()


@app.command()
def add(
    ctx: typer.Context,
    paths: Annotated[list[Path], typer.Argument(help="Audio or video files, or folders of them.")],
    licence: Annotated[
        str, typer.Option("--license", "--licence", help="Their licence, such as CC-BY-4.0.")
    ],
    credit: Annotated[str | None, typer.Option(help="Whom a release credits for them.")] = None,
    title: Annotated[str | None, typer.Option(help="The file's name by default.")] = None,
    transcript: Annotated[
        Path | None,
        typer.Option(help="WhisperX JSON, used as it is; or SRT or VTT, aligned to the audio."),
    ] = None,
) -> None:
    """Add recordings to the workspace."""
    from earmark.stages.sources.intake import Intake, Taken
    from earmark.stages.sources.local_files import local_candidates

    workspace = open_workspace(ctx)
    candidates = local_candidates(paths, workspace.settings(), licence, credit, title, transcript)
    intake, results = Intake(workspace), []
    with progress_bars({candidate.source: 1 for candidate in candidates}) as report:
        for candidate in candidates:
            report("add", candidate.source, 0)
            results.append(intake.take(candidate))
            report("add", candidate.source, 1)
    changes = Counter(result.change for result in results if isinstance(result, Taken))
    refusals = [result for result in results if isinstance(result, Refusal)]
    print_set_aside(refusals)
    out.print(
        f"Added {counted(changes['added'], 'recording')}; {changes['updated']} updated, "
        f"{changes['unchanged']} unchanged, {len(refusals)} set aside."
    )
