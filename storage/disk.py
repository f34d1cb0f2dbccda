"""A workspace in a folder: the adapter that `Files` uses, with the same methods as `ObjectStore`.

fsspec has one too, but importing it takes a fifth of the time that `status` has.
"""

from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, cast


class Disk:
    def exists(self, path: str) -> bool:
        return Path(path).exists()

    def ls(self, path: str, detail: bool) -> list[str]:
        try:
            return [entry.name for entry in Path(path).iterdir()]
        except NotADirectoryError:
            return []

    def size(self, path: str) -> int:
        return Path(path).stat().st_size

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(Path(path).stat().st_mtime, UTC)

    def cat_file(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def rm_file(self, path: str) -> None:
        Path(path).unlink()

    def open(self, path: str, mode: str) -> BinaryIO:
        return cast(BinaryIO, Path(path).open(mode))
