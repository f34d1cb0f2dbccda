"""One name for a source, however it is spelled."""

import os
import re
from urllib.parse import unquote

_URL = re.compile(r"(?i)[a-z][a-z0-9+.-]+://")
_YOUTUBE = re.compile(
    r"(?ia)(?:https?://)?(?:[a-z]+\.)?(?:youtu\.be/|youtube(?:-nocookie)?\.com/"
    r"(?:(?:embed|shorts|live|v|e|watch)/|(?:watch/?)?\?(?:[^#]*&)?v=))"
    r"(?!videoseries)([\w-]{11})(?![\w-])"
)
# What stands for the hidden parts of a private URL. Any other fragment is a place in the page.
_DIGEST = re.compile(r"#[0-9a-f]{12}$")
_TRACKING = re.compile(r"(?i)(utm_\w+|fbclid|gclid)=")


def is_url(text: str) -> bool:
    return bool(_URL.match(text) or youtube_id(text))


def with_scheme(url: str) -> str:
    """Browsers hide it, and people copy what they see."""
    return url if _URL.match(url) else f"https://{url}"


def youtube_id(text: str) -> str | None:
    match = _YOUTUBE.match(text.strip())
    return match[1] if match else None


def source_key(source: str) -> str:
    """Equal for two spellings of one video, URL or path."""
    if video := youtube_id(source):
        return f"youtube:{video}"
    if not _URL.match(source):
        return os.path.realpath(os.path.expanduser(source))  # noqa: PTH111
    address, _, query = source.strip().partition("#")[0].partition("://")[2].partition("?")
    host, _, path = address.partition("/")
    host = host.rpartition("@")[2].lower().removeprefix("www.")
    kept = sorted(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    hidden = "".join(_DIGEST.findall(source))
    return f"url:{host}/{unquote(path).rstrip('/')}?{'&'.join(kept)}{hidden}"
