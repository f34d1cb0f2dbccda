"""The keyless rater of emotion in text: rates each sentence, then averages over the utterance."""

import re
import textwrap

import numpy as np

from earmark.annotator_prompts.loader import OVERRIDES_FOLDER, load_prompt
from earmark.errors import Unavailable
from earmark.hashing import digest
from earmark.provenance import Recipe
from earmark.stages.annotators.emotion_types import Affect, Affects, Roles, Utterances
from earmark.stages.annotators.local.emotion_regression import EmotionRegression, fit
from earmark.stages.annotators.local.encoder import encode
from earmark.stages.annotators.local.english import require_english
from earmark.stages.context import Context
from earmark.stages.hub import Model, pin
from earmark.storage.results import Stored

EXAMPLES = "emotion_examples.txt"
_EXAMPLE = re.compile(r"(0(?:\.\d+)?|1(?:\.0+)?)\s+(0(?:\.\d+)?|1(?:\.0+)?)\s+(.+)")
# Within what the encoder reads, so that the end of an unpunctuated utterance counts too.
_PIECE_CHARACTERS = 400
_NEUTRAL = Affect(valence=0.5, arousal=0.5)
_VERSION = 1


def rate_emotion(context: Context, utterances: Stored[Utterances]) -> Stored[Affects]:
    recipe = _recipe(context, "text_emotion")
    return context.results.obtain(
        recipe, [utterances], Affects, lambda: _rate(context, utterances.value)
    )


def name_speakers(context: Context, utterances: Stored[Utterances]) -> Stored[Roles]:
    """No small model tells roles reliably, and a wrong one would make a question unanswerable."""
    recipe = Recipe(stage="roles", version=1)
    return context.results.obtain(recipe, [utterances], Roles, lambda: Roles(by_speaker={}))


def check(context: Context) -> str:
    return f"{_encoder(context).ref.name} and {len(context.once(_examples))} rated sentences"


def _rate(context: Context, spoken: Utterances) -> Affects:
    pieces = [_pieces(utterance.text) for utterance in spoken.utterances]
    texts = [text for own in pieces for text in own]
    if not texts:
        return Affects(scores=(_NEUTRAL,) * len(pieces))
    require_english(spoken.language, "emotion rater")
    ratings = context.once(_regression).ratings(texts, encode(context, _encoder(context), texts))
    scores, start = [], 0
    for own in pieces:
        if not own:
            scores.append(_NEUTRAL)
            continue
        # By length, as the audio model's windows are.
        mean = np.average(ratings[start : start + len(own)], axis=0, weights=list(map(len, own)))
        scores.append(Affect(valence=round(mean[0], 3), arousal=round(mean[1], 3)))
        start += len(own)
    return Affects(scores=tuple(scores))


def _pieces(text: str) -> list[str]:
    sentences = (s for s in re.split(r"(?<=[.?!])\s+", text) if any(map(str.isalnum, s)))
    return [piece for s in sentences for piece in textwrap.wrap(s, _PIECE_CHARACTERS)]


def _regression(context: Context) -> EmotionRegression:
    def compute() -> EmotionRegression:
        examples = context.once(_examples)
        texts = [text for text, _, _ in examples]
        ratings = np.array([(valence, arousal) for _, valence, arousal in examples])
        return fit(texts, encode(context, _encoder(context), texts), ratings)

    recipe = _recipe(context, "emotion_regression")
    return context.results.obtain(recipe, [], EmotionRegression, compute).value


def _recipe(context: Context, stage: str) -> Recipe:
    prompt = digest(context.once(_examples))[:16]
    return Recipe(stage=stage, version=_VERSION, models=(_encoder(context).ref,), prompt=prompt)


def _encoder(context: Context) -> Model:
    return pin(context, context.settings.text_emotion.local_model, "text_emotion.local_model")


def _examples(context: Context) -> list[tuple[str, float, float]]:
    """Each sentence, with its valence and arousal."""
    examples = []
    for line in load_prompt(context.workspace, EXAMPLES).lines():
        if not (parts := _EXAMPLE.fullmatch(line)):
            raise Unavailable(
                f"{OVERRIDES_FOLDER}/{EXAMPLES} has the line {line[:60]!r}. Begin each line with "
                "valence and arousal, from 0 to 1, as in: 0.9 0.8 What a day!"
            )
        examples.append((parts[3], float(parts[1]), float(parts[2])))
    return examples
