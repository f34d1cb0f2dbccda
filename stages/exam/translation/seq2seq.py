"""The adapter of Transformers' translation models."""

from collections.abc import Sequence
from typing import Any

from earmark.errors import Unavailable
from earmark.plain_text import plain_line
from earmark.stages.annotators.local.pretrained import load_pretrained
from earmark.stages.compute import model_turn
from earmark.stages.context import Context
from earmark.stages.exam.translation.checks import LOST
from earmark.stages.exam.translation.language import Language
from earmark.stages.hub import Model

_BATCH = 16
_BEAMS = 4
_MOST_TOKENS = 400
_FIX = (
    "Set translation.model to an M2M-100, MADLAD-400, Marian or T5 model that has the language, "
    "set annotator.provider to an LLM, or change translation.languages."
)


def translate_sentences(
    context: Context, model: Model, language: Language, sentences: Sequence[str]
) -> list[str]:
    """A sentence that is too long, or whose translation does not end, comes back empty."""
    translated = []
    for start in range(0, len(sentences), _BATCH):
        with model_turn(context):
            tokenizer, network = context.once(_load, model)
            prefix, first_token = _steering(tokenizer, network, model, language)
            batch = [prefix + sentence for sentence in sentences[start : start + _BATCH]]
            translated += _generate(tokenizer, network, batch, first_token)
    return translated


def _load(context: Context, model: Model) -> tuple[Any, Any]:
    from transformers import AutoModelForSeq2SeqLM

    return load_pretrained(context, model, AutoModelForSeq2SeqLM, _FIX)


def _steering(
    tokenizer: Any, network: Any, model: Model, language: Language
) -> tuple[str, int | None]:
    """The input's prefix and the output's first token, by which each family is told a language."""
    code = language.code
    tasks = network.config.task_specific_params or {}
    if code in getattr(tokenizer, "lang_code_to_token", ()):  # M2M-100
        tokenizer.src_lang = "en"
        return "", tokenizer.get_lang_id(code)
    if tokenizer.convert_tokens_to_ids(f"<2{code}>") not in (None, tokenizer.unk_token_id):
        return f"<2{code}> ", None  # MADLAD-400
    if f"translation_en_to_{code}" in tasks:  # T5
        return tasks[f"translation_en_to_{code}"]["prefix"], None
    pair = [getattr(tokenizer, side, None) for side in ("source_lang", "target_lang")]
    if pair == ["en", code]:  # Marian
        return "", None
    raise Unavailable(f"{model.ref.name} cannot translate English into {language.name}. {_FIX}")


def _generate(tokenizer: Any, network: Any, batch: list[str], first_token: int | None) -> list[str]:
    import torch

    inputs = tokenizer(
        batch, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
    ).to(network.device)
    lengths = inputs.attention_mask.sum(1).tolist()
    with torch.inference_mode():
        outputs = network.generate(
            input_ids=inputs.input_ids,
            attention_mask=inputs.attention_mask,
            forced_bos_token_id=first_token,
            forced_eos_token_id=None,
            num_beams=_BEAMS,
            do_sample=False,
            max_new_tokens=min(3 * max(lengths) + 10, _MOST_TOKENS),
        ).tolist()
    return [
        _text(tokenizer, tokens, first_token)
        if length < _MOST_TOKENS and tokenizer.eos_token_id in tokens[1:]
        else ""
        for length, tokens in zip(lengths, outputs, strict=True)
    ]


def _text(tokenizer: Any, tokens: list[int], first_token: int | None) -> str:
    # T5 has no "Ä". Skipping all special tokens would turn "Äußerung" into "ußerung" unnoticed.
    skipped = {*tokenizer.all_special_ids, first_token} - {tokenizer.unk_token_id}
    text = tokenizer.decode([token for token in tokens if token not in skipped])
    return plain_line(text.replace(tokenizer.unk_token, LOST))
