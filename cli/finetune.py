"""`finetune`."""

from typing import Annotated

import typer
from pydantic import ValidationError

from earmark.cli.console import counted, open_workspace, out
from earmark.cli.evaluate import Cascade, Inputs, ReleaseFolder, chosen_inputs
from earmark.cli.progress import progress_bars
from earmark.cli.release import OutFolder
from earmark.errors import UsageError, explain
from earmark.stages.context import Context
from earmark.stages.experiments.tuning import BACKBONE, Tuning

app = typer.Typer()

_USUAL = Tuning()


@app.command()
def finetune(
    ctx: typer.Context,
    release: ReleaseFolder,
    folder: OutFolder,
    model: Annotated[str, typer.Option(metavar="NAME", help="A Hub id or a folder.")] = BACKBONE,
    inputs: Inputs = None,
    cascade: Cascade = False,
    split: Annotated[str, typer.Option(metavar="NAME", help="To train on.")] = _USUAL.split,
    epochs: int = _USUAL.epochs,
    learning_rate: float = _USUAL.learning_rate,
    batch_size: int = _USUAL.batch_size,
    accumulation: Annotated[int, typer.Option(help="Batches per step.")] = _USUAL.accumulation,
    rank: Annotated[int, typer.Option(help="Of the adapters.")] = _USUAL.rank,
    seed: int = _USUAL.seed,
) -> None:
    """Fine-tune a model on a release's exam with OmniLoRA. On images and audio by default."""
    from earmark.stages.experiments.finetune import STEP
    from earmark.stages.experiments.finetune import finetune as run

    given = chosen_inputs(inputs, cascade, is_exam=True)
    try:
        tuning = Tuning(
            inputs=_USUAL.inputs if given is None else given,
            split=split,
            epochs=epochs,
            learning_rate=learning_rate,
            batch_size=batch_size,
            accumulation=accumulation,
            rank=rank,
            seed=seed,
        )
    except ValidationError as error:
        raise UsageError(f"Bad option: {explain(error)}.") from None
    with progress_bars({STEP: 1}) as listener:
        record = run(
            Context(open_workspace(ctx), on_progress=listener), release, model, tuning, folder
        )
    out.print(
        f"Trained on {counted(record.questions, 'question')}, {record.drafts:,} of them drafts."
    )
    for reason, count in record.left_out.items():
        out.print(f"Left out {count:,}: {reason}", style="yellow")
    out.print(f"Loss by epoch: {', '.join(f'{loss:.3f}' for loss in record.losses)}")
    out.print(f"Model: {folder}")
