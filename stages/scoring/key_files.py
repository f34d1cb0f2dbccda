"""Finds a task's answers in a release, in a download of the official BLAB files, or in one file."""

from collections.abc import Iterator
from pathlib import Path

from earmark.errors import EarmarkError, UsageError
from earmark.exam import TASK as EXAM
from earmark.hashing import digest_file
from earmark.stages.release.manifest import MANIFEST_FILE, read_manifest
from earmark.stages.scoring.blab_key import BLAB_TASKS, read_blab_key
from earmark.stages.scoring.exam_key import read_exam_key
from earmark.stages.scoring.key import Asked

TASKS = (*BLAB_TASKS, EXAM)

_BLAB_FOLDERS = ("blab", "blab_long_audio", ".")


def task_named(name: str) -> str:
    task = name.lower().replace("-", "_")
    if task not in TASKS:
        raise UsageError(f"There is no task {name!r}. Choose from: {', '.join(TASKS)}.")
    return task


def key_files(source: Path, task: str) -> list[Path]:
    if not source.exists():
        raise EarmarkError(f"{source} does not exist. Name a release, or a task's JSON file.")
    if not source.is_dir():
        # Counts and durations look alike, and so would be scored without complaint.
        if source.stem in TASKS and not task.startswith(source.stem):
            raise UsageError(f"{source} holds {source.stem}, not {task}.")
        return [source]
    if files := _in_folder(source, task):
        return files
    if present := [other for other in TASKS if _in_folder(source, other)]:
        raise EarmarkError(f"{source} has no {task}. It has: {', '.join(present)}.")
    raise EarmarkError(f"{source} is not a release, and has no {task}.json.")


def read_key(files: list[Path], task: str) -> list[Asked]:
    key: list[Asked] = []
    for file in files:
        key += read_exam_key(file) if task == EXAM else read_blab_key(file, task)
    if not key:
        raise EarmarkError(f"{files[0]} holds no items, so there is nothing to score.")
    return key


def changed_files(source: Path, files: list[Path]) -> Iterator[Path]:
    """Those that are no longer as the release's manifest has them."""
    if (source / MANIFEST_FILE).is_file():
        try:
            checksums = read_manifest(source).checksums
        except EarmarkError:
            # The rows are all that scoring needs.
            yield source / MANIFEST_FILE
            return
        for file in files:
            if digest_file(file) != checksums.get(file.relative_to(source).as_posix()):
                yield file


def _in_folder(folder: Path, task: str) -> list[Path]:
    if task == EXAM:
        # Not the "._test.json" that a Mac leaves in archives.
        return sorted((folder / EXAM).glob("[!.]*.json"))
    places = (folder / inner / f"{task}.json" for inner in _BLAB_FOLDERS)
    return [file for file in places if file.is_file()][:1]
