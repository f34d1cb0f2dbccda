"""A recording's transcript: supplied with word times, supplied and aligned, or recognised."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from earmark.errors import RecordingFailed, SetAside
from earmark.provenance import Recipe
from earmark.recording import Recording
from earmark.stages.context import Context
from earmark.stages.speech.alignment import align, ready_aligner
from earmark.stages.speech.invented import hearing
from earmark.stages.speech.recognition import NO_SPEECH, find_speech, recognise
from earmark.stages.speech.sentences import to_transcript
from earmark.stages.speech.subtitles import in_alignable_groups
from earmark.stages.speech.text import Text
from earmark.storage.results import Stored
from earmark.transcript import Transcript

# Unrelated English shares about a third of its letters by chance; distant speech, three quarters.
_LEAST_MATCHED = 0.5


def transcribe(context: Context, recording: Recording) -> Stored[Transcript]:
    text = (_supplied if recording.supplied_transcript else _recognised)(context, recording)

    def compute() -> Transcript:
        if recording.supplied_transcript:
            _check_it_is_heard(text.value)
        transcript = to_transcript(text.value, recording.audio.span)
        if not transcript.sentences:
            raise SetAside(NO_SPEECH)
        return transcript

    recipe = Recipe(stage="transcript", version=3)
    return context.results.obtain(recipe, [recording.id, text], Transcript, compute)


def _check_it_is_heard(text: Text) -> None:
    found = [(s, h) for s in text.segments if (h := hearing(s.tokens, text.language))]
    weights = [len(segment.tokens) for segment, _ in found]
    if found and fmean([heard.matched for _, heard in found], weights) < _LEAST_MATCHED:
        raise SetAside(
            "Its supplied transcript is not what is heard at the times given. "
            "Check that it is this recording's, and in step with it."
        )


def _recognised(context: Context, recording: Recording) -> Stored[Text]:
    speech = find_speech(context, recording)
    aligner = ready_aligner(context, speech.value.language)
    return align(context, recording, recognise(context, recording, speech), aligner, speech)


def _supplied(context: Context, recording: Recording) -> Stored[Text]:
    def compute() -> Text:
        text = context.workspace.files.load(supplied_path(source), Text)
        if text is None:
            raise RecordingFailed("Its supplied transcript has left the workspace. Add it again.")
        return text if text.has_word_times else in_alignable_groups(text, recording.audio.span)

    source = str(recording.supplied_transcript)
    recipe = Recipe(stage="supplied_transcript", version=1)
    text = context.results.obtain(recipe, [recording.id, source], Text, compute)
    # Every run comes by here, for each task. One timed word settles it, and is usually the first.
    if _has_word_times(text.opening) or _has_word_times(text.plain):
        return text
    return align(context, recording, text, ready_aligner(context, text.plain["language"]))


def _has_word_times(text: Mapping[str, Any]) -> bool:
    """`Text.has_word_times`, of its JSON, which may be cut short."""
    segments = text.get("segments", ())
    return any("span" in token for segment in segments for token in segment.get("tokens", ()))


def supplied_path(digest: str) -> str:
    """Where the workspace keeps a supplied transcript."""
    return f"transcripts/{digest}.json"
