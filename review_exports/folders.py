"""The folders that exports are written to. Nothing in one is ever overwritten."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.review_exports.sharing import folder_name
from earmark.settings.review import ExportFormat
from earmark.value import Value

_ENTRY_FILES = {"page": "index.html", "xlsx": "review.xlsx", "csv": "review.csv"}


class Sent(Value):
    id: str
    reviewer: str | None
    path: Path
    """What the reviewer opens."""
    items: int
    listening_minutes: float
    recording_minutes: float | None = None
    """The length of the recordings that its items are about. An exam's clips are heard whole."""
    doubtful: int = 0
    """Translations that failed their checks, and images that CLIP doubts."""

    def __str__(self) -> str:
        effort = f"{self.listening_minutes:,.1f} minutes to hear"
        if whole := self.recording_minutes:
            effort += f", {self.listening_minutes / whole:.0%} of the recordings' {whole:,.1f}"
        doubtful = f", the first {self.doubtful:,} flagged" if self.doubtful else ""
        return f"{self.path} (items: {self.items:,}{doubtful}; {effort})"


def entry_file(folder: Path, form: ExportFormat) -> Path:
    return folder / _ENTRY_FILES.get(form, "")


def free_folders(
    reviewers: Sequence[str | None], form: ExportFormat, out: Path, split: bool, within: str = ""
) -> list[Path]:
    """With `split`, each reviewer gets a folder inside `out`."""
    out = out.expanduser().resolve()
    folders = [out / (folder_name(name or "") if split else "") / within for name in reviewers]
    for folder in folders:
        if form in ("xlsx", "csv"):
            taken = folder.is_file() or entry_file(folder, form).exists()
        else:
            taken = folder.is_file() or (folder.exists() and any(folder.iterdir()))
        if taken:
            raise EarmarkError(
                f"{folder} is in use, and may hold a reviewer's work. Name a new or empty folder."
            )
    return folders


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Where to write. A new folder appears only once it is whole, however the process ends."""
    with (_in_place if folder.exists() else _beside)(folder) as place:
        yield place


def clear_unfinished(parent: Path, names: str) -> None:
    """What killed exports have left, of folders whose names match that pattern."""
    for left in parent.glob(f".{names}.unfinished"):
        shutil.rmtree(left, ignore_errors=True)


@contextmanager
def _beside(folder: Path) -> Iterator[Path]:
    unfinished = folder.with_name(f".{folder.name}.unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    # Under its own name, which Label Studio's addresses hold.
    (place := unfinished / folder.name).mkdir(parents=True)
    try:
        yield place
        place.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


@contextmanager
def _in_place(folder: Path) -> Iterator[Path]:
    """A folder that was empty is left empty if writing fails."""
    is_ours = not any(folder.iterdir())
    try:
        yield folder
    except BaseException:
        for part in folder.iterdir() if is_ours else ():
            shutil.rmtree(part) if part.is_dir() else part.unlink()
        raise
