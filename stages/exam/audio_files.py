"""Finds the file that a question's audio path means."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from earmark.errors import UsageError


class AudioFiles:
    """With a root, nothing outside it is read: a question file may be a stranger's."""

    def __init__(self, paths: Iterable[str], folder: Path, root: Path | None) -> None:
        if root and not root.expanduser().is_dir():
            raise UsageError(f"--audio-root names {root}, which is not a folder.")
        self.root = (root or folder).expanduser().resolve()
        self._confined = root is not None
        self._owners: dict[str, set[str]] = defaultdict(set)
        for path in paths:
            for ending in _endings(path):
                self._owners[ending].add(_plain(path))

    def find(self, path: str) -> Path | None:
        """The root may also be one of the path's own folders, if that confuses no two paths."""
        endings = [e for e in _endings(path) if len(self._owners[e]) == 1] if self._confined else []
        for name in (_plain(path), *endings):
            for form in dict.fromkeys((name, unicodedata.normalize("NFD", name))):
                file = Path(os.path.normpath(self.root / form))
                # Unlike Path's, it takes a name that is too long for one that is absent.
                if os.path.isfile(file) and (file.is_relative_to(self.root) or not self._confined):  # noqa: PTH113
                    return file
        return None


def _plain(path: str) -> str:
    return str(PurePosixPath(path.replace("\\", "/")))


def _endings(path: str) -> list[str]:
    """The longest first: a/b/c.wav, b/c.wav, c.wav."""
    parts = PurePosixPath(_plain(path)).parts
    return [str(PurePosixPath(*parts[start:])) for start in range(len(parts))]
