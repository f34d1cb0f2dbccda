"""YouTube's ids, however they are pasted."""

import re
from urllib.parse import unquote, urlsplit

from earmark.errors import UsageError

_HOST = re.compile(r"((www|m|music)\.)?(youtube(-nocookie)?\.com|youtu\.be)")
_CHANNEL = re.compile(r"(?:^|/)(UC[\w-]{22}|@[^/?\s]+)(?:[/?]|$)")


def watch_page(video_id: str) -> str:
    return f"https://www.youtube.com/watch?v={video_id}"


def is_youtube_page(url: str) -> bool:
    return bool(_HOST.fullmatch(urlsplit(url).hostname or ""))


def channel_in(text: str) -> str:
    """A channel's id or @handle."""
    if match := _CHANNEL.search(unquote(text.strip())):
        return match[1]
    raise UsageError(f"{text!r} is not a channel. Give its @handle, or its id, which starts UC.")


def playlist_in(text: str) -> str:
    if match := re.search(r"(?:^|[?&]list=)([\w-]+)(?:[&#]|$)", text.strip()):
        return match[1]
    raise UsageError(f"{text!r} is not a playlist. Give its id, or a URL with list= in it.")
