"""Translation without a key, one text at a time, by a model that takes no instructions."""

import re
from collections.abc import Iterable, Sequence

from earmark.errors import RecordingFailed
from earmark.exam import Translation
from earmark.provenance import Recipe
from earmark.stages.context import Context
from earmark.stages.exam.translation.checks import text_faults
from earmark.stages.exam.translation.glossary import Glossary
from earmark.stages.exam.translation.language import Language
from earmark.stages.exam.translation.masking import Masked, mask
from earmark.stages.exam.translation.seq2seq import translate_sentences
from earmark.stages.exam.translation.translator import STAGE, VERSION, Job
from earmark.stages.exam.translation.verbatim import choices_are_heard
from earmark.stages.hub import pin

# These models drop the second of two sentences. "Dr." and "F." end none.
_SENTENCE_BREAK = re.compile(r"(?:(?<=[?!])|(?<=[a-z\d)]{3}\.))\s+(?=[A-Z])")


class LocalTranslator:
    at_once: int | None = 32

    def __init__(self, context: Context, language: Language, glossary: Glossary) -> None:
        self._context, self._language, self._glossary = context, language, glossary
        self._model = pin(context, context.settings.translation.model, "translation.model")
        self._known: dict[str, str] = {}
        self.recipe = Recipe(
            stage=STAGE,
            version=VERSION,
            settings={"language": language.code},
            models=(self._model.ref,),
        )

    def draft(self, jobs: Sequence[Job]) -> list[Translation | RecordingFailed]:
        plans = [self._plan(job) for job in jobs]
        self._learn(masked.text for plan in plans for masked in plan.values() if masked.has_words)
        drafts: list[Translation | RecordingFailed] = []
        for job, plan in zip(jobs, plans, strict=True):
            sources = (job.question.text, *job.question.choices)
            texts = list((job.earlier.question, *job.earlier.choices) if job.earlier else sources)
            for i, masked in plan.items():
                new = masked.restore(self._recall(masked.text) if masked.has_words else masked.text)
                if not job.earlier or (new and not self._is_faulty(sources[i], new)):
                    texts[i] = new
            drafts.append(
                Translation(
                    language=self._language.code,
                    question=texts[0] or sources[0],
                    choices=tuple(texts[1:]),
                    faults=() if texts[0] else ("the question was left out",),
                )
            )
        return drafts

    def _plan(self, job: Job) -> dict[int, Masked]:
        """What to translate, by position. The question is 0, and heard words are left alone."""
        question = job.question
        sources = [question.text, *(() if choices_are_heard(question) else question.choices)]
        plan = {i: mask(source, self._glossary) for i, source in enumerate(sources)}
        if job.earlier:
            earlier = (job.earlier.question, *job.earlier.choices)
            return {i: m for i, m in plan.items() if self._is_faulty(sources[i], earlier[i])}
        # Placeholders cost fluency, so the first try does without.
        return {i: Masked(sources[i]) if m.has_words else m for i, m in plan.items()}

    def _is_faulty(self, source: str, text: str) -> bool:
        return bool(text_faults(source, text, self._language, self._glossary))

    def _learn(self, texts: Iterable[str]) -> None:
        sentences = {sentence for text in texts for sentence in _SENTENCE_BREAK.split(text)}
        if new := sorted(sentences - self._known.keys(), key=lambda s: (len(s), s)):
            translated = translate_sentences(self._context, self._model, self._language, new)
            self._known.update(zip(new, translated, strict=True))

    def _recall(self, text: str) -> str:
        sentences = [self._known[sentence] for sentence in _SENTENCE_BREAK.split(text)]
        return " ".join(sentences) if all(sentences) else ""
