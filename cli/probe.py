"""`probe`."""

from typing import Annotated, Literal

import typer

from earmark.cli.console import err, open_workspace
from earmark.cli.evaluate import ReleaseFolder
from earmark.cli.release import OutFolder, Replace, print_release
from earmark.stages.context import Context

app = typer.Typer()


@app.command()
def probe(
    ctx: typer.Context,
    release: ReleaseFolder,
    filler: Annotated[Literal["silence", "noise"], typer.Argument(help="Noise is Gaussian.")],
    folder: OutFolder,
    minutes: Annotated[float, typer.Option(min=1, max=720, help="Of each item's audio.")] = 5,
    positions: Annotated[
        int | None, typer.Option(min=2, max=100, help="Put each 30 s clip at this many places.")
    ] = None,
    items: Annotated[int, typer.Option(min=1, help="How many are drawn from the release.")] = 50,
    task: Annotated[
        str,
        typer.Option(
            "--task",
            metavar="TASK",
            help="With --positions, also word_localization or named_entity_localization.",
        ),
    ] = "speaker_number_estimation",
    replace: Replace = False,
) -> None:
    """Derive a release whose audio is silence or noise.

    With --positions, a short clip is set in it.
    """
    from earmark.stages.experiments.probes import Probe, build_probe
    from earmark.stages.scoring.key_files import task_named

    wanted = Probe(filler, minutes, items, positions or 0, task_named(task))
    with err.status("Writing the probe"):
        manifest = build_probe(Context(open_workspace(ctx)), release, wanted, folder, replace)
    print_release(manifest, folder)
