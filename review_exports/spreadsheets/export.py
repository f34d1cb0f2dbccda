"""Writes a table, and beside it one audio file for each row."""

import csv
from pathlib import Path

import numpy as np

from earmark.recording import SAMPLES_PER_MS
from earmark.review_exports.batch import Batch
from earmark.review_exports.excerpt_audio import encode
from earmark.review_exports.spreadsheets.rows import COLUMNS, HOW_TO, PAUSE_MS, listen_file, row_of
from earmark.stages.audio.samples import open_samples
from earmark.storage.workspace import Workspace

GUARD = "'"
"""Before text that a spreadsheet would run as a formula."""
FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(workspace: Workspace, batch: Batch, out: Path) -> None:
    _write_audio(workspace, batch, out)
    (out / "review-how-to.txt").write_text("\n".join([*HOW_TO, ""]), encoding="utf-8")
    # Excel needs the byte-order mark to read UTF-8.
    with (out / "review.csv").open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        writer.writerows(map(_guarded, row_of(card, batch)) for card in batch.cards)


def _guarded(text: str) -> str:
    return GUARD + text if text.lstrip().startswith(FORMULA_STARTS) else text


def write_xlsx(workspace: Workspace, batch: Batch, out: Path) -> None:
    from earmark.review_exports.spreadsheets.workbook import save_workbook

    _write_audio(workspace, batch, out)
    save_workbook([row_of(card, batch) for card in batch.cards], out / "review.xlsx")


def _write_audio(workspace: Workspace, batch: Batch, out: Path) -> None:
    """One click plays all of a row's excerpts."""
    pause = np.zeros(PAUSE_MS * SAMPLES_PER_MS, np.float32)
    for card in batch.cards:
        if name := listen_file(card):
            with open_samples(workspace, card.item.audio) as reader:
                parts = [part for e in card.excerpts for part in (reader.read(e.span), pause)]
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).write_bytes(encode(np.concatenate(parts[:-1])))
