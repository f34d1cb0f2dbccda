"""Builds a release beside its destination, and moves it there only once it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from earmark.errors import EarmarkError
from earmark.hashing import digest, digest_file
from earmark.stages.compute import cache_folder
from earmark.stages.release.manifest import MANIFEST_FILE, read_manifest


class ReleaseFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._checksums: dict[str, str] = {}

    def create(self, path: str) -> BinaryIO:
        self._checksums.pop(path, None)
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return (self.root / path).open("wb")

    def write(self, path: str, text: str) -> None:
        with self.create(path) as file:
            file.write(text.encode())

    def checksums(self) -> dict[str, str]:
        """Of every file but the manifest."""
        for path in _paths(self.root) - {MANIFEST_FILE, *self._checksums}:
            self._checksums[path] = digest_file(self.root / path)
        return dict(sorted(self._checksums.items()))


@contextmanager
def building(out: Path, replace: bool = False) -> Iterator[ReleaseFolder]:
    """An existing release is kept if it is the same, and otherwise replaced only on request."""
    out = out.expanduser().resolve()
    if _is_occupied(out):
        _check_only_a_release(out)
    unfinished, old = (out.with_name(f".{out.name}.{state}") for state in ("unfinished", "old"))
    with FileLock(cache_folder() / f"release-{digest(str(out))[:16]}.lock"):
        try:
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            yield ReleaseFolder(unfinished)
            if _is_occupied(out):
                if not replace and _manifest_bytes(out) != _manifest_bytes(unfinished):
                    raise EarmarkError(
                        f"{out} holds a different release. Name another folder, or use --replace."
                    )
                shutil.rmtree(old, ignore_errors=True)
                out.rename(old)
            unfinished.replace(out)
            shutil.rmtree(old, ignore_errors=True)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


def _is_occupied(out: Path) -> bool:
    return out.exists() and (not out.is_dir() or any(out.iterdir()))


def _check_only_a_release(out: Path) -> None:
    """Whatever else a user keeps there would be lost with the folder."""
    if not (out / MANIFEST_FILE).is_file():
        raise EarmarkError(f"{out} exists, and is not a release. Name a new or empty folder.")
    if stray := min(_paths(out) - {MANIFEST_FILE, *read_manifest(out).checksums}, default=None):
        raise EarmarkError(
            f"{out} holds {stray}, which is no part of a release. Name another folder."
        )


def _paths(root: Path) -> set[str]:
    return {file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file()}


def _manifest_bytes(release: Path) -> bytes:
    return (release / MANIFEST_FILE).read_bytes()
