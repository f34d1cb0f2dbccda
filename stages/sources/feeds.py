"""The adapter of feedparser: a podcast's RSS or Atom feed to its episodes."""

import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urljoin

import feedparser
from feedparser.encodings import convert_to_utf8

from earmark.errors import SetAside
from earmark.stages.sources.addresses import public
from earmark.stages.sources.stated_licence import licence_in_notice

# feedparser drops the text of an unknown tag that has attributes, so the text gets its own tag.
_PODCAST_LICENCE = re.compile(rb"<podcast:license\s[^<>]*>([^<]*)</podcast:license>")
_WITH_ITS_TEXT = rb"\g<0><podcast:license_name>\1</podcast:license_name>"
# Not text/html, which feedparser makes up for a link without a type.
_NOT_MEDIA = re.compile(r"image/|text/(plain|vtt)|application/pdf")
_CLOCK = re.compile(r"(\d{1,9}:){0,2}\d{1,9}(\.\d{1,9})?")


@dataclass(frozen=True)
class Episode:
    guid: str
    url: str
    """Of its audio."""
    show: str
    title: str
    author: str
    page: str | None
    """A URL that is safe to publish."""
    licences: tuple[str, ...]
    """What the episode states, or else its feed, word for word."""
    seconds: float | None
    size: int | None


def read_feed(data: bytes, url: str) -> list[Episode]:
    """Newest first. Raises `SetAside` if it is no feed, or one without audio."""
    try:
        # Left to itself, feedparser tries UTF-8 before it heeds a byte order mark.
        charset = {BOM_UTF16_LE: "utf-16le", BOM_UTF16_BE: "utf-16be"}.get(data[:2], "")
        data = convert_to_utf8({"content-type": f"application/xml; charset={charset}"}, data, {})
        if b"<!ENTITY" in data:
            raise SetAside("It declares XML entities, which a feed has no need of.")
        # Given bytes, feedparser would first try them as a file's name.
        parsed = feedparser.parse(
            io.BytesIO(_PODCAST_LICENCE.sub(_WITH_ITS_TEXT, data)),
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except (ValueError, OverflowError, AssertionError):
        raise SetAside("It is markup that cannot be read as a feed.") from None
    if not parsed.get("version"):
        raise SetAside("It is a web page, not audio or a feed. Name the audio's or the feed's URL.")
    entries = sorted(parsed.entries, key=lambda e: e.get("published_parsed") or (), reverse=True)
    episodes: dict[str, Episode] = {}
    for entry in entries:
        if episode := _episode(entry, parsed.feed, url):
            # Some feeds give one guid to several episodes.
            twin = episodes.get(episode.guid)
            guid = episode.url if twin and twin.url != episode.url else episode.guid
            episodes.setdefault(guid, replace(episode, guid=guid))
    if not episodes:
        raise SetAside("The feed has no episode with audio.")
    return list(episodes.values())


def _episode(entry: Any, feed: Any, base: str) -> Episode | None:
    files = [(e.get("href"), e.get("type"), e.get("length")) for e in entry.get("enclosures", [])]
    files += [
        (m.get("url"), m.get("type"), m.get("filesize")) for m in entry.get("media_content", [])
    ]
    media = [f for f in files if f[0] and not _NOT_MEDIA.match(f[1] or "")]
    if not media:
        return None
    href, _, size = min(media, key=lambda file: not (file[1] or "").startswith("audio/"))
    url, show = _absolute(href.strip(), base), _line(feed.get("title"))
    return Episode(
        guid=entry.get("id") or url,
        url=url,
        show=show,
        title=_line(entry.get("title")),
        author=_author(entry) or _author(feed),
        # feedparser offers a guid as the link, and a private feed's may be its audio's URL.
        page=public(None if entry.get("guidislink") else entry.get("link"))
        or public(feed.get("link")),
        licences=_licences(entry) or _licences(feed),
        seconds=_seconds(_line(entry.get("itunes_duration"))),
        size=int(size) if re.fullmatch(r"\d{1,15}", size or "") else None,
    )


def _licences(element: Any) -> tuple[str, ...]:
    """Licence tags beat a copyright line, which is often a host's boilerplate."""
    tags = [link.get("href") for link in element.get("links", []) if link.get("rel") == "license"]
    for name in ("podcast_license", "podcast_license_name", "media_license", "dcterms_license"):
        tag = element.get(name)
        tags += map(tag.get, ("url", "href", "content")) if isinstance(tag, dict) else [tag]
    notice = _line(element.get("rights"))
    return tuple(filter(None, map(_line, tags))) or ((notice,) if licence_in_notice(notice) else ())


def _author(element: Any) -> str:
    """The name alone: RSS's author is an e-mail address."""
    return _line(element.get("author_detail", {}).get("name"))


def _absolute(href: str, base: str) -> str:
    try:
        return urljoin(base, href)
    except ValueError:
        return href


def _seconds(clock: str) -> float | None:
    if not _CLOCK.fullmatch(clock):
        return None
    return sum(float(n) * 60.0**place for place, n in enumerate(reversed(clock.split(":")))) or None


def _line(text: object) -> str:
    words = text.split() if isinstance(text, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))
