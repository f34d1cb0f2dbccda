"""YouTube's ids, however they are pasted."""

import re
from urllib.parse import parse_qs, unquote, urlsplit

from earmark.errors import UsageError

_HOST = re.compile(r"((www|m|music)\.)?(youtube(-nocookie)?\.com|youtu\.be)")
_VIDEO_PATH = re.compile(r"/(?:(?:shorts|live|embed|v)/)?([\w-]{11})/?", re.ASCII)
_CHANNEL = re.compile(r"(?:^|/)(UC[\w-]{22}|@[^/?\s]+)(?:[/?]|$)")


def watch_page(video_id: str) -> str:
    return f"https://www.youtube.com/watch?v={video_id}"


def is_youtube_page(url: str) -> bool:
    return bool(_HOST.fullmatch(urlsplit(url).hostname or ""))


def video_id_in(url: str) -> str | None:
    if not is_youtube_page(url):
        return None
    parts = urlsplit(url)
    named = parse_qs(parts.query).get("v")
    path = f"/{named[0]}" if named else parts.path
    # youtube.com/SomeChannel and /embed/videoseries have eleven letters too.
    if not named and parts.hostname != "youtu.be" and path.strip("/").count("/") != 1:
        return None
    match = _VIDEO_PATH.fullmatch(path)
    return match[1] if match and match[1] != "videoseries" else None


def channel_in(text: str) -> str:
    """A channel's id or @handle."""
    if match := _CHANNEL.search(unquote(text.strip())):
        return match[1]
    raise UsageError(f"{text!r} is not a channel. Give its @handle, or its id, which starts UC.")


def playlist_in(text: str) -> str:
    if match := re.search(r"(?:^|[?&]list=)([\w-]+)(?:[&#]|$)", text.strip()):
        return match[1]
    raise UsageError(f"{text!r} is not a playlist. Give its id, or a URL with list= in it.")
