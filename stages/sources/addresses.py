"""Names a URL without the token that a private feed hides in it."""

import re
from urllib.parse import unquote, urlsplit

from earmark.hashing import digest
from earmark.redaction import MASK

_WORD = r"(?:[A-Z]?[^\W\dA-Z_]{1,14}){1,2}|[A-Z]{1,6}"
# A word, a number or date, "ep12", "m4a" or "S01E02".
_PLAIN = re.compile(rf"{_WORD}|[A-Za-z]{{0,7}}\d{{0,8}}[a-z]?|(?i:s\d+e\d+)")
_LONGEST_PLAIN = 15
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}")
_BEFORE_A_TOKEN = re.compile(r"(?i)(private|token|key|auth|secret)s?")


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in {"http", "https"} and bool(parts.hostname)


def shown(url: str, identity: object = None) -> str:
    """The URL itself if it is plain. Otherwise it loses its login, its query and whatever in its
    path might be a token, and gains a digest of `identity` or itself, so that it stays unique.
    """
    url = url.partition("#")[0]
    parts = urlsplit(url)
    steps = parts.path.split("/")
    path = "/".join(
        step if _is_plain(step) and not _BEFORE_A_TOKEN.fullmatch(before) else MASK
        for before, step in zip(["", *steps], steps, strict=False)
    )
    host = parts.netloc.rpartition("@")[2]
    plain = f"{parts.scheme}://{host}{path}"
    if (host, path, "") == (parts.netloc, parts.path, parts.query):
        return plain
    return f"{plain}#{digest(identity or url)[:12]}"


def public(url: str | None) -> str | None:
    """The URL, if a release may show it."""
    return name if url and is_web_url(url) and "#" not in (name := shown(url)) else None


def title_of(url: str) -> str:
    parts = urlsplit(shown(url))
    name = unquote(parts.path.rstrip("/").rpartition("/")[2]).rsplit(".", 1)[0].strip()
    return name if name not in {"", MASK} else parts.netloc


def _is_plain(step: str) -> bool:
    pieces = re.split(r"[\W_]+", unquote(step))
    return not _UUID.search(step) and all(
        len(piece) <= _LONGEST_PLAIN and _PLAIN.fullmatch(piece) for piece in pieces
    )
