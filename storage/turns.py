"""Runs that would undo each other's changes take turns.

The locks are the operating system's, so a run that is killed leaves none behind.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import Enum
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from earmark.errors import EarmarkError
from earmark.hashing import digest
from earmark.storage.files import Files


class Work(Enum):
    """Whoever needs several takes them in this order, so that no two wait for each other."""

    SOURCES = "changing recordings or questions"
    BLAB = "curating BLAB tasks"
    EXAM = "curating the exam"
    REVIEW = "exporting items or importing verdicts"


@contextmanager
def turn(files: Files, *works: Work) -> Iterator[None]:
    """Waits for any other run that does such work, and says so."""
    with ExitStack() as held:
        for work in (work for work in Work if work in works):
            lock = _lock(files, work)
            try:
                held.enter_context(lock.acquire(blocking=False))
            except Timeout:
                print(f"{_busy(files, work)} Waiting for it to end.", file=sys.stderr, flush=True)
                held.enter_context(lock.acquire())
        yield


@contextmanager
def alone(files: Files) -> Iterator[None]:
    """Refuses to wait, since it would hold up all other work meanwhile."""
    with ExitStack() as held:
        for work in Work:
            try:
                held.enter_context(_lock(files, work).acquire(blocking=False))
            except Timeout:
                raise EarmarkError(
                    f"{_busy(files, work)} Nothing was changed. Try again when it has ended."
                ) from None
        yield


def _busy(files: Files, work: Work) -> str:
    return f"Another run is {work.value} in {files.location}."


def _lock(files: Files, work: Work) -> FileLock:
    if files.is_local:
        folder = Path(files.location, "locks")
    else:
        # An object store has no locks, so these hold among one user's runs on one machine.
        folder = user_cache_path("earmark") / "locks" / digest(files.location.rstrip("/"))[:16]
    # A turn may end in another thread than the one that took it.
    return FileLock(folder / f"{work.name.lower()}.lock", thread_local=False)
