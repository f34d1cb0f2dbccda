"""A workspace on S3, or on another store that fsspec knows: the adapter that `Files` uses."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from fsspec.core import url_to_fs

from earmark.errors import UsageError
from earmark.redaction import redact

# S3 takes 10,000 parts, and a smaller file goes in one request.
_PART_BYTES = 16 * 2**20


def file_system(location: str) -> tuple[Any, str]:
    """The file system, and the path in it."""
    scheme, is_url, _ = location.partition("://")
    try:
        # Other machines write there too, so a remembered listing would hide their results.
        found = url_to_fs(location, use_listings_cache=False) if is_url else url_to_fs(location)
    except ImportError as error:
        fix = "Install it with `pip install 'earmark[s3]'`." if scheme == "s3" else str(error)
        raise UsageError(f"A workspace on {scheme}:// needs another package. {fix}") from None
    except ValueError as error:
        raise UsageError(f"{location} cannot be a workspace: {error}.") from None
    if is_url and not found[1]:
        raise UsageError(f"{location} names no bucket. Write {scheme}://BUCKET/FOLDER.")
    return cast(tuple[Any, str], found)


class ObjectStore:
    """Whatever goes wrong is an `OSError`, as on a disk, so that no recording is blamed for it."""

    def __init__(self, fs: Any, location: str) -> None:
        self._fs, self._location = fs, location
        self._copies = threading.local()

    def exists(self, path: str) -> bool:
        # fsspec's own `exists` takes a store that is down for a file that is absent.
        try:
            with self._reaching():
                self._fs.info(path)
        except FileNotFoundError:
            return False
        return True

    def ls(self, path: str, detail: bool) -> Any:
        with self._reaching():
            return self._fs.ls(path, detail=detail)

    def size(self, path: str) -> Any:
        with self._reaching():
            return self._fs.size(path)

    def modified(self, path: str) -> Any:
        with self._reaching():
            return self._fs.modified(path)

    def cat_file(self, path: str) -> bytes:
        with self._reaching():
            return cast(bytes, self._fs.cat_file(path))

    def rm_file(self, path: str) -> None:
        with self._reaching():
            self._fs.rm_file(path)

    def open(self, path: str, mode: str) -> BinaryIO:
        """A local copy, since libsndfile would take a failed request for the end of the audio.

        Each thread keeps its last, because the stages of one recording open it again and again.
        """
        with self._reaching():
            version = (path, self._fs.ukey(path))
            kept: tuple[object, IO[bytes]] | None = getattr(self._copies, "last", None)
            if kept is None or kept[0] != version:
                kept = version, tempfile.NamedTemporaryFile(prefix="earmark-")  # noqa: SIM115
                self._fs.get_file(path, kept[1].name)
                self._copies.last = kept
        return cast(BinaryIO, Path(kept[1].name).open(mode))

    def upload(self, path: str, stream: BinaryIO) -> None:
        """An object appears only once it is whole."""
        try:
            with self._reaching():
                self._upload(path, stream)
        except FileNotFoundError:
            raise OSError(f"The bucket of {self._location} does not exist. Create it") from None

    def _upload(self, path: str, stream: BinaryIO) -> None:
        if len(start := stream.read(_PART_BYTES)) < _PART_BYTES:
            self._fs.pipe_file(path, start)
            return
        # Closing would otherwise publish whatever had been written before an error.
        upload = self._fs.open(path, "wb", block_size=_PART_BYTES, autocommit=False)
        try:
            with upload:
                upload.write(start)
                shutil.copyfileobj(stream, upload)
        except BaseException:
            upload.discard()
            raise
        upload.commit()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except Exception as error:  # noqa: BLE001
            cause = redact(str(error).rstrip(".") or type(error).__name__)
            raise OSError(
                f"{self._location} cannot be used ({cause}). Check its credentials and endpoint"
            ) from None
