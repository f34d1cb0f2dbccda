"""The valence and arousal model's files: a folder, or a zip file that is downloaded once."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock

from earmark.errors import Unavailable
from earmark.hashing import digest
from earmark.settings.emotion import AUDEERING_URL
from earmark.stages.compute import cache_folder
from earmark.stages.context import Context
from earmark.stages.hub import Model, pin

GRAPH_FILE = "model.onnx"
LICENCE_NOTICE = (
    "audeering's valence and arousal model is licensed CC BY-NC-SA 4.0: non-commercial use only."
)

_LARGEST_GB = 4
_TIMEOUT_S = 60


def emotion_model(context: Context) -> Model:
    """Known by its files' digest, so that it is the same model from a URL and from a folder."""
    return context.once(_find)


def unavailable(cause: str) -> Unavailable:
    return Unavailable(
        f"Cannot use the valence and arousal model: {cause}. To get it, download {AUDEERING_URL} "
        f"on any machine, unzip it, and set emotion.model to that folder. {LICENCE_NOTICE}"
    )


def _find(context: Context) -> Model:
    name = context.settings.emotion.model
    is_url = name.lower().startswith(("http://", "https://"))
    try:
        folder = _cached(context, name) if is_url else _named(context, name)
    except (OSError, ValueError) as error:
        raise unavailable(f"{name} cannot be fetched or stored ({error})") from None
    return pin(context, str(folder.resolve()), "emotion.model")


def _named(context: Context, name: str) -> Path:
    for folder in (Path(context.workspace.location, name), Path(name).expanduser()):
        if (folder / GRAPH_FILE).is_file():
            return folder
    raise unavailable(f"emotion.model is {name}, which is no folder with {GRAPH_FILE} in it")


def _cached(context: Context, url: str) -> Path:
    home = cache_folder() / "emotion" / digest(url)[:16]
    folder = home / (PurePosixPath(urlsplit(url).path).stem.strip(".") or "model")
    unfinished = home / ".unfinished"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / ".lock"):
        if not (folder / GRAPH_FILE).is_file():
            for left_over in (unfinished, folder):
                shutil.rmtree(left_over, ignore_errors=True)
            unfinished.mkdir()
            try:
                _download(context, url, unfinished / "archive")
                _unzip(url, unfinished / "archive", unfinished / "files").rename(folder)
            finally:
                shutil.rmtree(unfinished)
    return folder


def _download(context: Context, url: str, target: Path) -> None:
    import httpx2
    from tqdm import tqdm

    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_S) as response:
            if not response.is_success:
                raise unavailable(f"{url} answered {response.status_code}")
            size = int(response.headers.get("content-length", 0)) or None
            bar = tqdm(desc="Emotion model", total=size, unit="B", unit_scale=True, disable=None)
            with bar, target.open("wb") as file:
                for chunk in response.iter_bytes():
                    context.check_cancelled()
                    bar.update(file.write(chunk))
                    _check_size(url, max(size or 0, file.tell()))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise unavailable(f"the download of {url} failed ({error})") from None


def _unzip(url: str, archive: Path, target: Path) -> Path:
    """The folder that holds the graph, at whatever depth it was packed."""
    try:
        with zipfile.ZipFile(archive) as packed:
            _check_size(url, sum(member.file_size for member in packed.infolist()))
            # It makes no links, and keeps "../" and absolute names inside the target.
            packed.extractall(target)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise unavailable(f"{url} gave no readable zip file ({error})") from None
    graphs = list(target.rglob(GRAPH_FILE))
    if len(graphs) != 1:
        raise unavailable(f"{url} holds {len(graphs)} files named {GRAPH_FILE}, and not one")
    return graphs[0].parent


def _check_size(url: str, size: int) -> None:
    if size > _LARGEST_GB * 10**9:
        raise unavailable(f"{url} holds more than {_LARGEST_GB} GB")
