"""Tells a listener which event is meant, by one moment inside it, and by neither of its edges."""

from collections.abc import Sequence

from earmark.hashing import seeded
from earmark.span import Span, clock
from earmark.stages.events.candidates import Event
from earmark.transcript import Transcript, Word, join_words

_CLEARANCE_MS = 1_000
_QUOTED_MS = 2_500
_FEWEST_QUOTED_WORDS = 3


def moment_in(event: Event, *seed: object) -> int | None:
    """A whole second, in milliseconds, that would not score if it were copied as the answer."""
    first = -(-(event.plain_in.start_ms + _CLEARANCE_MS) // 1000)
    last = (event.plain_in.end_ms - _CLEARANCE_MS) // 1000
    seconds = [
        second
        for second in range(first, last + 1)
        if abs(second - event.seconds) > 2 and second % 60 != event.seconds
    ]
    # Each second draws its own lot, so that an edge which moves a little keeps the question.
    return min(seconds, key=lambda s: seeded(*seed, s).random()) * 1000 if seconds else None


def pointer(event: Event, moment_ms: int, transcript: Transcript | None) -> str:
    """Such as: at 3:20 (saying “and then we left”)."""
    time = f"at {clock(moment_ms).removesuffix('.0')}"
    if transcript is None:
        return time
    start = Span(start_ms=moment_ms, end_ms=moment_ms)
    near = start.padded(_QUOTED_MS // 2, event.plain_in)
    words = [word for word in transcript.words if near.contains(word.span)]
    if not _quotable(words):
        return time
    quote = join_words((word.text for word in words), transcript.language)
    return f"{time} (saying “{quote.rstrip('.,;:')}”)"


def _quotable(words: Sequence[Word]) -> bool:
    """A figure in the quote could be taken for the answer, or be it."""
    has_figure = any(character.isdigit() for word in words for character in word.text)
    return len(words) >= _FEWEST_QUOTED_WORDS and not has_figure
