"""A series of releases in one folder, each named by its date and compared with the one before."""

import re
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

from filelock import FileLock

from earmark.errors import EarmarkError
from earmark.hashing import digest
from earmark.stages.compute import cache_folder
from earmark.stages.context import Context
from earmark.stages.release.changes import Changes
from earmark.stages.release.diff import changes_markdown, diff_releases
from earmark.stages.release.folder import ReleaseFolder
from earmark.stages.release.manifest import MANIFEST_FILE
from earmark.stages.release.package import package
from earmark.stages.release.reader import Release

_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:\.(\d+))?")


def series_folder(context: Context) -> Path:
    folder = Path(context.settings.rebuild.folder).expanduser()
    if not (folder.is_absolute() or context.workspace.files.is_local):
        raise EarmarkError("The workspace is remote. Set rebuild.folder to an absolute local path.")
    return Path(context.workspace.location, folder)


def latest_release(context: Context) -> Path | None:
    """The newest whole release of the series."""
    return next(iter(_newest_first(series_folder(context))), None)


def package_dated(context: Context, day: date, all_rechecked: bool = True) -> tuple[Path, Changes]:
    """Writes 2026-12-01, or 2026-12-01.2 if that exists, and so on."""
    series = series_folder(context)
    found: list[Changes] = []

    def add_changes(folder: ReleaseFolder) -> None:
        changes, since = _compared(Release(folder.root), _newest_first(series))
        found.append(changes)
        if not all_rechecked:
            since += " Some sources gave no answer, and were kept without a new licence check."
        folder.write("changes.json", changes.model_dump_json(indent=2) + "\n")
        folder.write("CHANGES.md", f"{changes_markdown(changes)}\n{since}\n")

    with FileLock(cache_folder() / f"series-{digest(str(series.resolve()))[:16]}.lock"):
        # One that a killed run began on an earlier day would stay for good.
        for left in series.glob(".????-??-??*.unfinished"):
            shutil.rmtree(left, ignore_errors=True)
        number = 1 + max((n for name, n in _dated(series) if name == day.isoformat()), default=0)
        out = series / (day.isoformat() if number == 1 else f"{day}.{number}")
        package(context, out, unreviewed=context.settings.rebuild.unreviewed, add_files=add_changes)
    return out, found[0]


def _compared(new: Release, earlier: list[Path]) -> tuple[Changes, str]:
    """With the newest release that can be read: a damaged one must not stop its replacement."""
    unread = ""
    for folder in earlier:
        with suppress(EarmarkError):
            return diff_releases(Release(folder), new), f"Since the release {folder.name}.{unread}"
        unread += f" The release {folder.name} could not be read."
    since = f"All items count as added.{unread}" if unread else "The first release."
    return diff_releases(_emptied(new), new), since


def _newest_first(series: Path) -> list[Path]:
    dated = sorted(_dated(series).items(), reverse=True)
    return [path for _, path in dated if (path / MANIFEST_FILE).is_file()]


def _dated(series: Path) -> dict[tuple[str, int], Path]:
    matches = ((_NAME.fullmatch(path.name), path) for path in series.glob("*"))
    return {(match[1], int(match[2] or 1)): path for match, path in matches if match}


def _emptied(release: Release) -> Release:
    """What a first release is compared with, so that all its items count as added."""
    empty = Release(release.folder)
    empty.manifest = empty.manifest.replace(tasks={}, recordings=(), withdrawn={})
    return empty
