"""Rates the emotion of utterances by their words, a batch at a time."""

from collections.abc import Sequence

from earmark.annotator_prompts.loader import PromptFile, load_prompt
from earmark.annotator_prompts.replies import EmotionReply
from earmark.stages.annotators.emotion_types import Affect, Affects, Utterances
from earmark.stages.annotators.llm.asker import Asker
from earmark.stages.annotators.llm.quoting import numbered_lines, require_shown
from earmark.stages.context import Context
from earmark.storage.results import Stored

PROMPT = "emotion.j2"
_VERSION = 1


def rate_emotion(context: Context, asker: Asker, utterances: Stored[Utterances]) -> Stored[Affects]:
    prompt = load_prompt(context.workspace, PROMPT)
    size = context.settings.text_emotion.batch_utterances

    def compute() -> Affects:
        texts = [utterance.text for utterance in utterances.value.utterances]
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]
        rated = asker.each(lambda batch: _rate(batch, asker, prompt), batches)
        return Affects(scores=tuple(affect for batch in rated for affect in batch))

    recipe = asker.recipe("text_emotion", _VERSION, EmotionReply, prompt, batch_utterances=size)
    return context.results.obtain(recipe, [utterances], Affects, compute)


def _rate(texts: Sequence[str], asker: Asker, prompt: PromptFile) -> list[Affect]:
    values = {"utterances": numbered_lines(texts), "count": len(texts)}
    require_shown(prompt, values, "utterances")
    reply = asker.ask(prompt, values, EmotionReply, lambda reply: _gap(reply, len(texts)))
    in_order = sorted(reply.ratings, key=lambda rating: rating.number)
    return [Affect(valence=rating.valence, arousal=rating.arousal) for rating in in_order]


def _gap(reply: EmotionReply, count: int) -> str | None:
    numbers = [rating.number for rating in reply.ratings]
    if missing := set(range(1, count + 1)) - set(numbers):
        return f"utterance {min(missing)} has no rating"
    if len(numbers) > count:
        return f"there are {len(numbers)} ratings for {count} utterances"
    return None
