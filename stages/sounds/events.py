"""A recording's sounds whose kind and length are both sure."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from math import ceil

from earmark.errors import SetAside
from earmark.item import Mark
from earmark.provenance import Recipe
from earmark.recording import Recording
from earmark.span import Span
from earmark.stages.audio.samples import open_samples
from earmark.stages.context import Context
from earmark.stages.sounds.stretches import between, clear_stretches
from earmark.stages.sounds.tagger import check_tagger, score_sounds, tagger_model
from earmark.stages.speech.transcription import transcribe
from earmark.storage.results import Stored
from earmark.value import Value

TAG_STEP = "tag-sounds"

# A recording gives few questions, and a tagger takes seconds per window on a CPU.
_MOST_STRETCHES = 40
_WINDOW_MS = 5_000
_OUTSIDE_MS = 3_000
_LEAST_HEARD_MS = 500

Listener = Callable[[Span], Mapping[str, float]]
"""Gives each sound's score."""


class Sounds(Value):
    marks: tuple[Mark, ...] = ()
    """In order. The label is the sound's name."""


def find_sounds(context: Context, recording: Recording) -> Stored[Sounds]:
    settings, whole = context.settings.events, recording.audio.span
    models = (tagger_model(context).ref,) if settings.tagger else ()
    try:
        transcripts = [transcribe(context, recording)] if models else []
    except SetAside:
        transcripts = []

    def compute() -> Sounds:
        if not models:
            return Sounds()
        check_tagger(context)
        speech = (word.span for stored in transcripts for word in stored.value.words)
        marks = []
        with open_samples(context.workspace, recording.audio) as samples:

            def listen(span: Span) -> Mapping[str, float]:
                return score_sounds(context, samples.read(span))

            found = [s for gap in between(speech, whole) for s in clear_stretches(samples, gap)]
            longest = sorted(found, key=lambda span: -span.duration_ms)[:_MOST_STRETCHES]
            for done, stretch in enumerate(longest):
                context.progress(TAG_STEP, recording.id, done / len(longest))
                if mark := identified(stretch, whole, listen, settings.least_sound_score):
                    marks.append(mark.replace(origin=models[0].name))
        return Sounds(marks=tuple(sorted(marks, key=lambda mark: mark.span.start_ms)))

    chosen = settings.model_dump(mode="json", include={"sounds", "least_sound_score"})
    recipe = Recipe(stage="sounds", version=1, settings=chosen, models=models)
    return context.results.obtain(recipe, [recording.id, *transcripts], Sounds, compute)


def identified(stretch: Span, whole: Span, listen: Listener, least_score: float) -> Mark | None:
    """The sound that fills the stretch, unless it goes on beyond it, as music does under talk."""
    count = ceil(stretch.duration_ms / _WINDOW_MS)
    cuts = [stretch.start_ms + stretch.duration_ms * part // count for part in range(count + 1)]
    lowest: dict[str, float] = {}
    for start, end in pairwise(cuts):
        scores = listen(Span(start_ms=start, end_ms=end))
        lowest = {sound: min(score, lowest.get(sound, 1)) for sound, score in scores.items()}
        if max(lowest.values(), default=0) < least_score:
            return None
    sound = max(lowest, key=lowest.__getitem__)
    around = stretch.padded(_OUTSIDE_MS, whole)
    sides = (around.replace(end_ms=stretch.start_ms), around.replace(start_ms=stretch.end_ms))
    heard = (listen(side)[sound] for side in sides if side.duration_ms >= _LEAST_HEARD_MS)
    if any(score >= least_score / 2 for score in heard):
        return None
    return Mark(span=stretch, text="", label=sound, confidence=round(lowest[sound], 3))
