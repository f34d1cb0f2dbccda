"""What curation makes of each question: translations, images, a transcript and a caption."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from earmark.errors import EarmarkError
from earmark.exam import CAPTION, IMAGES, TRANSCRIPT, Question
from earmark.stages.context import Context
from earmark.stages.exam.captions import caption
from earmark.stages.exam.current_questions import CurrentQuestions, basis_of
from earmark.stages.exam.images.picturable import why_cards
from earmark.stages.exam.review.redrawing import illustrate_anew
from earmark.stages.exam.transcripts import transcribe_clip
from earmark.stages.exam.translation.translating import translate
from earmark.storage.results import Stored

Made = Stored[Any] | EarmarkError | None
Make = Callable[[Sequence[Question]], Sequence[Made]]

# Large enough that a Prefect task costs nothing beside its work, and small enough for progress.
_QUESTIONS_PER_TASK = 100
_CLIPS_PER_TASK = 25


@dataclass(frozen=True)
class Part:
    name: str
    step: str
    """Its name in Prefect's graph and on the progress bars."""
    questions: Sequence[Question]
    """Those that need it."""
    make: Make
    per_task: int
    per_call: int
    """An error that `make` raises is that of all the questions of its call."""

    def chunks(self) -> list[Sequence[Question]]:
        starts = range(0, len(self.questions), self.per_task)
        return [self.questions[start : start + self.per_task] for start in starts]


def can_illustrate(context: Context, question: Question) -> bool:
    """Naming no image model is a choice, and no failure. Cards need none."""
    images = context.settings.images
    return bool(images.model or images.provider == "openai" or why_cards(question))


def parts_of(context: Context, current: CurrentQuestions) -> list[Part]:
    settings = context.settings

    def part(name: str, step: str, make: Make, per_task: int, per_call: int | None = None) -> Part:
        needing = [question for question in current.questions if basis_of(name, question)]
        if name == IMAGES:
            needing = [question for question in needing if can_illustrate(context, question)]
        return Part(name, step, needing, make, per_task, per_call or per_task)

    def transcripts(questions: Sequence[Question]) -> list[Made]:
        return [transcribe_clip(context, question) for question in questions]

    def captions(questions: Sequence[Question]) -> list[Made]:
        return [caption(context, question.audio) for question in questions if question.audio]

    # Each call waits for its own batch, for up to a day.
    batched = settings.translation.batch and settings.annotator.provider != "local"
    size = len(current.questions) if batched else _QUESTIONS_PER_TASK
    images = partial(illustrate_anew, context, current.judge)
    parts = [
        *(
            part(code, f"translate-{code}", partial(translate, context, language=code), size)
            for code in settings.translation.languages
        ),
        part(IMAGES, "illustrate", images, _QUESTIONS_PER_TASK),
        part(TRANSCRIPT, "transcribe", transcripts, _CLIPS_PER_TASK, per_call=1),
    ]
    if settings.captions.model:
        parts.append(part(CAPTION, "caption", captions, _CLIPS_PER_TASK, per_call=1))
    return [part for part in parts if part.questions]
