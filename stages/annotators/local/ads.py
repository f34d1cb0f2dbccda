"""The keyless ad finder: scores each sentence, then joins the scores into passages."""

from functools import partial

from earmark.annotator_prompts.loader import load_prompt
from earmark.hashing import digest
from earmark.provenance import Recipe
from earmark.stages.annotators.interface import AdFindings
from earmark.stages.annotators.local.ad_classifier import AdClassifier, fit
from earmark.stages.annotators.local.ad_passages import find_passages
from earmark.stages.annotators.local.encoder import encode
from earmark.stages.annotators.local.english import require_english
from earmark.stages.context import Context
from earmark.stages.hub import Model, pin
from earmark.storage.results import Stored
from earmark.transcript import Transcript

_VERSION = 1


def find_ads(context: Context, transcript: Stored[Transcript]) -> Stored[AdFindings]:
    return context.results.obtain(
        _recipe(context, "ads"), [transcript], AdFindings, lambda: _find(context, transcript.value)
    )


def check(context: Context) -> str:
    ads, talk = context.once(_examples)
    return f"local, with {_encoder(context).ref.name} and {len(ads) + len(talk)} example passages"


def _find(context: Context, transcript: Transcript) -> AdFindings:
    if not transcript.sentences:
        return AdFindings(ads=())
    require_english(transcript.language, "ad finder")
    texts = [sentence.text for sentence in transcript.sentences]
    log_odds = context.once(_classifier).log_odds(texts, encode(context, _encoder(context), texts))
    return find_passages(transcript.sentences, log_odds)


def _classifier(context: Context) -> AdClassifier:
    ads, talk = context.once(_examples)
    compute = partial(fit, ads, talk, partial(encode, context, _encoder(context)))
    return context.results.obtain(
        _recipe(context, "ad_classifier"), [], AdClassifier, compute
    ).value


def _recipe(context: Context, stage: str) -> Recipe:
    prompt = digest(context.once(_examples))[:16]
    return Recipe(stage=stage, version=_VERSION, models=(_encoder(context).ref,), prompt=prompt)


def _encoder(context: Context) -> Model:
    return pin(context, context.settings.ads.local_model, "ads.local_model")


def _examples(context: Context) -> tuple[list[str], list[str]]:
    """Passages that are ads, and passages that are not."""
    return (
        load_prompt(context.workspace, "ad_examples/ads.txt").lines(),
        load_prompt(context.workspace, "ad_examples/talk.txt").lines(),
    )
