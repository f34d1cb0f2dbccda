"""Which events have a length that is sure enough to be a label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from earmark.diarization import Diarization
from earmark.item import Mark
from earmark.span import Span, merged
from earmark.stages.speakers.voices import voices_of

SPEAKER, AD = "speaker", "ad"

_SHORTEST_MS = 3_000
_PAUSE_MS = 1_500
# Diarizers miss the most where people talk at once.
_LEAST_SOLO_SHARE = 0.85
# The authors' scorer allows this much, so a smaller doubt changes no score.
_TOLERANCE_MS = 2_000


@dataclass(frozen=True)
class Event:
    kind: str
    """`SPEAKER`, `AD` or a sound's name."""
    number: int
    """Among all of its kind in the recording, from 1."""
    marks: tuple[Mark, ...]
    """Their lengths add up to its own."""
    plain_in: Span
    """Where it cannot be taken for anything else."""
    confidence: float | None
    doubts: tuple[Mark, ...] = ()

    @property
    def duration_ms(self) -> int:
        return sum(mark.span.duration_ms for mark in self.marks)

    @property
    def seconds(self) -> int:
        return (self.duration_ms + 500) // 1000


def talking_times(diarization: Diarization) -> Iterator[Event]:
    """None in a monologue, where it would be the recording's length over again."""
    voices = voices_of(diarization)
    if sum(voice.sure for voice in voices) < 2:
        return
    for number, voice in enumerate(voices, 1):
        # Speech that may be this person's, and is not counted, or is counted and may not be.
        unsure = [
            span for other in voices if other.resembles == voice.speaker for span in other.turns
        ] + [span for span in diarization.strangers if any(map(span.overlap_ms, voice.turns))]
        solo_share = _total_ms(voice.solo) / _total_ms(voice.turns)
        if voice.sure and solo_share >= _LEAST_SOLO_SHARE and _total_ms(unsure) <= _TOLERANCE_MS:
            spans = _with_pauses(voice.speaker, diarization)
            marks = tuple(Mark(span=span, text="", label=voice.speaker) for span in spans)
            yield Event(SPEAKER, number, marks, voice.sample, round(solo_share, 3))


def ad_breaks(
    ads: Sequence[Mark], near_misses: Sequence[Mark], least_confidence: float
) -> Iterator[Event]:
    for number, ad in enumerate(ads, 1):
        # A near miss right beside it leaves its edge in doubt, and another ad is the same break.
        others = (*near_misses, *(other for other in ads if other is not ad))
        beside = tuple(other for other in others if _gap_ms(other.span, ad.span) <= _TOLERANCE_MS)
        doubt_ms = sum((other.confidence or 0) * other.span.duration_ms for other in beside)
        sure = (ad.confidence or 0) >= least_confidence and not ad.estimated
        if sure and doubt_ms <= _TOLERANCE_MS:
            yield Event(AD, number, (ad.replace(label=AD),), ad.span, ad.confidence, beside)


def sound_events(sounds: Sequence[Mark]) -> Iterator[Event]:
    for at, sound in enumerate(sounds):
        number = sum(earlier.label == sound.label for earlier in sounds[: at + 1])
        yield Event(str(sound.label), number, (sound,), sound.span, sound.confidence)


def in_order_of_asking(sources: Sequence[Sequence[Event]], whole: Span) -> list[Event]:
    """The surest of each source in turn, so that a few questions are of several kinds."""
    longest_ms = whole.duration_ms - _TOLERANCE_MS
    ranked = [
        sorted(
            (event for event in events if _SHORTEST_MS <= event.duration_ms < longest_ms),
            key=lambda event: -round(event.confidence or 0, 1),
        )
        for events in sources
    ]
    return [event for round_ in zip_longest(*ranked) for event in round_ if event]


def _with_pauses(speaker: str, diarization: Diarization) -> list[Span]:
    """A short pause is part of a turn, unless someone else takes the floor in it."""
    spans: list[Span] = []
    floor_end_ms = 0
    for turn in diarization.turns:
        if turn.speaker == speaker:
            uninterrupted = spans and floor_end_ms <= spans[-1].end_ms
            spans[-1:] = merged([*spans[-1:], turn.span], _PAUSE_MS if uninterrupted else 0)
        floor_end_ms = max(floor_end_ms, turn.span.end_ms)
    return spans


def _total_ms(spans: Sequence[Span]) -> int:
    return sum(span.duration_ms for span in spans)


def _gap_ms(one: Span, other: Span) -> int:
    return max(one.start_ms, other.start_ms) - min(one.end_ms, other.end_ms)
