"""Writes the tables and plots of several runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earmark.errors import UsageError
from earmark.stages.experiments import results_plots as plots
from earmark.stages.experiments.results_table import as_csv, as_markdown, lines_of
from earmark.stages.experiments.run_record import SUFFIX
from earmark.stages.experiments.scored_run import ScoredRun, scored_run


def write_results(predictions: Sequence[Path], out: Path) -> list[Path]:
    """The files that were written, the Markdown first. A plot with nothing to show is left out."""
    runs = _runs(predictions)
    lines = [line for run in runs for line in lines_of(run)]
    out.mkdir(parents=True, exist_ok=True)
    written = [out / "results.md", out / "results.csv"]
    written[0].write_text(as_markdown(runs, lines), encoding="utf-8")
    # Excel needs the byte-order mark to read UTF-8.
    written[1].write_text(as_csv(lines), encoding="utf-8-sig", newline="")
    for name, curves, draw in (
        ("by-duration.png", plots.by_duration(runs), plots.duration_figure),
        ("by-position.png", plots.by_position(runs), plots.position_figure),
    ):
        (out / name).unlink(missing_ok=True)
        if curves:
            draw(curves).savefig(out / name, dpi=120)
            written.append(out / name)
    return written


def _runs(predictions: Sequence[Path]) -> list[ScoredRun]:
    """Runs that differ only in their languages become one."""
    runs: dict[tuple[object, ...], ScoredRun] = {}
    seen: dict[tuple[object, ...], Path] = {}
    # A pattern such as runs/*.json names the records too.
    for file in dict.fromkeys(p for p in predictions if not p.name.endswith(SUFFIX)):
        run = scored_run(file)
        place = (run.label, run.release, run.record.task, run.record.splits)
        for language in run.record.languages or (None,):
            if (other := seen.setdefault((*place, language), file)) != file:
                raise UsageError(
                    f"{other} and {file} are both {run.label} on {run.record.task} of a release "
                    f"named {run.release}. Name one of them."
                )
        runs[place] = _together(runs[place], run) if place in runs else run
    if not runs:
        raise UsageError(f"Name the predictions, and not their {SUFFIX} files.")
    return list(runs.values())


def _together(one: ScoredRun, other: ScoredRun) -> ScoredRun:
    notes = tuple(dict.fromkeys((*one.record.notes, *other.record.notes)))
    return replace(one, record=one.record.replace(notes=notes), cases=[*one.cases, *other.cases])
