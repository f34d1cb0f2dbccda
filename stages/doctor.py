"""Checks that a run can succeed, before it spends hours or tokens."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from earmark.errors import EarmarkError, Unavailable
from earmark.redaction import redact
from earmark.stages.annotators.providers import annotator_for
from earmark.stages.compute import device, threads
from earmark.stages.context import Context
from earmark.stages.emotion.audio_scores import check_emotion_model
from earmark.stages.exam.readiness import check_captions, check_images, check_translation
from earmark.stages.sounds.tagger import check_tagger
from earmark.stages.sources.youtube.crawl import check_crawling
from earmark.stages.speakers.diarization import check_diarizer
from earmark.stages.speech.alignment import ready_aligner
from earmark.stages.speech.recognition import ready_whisper
from earmark.storage.exam import ExamStore

_LEAST_FREE_GB = 2
_GB_PER_HOUR = 0.06


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str
    """What was found, or the fix."""


def examine(context: Context) -> Iterator[Finding]:
    # Only where there are questions, since the models are large downloads.
    has_exam = ExamStore(context.workspace.files).has_bank()
    for subject, check in (_CHECKS | (_EXAM_CHECKS if has_exam else {})).items():
        try:
            yield Finding(subject, True, redact(check(context)))
        except EarmarkError as error:
            yield Finding(subject, False, str(error))


def _disk(context: Context) -> str:
    if not context.workspace.files.is_local:
        return "a remote workspace"
    free_gb = shutil.disk_usage(context.workspace.location).free / 1e9
    if free_gb < _LEAST_FREE_GB:
        raise Unavailable(f"Only {free_gb:.1f} GB are free. Free some, or move the workspace.")
    # Once in the workspace and once in a release.
    return f"{free_gb:.0f} GB free, room for about {free_gb / _GB_PER_HOUR / 2:,.0f} hours"


def _ffmpeg(context: Context) -> str:
    import av

    return f"FFmpeg {av.ffmpeg_version_info}, bundled with PyAV"


def _aligner(context: Context) -> str:
    language = context.settings.asr.language
    return ready_aligner(context, "en" if language == "auto" else language).ref.name


_CHECKS: dict[str, Callable[[Context], str]] = {
    "disk": _disk,
    "decoding": _ffmpeg,
    "device": lambda context: f"{device(context)}, {threads(context)} threads",
    "speech to text": lambda context: ready_whisper(context).ref.name,
    "aligner": _aligner,
    "diarization": check_diarizer,
    "sound tagger": check_tagger,
    "emotion model": check_emotion_model,
    "annotator": lambda context: annotator_for(context).check(),
    "crawling": check_crawling,
}
_EXAM_CHECKS: dict[str, Callable[[Context], str]] = {
    "translation": check_translation,
    "choice images": check_images,
    "captions": check_captions,
}
