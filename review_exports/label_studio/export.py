"""Writes a folder for Label Studio: a config and tasks for each project, and the clips."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np
from pydantic_core import to_json

from earmark.hashing import digest
from earmark.recording import SAMPLES_PER_MS
from earmark.review_exports.batch import Batch, Card
from earmark.review_exports.label_studio.config import labelling_config
from earmark.review_exports.label_studio.origin import Origin
from earmark.review_exports.label_studio.tasks import region_labels, task_of
from earmark.review_exports.span_names import span_labels
from earmark.stages.audio.samples import open_samples
from earmark.stages.audio.writing import new_flac
from earmark.stages.context import Context
from earmark.storage.workspace import Workspace


def write_label_studio(
    workspace: Workspace, batch: Batch, out: Path, destination: Path | None = None
) -> None:
    """`destination` is where `out` will be moved, under the same name."""
    out, context = out.resolve(), Context(workspace)
    home = destination or out
    projects: dict[str, list[tuple[Card, Origin]]] = defaultdict(list)
    for card in batch.cards:
        projects[card.item.task].append((card, Origin.of(batch, card, span_labels(context, card))))
    (out / "audio").mkdir()
    for task, cards in projects.items():
        _write_project(workspace, cards, out / task)
    steps = Path(__file__).with_name("steps.txt").read_text(encoding="utf-8")
    steps = steps.format(
        root=shlex.quote(str(home.parent)),
        audio=home / "audio",
        projects=", ".join(sorted(projects)),
    )
    (out / "README.txt").write_text(steps, encoding="utf-8")


def _write_project(
    workspace: Workspace, cards: Sequence[tuple[Card, Origin]], folder: Path
) -> None:
    labels = list(dict.fromkeys(label for _, origin in cards for label in region_labels(origin)))
    has_audio = bool(labels) or any(card.excerpts for card, _ in cards)
    tasks = [
        task_of(card, origin, _write_clip(workspace, origin, folder.parent) if has_audio else None)
        for card, origin in cards
    ]
    folder.mkdir()
    config = labelling_config(cards[0][1].form, labels, has_audio)
    (folder / "config.xml").write_text(config, encoding="utf-8")
    (folder / "tasks.json").write_bytes(to_json(tasks))


def _write_clip(workspace: Workspace, origin: Origin, out: Path) -> str:
    """Returns its URL, for a server whose document root is the folder above `out`.

    FLAC has no encoder delay, so Label Studio's waveform and player agree on every time.
    """
    audio, clip = origin.item.audio, origin.clip
    name = f"audio/{audio.id}-{digest(clip)[:12]}.flac"
    gap = np.zeros(clip.gap_ms * SAMPLES_PER_MS, np.float32)
    with (
        open_samples(workspace, audio) as reader,
        new_flac(out / name) as flac,
    ):
        for piece in clip.pieces:
            flac.write(np.concatenate([reader.read(piece), gap]))
        if not clip.pieces:
            flac.write(gap)
    return f"/data/local-files/?d={quote(f'{out.name}/{name}')}"
