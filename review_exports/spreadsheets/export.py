"""Writes a table, and beside it one audio file for each row."""

from pathlib import Path

import numpy as np

from earmark.recording import SAMPLES_PER_MS
from earmark.review_exports.batch import Batch
from earmark.review_exports.excerpt_audio import encode
from earmark.review_exports.spreadsheets.rows import COLUMNS, HOW_TO, PAUSE_MS, listen_file, row_of
from earmark.review_exports.spreadsheets.sheet import Sheet, save_sheet
from earmark.stages.audio.samples import open_samples
from earmark.storage.workspace import Workspace

_TO_FILL = ("verdict", "new_answer", "new_question", "sensitive", "note")


def write_csv(workspace: Workspace, batch: Batch, out: Path) -> None:
    _write_audio(workspace, batch, out)
    save_sheet(_sheet(batch), out / "review.csv")


def write_xlsx(workspace: Workspace, batch: Batch, out: Path) -> None:
    _write_audio(workspace, batch, out)
    save_sheet(_sheet(batch), out / "review.xlsx")


def _sheet(batch: Batch) -> Sheet:
    rows = [dict(zip(COLUMNS, row_of(card, batch), strict=True)) for card in batch.cards]
    return Sheet(COLUMNS, rows, _TO_FILL, HOW_TO)


def _write_audio(workspace: Workspace, batch: Batch, out: Path) -> None:
    """One click plays all of a row's excerpts."""
    pause = np.zeros(PAUSE_MS * SAMPLES_PER_MS, np.float32)
    for card in batch.cards:
        if name := listen_file(card):
            with open_samples(workspace, card.item.audio) as reader:
                parts = [part for e in card.excerpts for part in (reader.read(e.span), pause)]
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).write_bytes(encode(np.concatenate(parts[:-1])))
