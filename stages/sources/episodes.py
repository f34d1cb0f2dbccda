"""Adds a feed's episodes."""

from collections.abc import Iterator, Sequence

from earmark.errors import RecordingFailed, SetAside, UsageError
from earmark.hashing import digest
from earmark.recording import Credit, Refusal, Withdrawal
from earmark.stages.sources.addresses import is_web_url, shown, title_of
from earmark.stages.sources.downloads import Downloads, check_stated_length, evidence, scratch_file
from earmark.stages.sources.feeds import Episode
from earmark.stages.sources.intake import Candidate, Taken
from earmark.stages.sources.stated_licence import allowed_among
from earmark.stages.sources.web import fetch
from earmark.storage.crawl import Origin


def add_episodes(
    downloads: Downloads,
    feed: str,
    episodes: Sequence[Episode],
    licence: str | None,
    credit: str | None,
) -> Iterator[Taken | Refusal]:
    """`licence` is the user's, in SPDX form, for episodes that state none."""
    # An episode keeps its name when its audio moves to another URL.
    names = {o.guid: o.source for o in downloads.origins.values() if o.feed == feed}
    if not licence and not any(episode.licences for episode in episodes):
        raise UsageError(
            f"The feed {shown(feed)} states no licence that is clearly its episodes'. "
            "Name it with --license."
        )
    for episode in episodes:
        source = names.get(episode.guid) or _source(feed, episode)
        try:
            yield _add(downloads, feed, episode, source, licence, credit)
        except (SetAside, RecordingFailed) as reason:
            yield downloads.refuse(source, reason)


def _source(feed: str, episode: Episode) -> str:
    if not is_web_url(episode.url):
        return f"{shown(feed).partition('#')[0]}#{digest(feed, episode.guid)[:12]}"
    # A private feed's tokens change, and its guids do not.
    return shown(episode.url, identity=(episode.show, episode.guid))


def _add(
    downloads: Downloads,
    feed: str,
    episode: Episode,
    source: str,
    licence: str | None,
    credit_line: str | None,
) -> Taken | Refusal:
    if not is_web_url(episode.url):
        raise SetAside("Its audio's address is not an http or https URL.")
    if episode.licences:
        allowed = downloads.context.settings.sources.allowed_licenses
        try:
            licence = allowed_among(episode.licences, allowed)
        except SetAside as reason:
            downloads.withdraw(source, Withdrawal(cause="licence_changed", reason=str(reason)))
            raise
        proof = evidence("feed", "; ".join(episode.licences))
    elif licence:
        proof = evidence("user", licence)
    else:
        raise SetAside("Neither it nor its feed states a licence. Name one with --license.")
    known = downloads.origins.get(source)
    by = ", ".join(dict.fromkeys(filter(None, [episode.author, episode.show])))
    credit = Credit(
        title=episode.title or title_of(episode.url),
        licence=licence,
        line=credit_line or (None if downloads.recording_of(source) else by or None),
        url=episode.page,
    )
    origin = Origin(
        source=source,
        url=episode.url,
        evidence=proof,
        feed=feed,
        guid=episode.guid,
        stated_seconds=episode.seconds,
        stated_bytes=episode.size,
    )
    if result := downloads.reuse(source, credit):
        if known and isinstance(result, Taken):
            downloads.note(known.replace(url=episode.url, feed=feed, evidence=proof))
        return result
    if known and known.stated_bytes == episode.size and (why := downloads.lasting_refusal(source)):
        return Refusal(source=source, reason=why)
    check_stated_length(episode.seconds)
    with scratch_file() as file:
        fetched = fetch(downloads.context, episode.url, file)
        if fetched.is_markup:
            raise RecordingFailed("The server sent a web page in place of its audio.")
        # Feeds get lengths wrong, so a file of just the stated size is whole whatever it lasts.
        stated_ms = 0 if fetched.size == episode.size else round((episode.seconds or 0) * 1000)
        return downloads.take(origin, Candidate(file, source, credit, stated_ms=stated_ms))
