"""The stage that gives each word its times."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from earmark.errors import RecordingFailed, SetAside, Unavailable
from earmark.provenance import ModelRef, Recipe
from earmark.recording import Recording
from earmark.stages.audio.samples import SampleReader, open_samples
from earmark.stages.compute import device, model_turn
from earmark.stages.context import Context
from earmark.stages.hub import Model, pin
from earmark.stages.speech.progress import report
from earmark.stages.speech.recognition import WHISPERX_VERSION
from earmark.stages.speech.spoken_form import spoken_form
from earmark.stages.speech.text import Segment, Text
from earmark.storage.results import Stored

if TYPE_CHECKING:
    from earmark.stages.speech.whisperx_align import Aligner

# The same weights as WhisperX's default, from the Hub like every other model.
_ENGLISH_ALIGNER = "facebook/wav2vec2-base-960h"
_TORCHAUDIO = "torchaudio"
_SETTING = "alignment.models"
# The search takes frames times letters of memory. A longer subtitle gets estimated times.
_LONGEST_MS = 180_000


def aligner_model(context: Context, language: str) -> Model:
    """Raises `SetAside` if the language has none."""
    name = context.settings.alignment.models.get(language)
    name = name or (_ENGLISH_ALIGNER if language == "en" else _whisperx_default(context, language))
    if name.startswith("VOXPOPULI_"):
        return Model(ModelRef(name=name, revision=_TORCHAUDIO), _SETTING)
    return pin(context, name, _SETTING)


def ready_aligner(context: Context, language: str) -> Model:
    """The language's aligner, known to load, so that no hour of decoding is spent in vain."""
    try:
        model = aligner_model(context, language)
        marker = f"pins/loaded-{model.ref.revision}-{language}"
        if not context.workspace.files.exists(marker):
            with model_turn(context):
                context.once(_load, language)
            context.workspace.files.write(marker, b"")
    except Unavailable as error:
        context.check_cancelled()
        if language in {"en", context.settings.asr.language}:
            raise
        # One recording in a stray language must not stop the rest.
        raise RecordingFailed(f"It is in the language {language!r}. {error}") from None
    return model


def align(context: Context, recording: Recording, text: Stored[Text], model: Model) -> Stored[Text]:
    def compute() -> Text:
        language, segments = text.value.language, text.value.segments
        with model_turn(context), open_samples(context.workspace, recording.audio) as reader:
            aligner = context.once(_load, language)
            aligned = tuple(
                _aligned(segment, language, aligner, reader)
                for segment in _reporting(context, recording, segments)
            )
        return text.value.replace(segments=aligned)

    recipe = Recipe(
        stage="alignment",
        version=3,
        settings={"engine": context.settings.alignment.engine, "whisperx": WHISPERX_VERSION},
        models=(model.ref,),
    )
    return context.results.obtain(recipe, [recording.id, text], Text, compute)


def _reporting(
    context: Context, recording: Recording, segments: Sequence[Segment]
) -> Iterator[Segment]:
    for done, segment in enumerate(segments):
        report(context, "alignment", recording, done / len(segments))
        yield segment


def _aligned(segment: Segment, language: str, aligner: "Aligner", reader: SampleReader) -> Segment:
    if segment.span.duration_ms > _LONGEST_MS:
        return segment
    spoken = [spoken_form(token.text, language) for token in segment.tokens]
    places = aligner.place(reader.read(segment.span), spoken)
    tokens = tuple(
        token.replace(
            span=place.span.shifted(segment.span.start_ms),
            confidence=place.score,
            heard=place.heard,
        )
        if place
        else token
        for token, place in zip(segment.tokens, places, strict=True)
    )
    return segment.replace(tokens=tokens)


def _whisperx_default(context: Context, language: str) -> str:
    with model_turn(context):
        from earmark.stages.speech.whisperx_align import default_aligner

    if name := default_aligner(language):
        return name
    raise SetAside(
        f"Its language was taken to be {language!r}, which has no aligner. "
        f"If that is wrong, set asr.language; if not, name a wav2vec2 model in {_SETTING}."
    )


def _load(context: Context, language: str) -> "Aligner":
    from earmark.stages.speech.whisperx_align import load_aligner

    model = aligner_model(context, language)
    source = model.ref.name if model.ref.revision == _TORCHAUDIO else str(model.folder())
    tuned = context.settings.alignment.engine == "tuned"
    return load_aligner(source, language, device(context), tuned)
