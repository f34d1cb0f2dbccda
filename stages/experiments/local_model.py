"""The adapter of a Transformers chat model. Hold `model_turn` around every call."""

import re
from collections.abc import Sequence
from typing import Any

import soundfile
import torch
import transformers
from PIL import Image

from earmark.errors import RecordingFailed, Unavailable
from earmark.stages.experiments.query import Query
from earmark.stages.experiments.respondent import Reply, needing_extra
from earmark.stages.hub import Model

# Gemma3n's feature extractor cuts there, and does not state it as Whisper's does.
_LONGEST_AUDIO_S = {"gemma3n": 30}


class LocalModel:
    def __init__(self, model: Model, device: str) -> None:
        self._name, self.folder = model.ref.name, model.folder()
        dtype = torch.bfloat16 if device == "cuda" else torch.float32
        try:
            with needing_extra("finetune"):
                config = transformers.AutoConfig.from_pretrained(self.folder)
                self.processor = transformers.AutoProcessor.from_pretrained(self.folder)
                kind = getattr(transformers, config.architectures[0])
                self.network = kind.from_pretrained(self.folder, dtype=dtype).to(device).eval()
        except (OSError, ValueError, AttributeError, TypeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise Unavailable(f"Transformers cannot load {self._name}: {cause}") from None
        if not self.processor.chat_template:
            raise Unavailable(
                f"{self._name} has no chat template. Name an instruction-tuned model."
            )
        self.tokenizer = getattr(self.processor, "tokenizer", self.processor)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        added = self.tokenizer.added_tokens_decoder.values()
        special = "|".join(re.escape(token.content) for token in added if token.special)
        self._special = re.compile(special or "(?!)")
        self._context = getattr(config.get_text_config(), "max_position_embeddings", None)

    def longest_audio_s(self) -> float | None:
        stated = getattr(getattr(self.processor, "feature_extractor", None), "chunk_length", None)
        return stated or _LONGEST_AUDIO_S.get(self.network.config.model_type)

    def encode(self, queries: Sequence[Query], answers: Sequence[str] = ()) -> Any:
        """Padded on the right. Each text ends with its answer, or else where that would begin."""
        texts = [self._chat(query) for query in queries]
        if answers:
            texts = [text + answer for text, answer in zip(texts, answers, strict=True)]
        media: dict[str, Any] = {}
        if any(query.images for query in queries):
            self._require("image_processor", "images")
            media["images"] = [[Image.open(p).convert("RGB") for p in q.images] for q in queries]
        if sounds := [query.sound for query in queries if query.sound]:
            self._require("feature_extractor", "audio")
            media["audio"] = [soundfile.read(s.file, dtype="float32")[0] for s in sounds]
        self.tokenizer.padding_side = "right"
        batch = self.processor(
            text=texts, **media, padding=True, add_special_tokens=False, return_tensors="pt"
        )
        if self._context and batch["input_ids"].shape[1] >= self._context:
            raise RecordingFailed(f"It is longer than the {self._context:,} tokens of the model.")
        return batch

    def generate(self, query: Query, max_tokens: int) -> Reply:
        batch = {name: self._placed(value) for name, value in self.encode([query]).items()}
        asked = batch["input_ids"].shape[1]
        room = min(max_tokens, self._context - asked) if self._context else max_tokens
        with torch.inference_mode():
            tokens = self.network.generate(
                **batch, do_sample=False, num_beams=1, repetition_penalty=1.0, max_new_tokens=room
            )[0, asked:]
        text = self.tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return Reply(text=text, finished=len(tokens) < room)

    def _placed(self, tensor: Any) -> Any:
        dtype = self.network.dtype if tensor.is_floating_point() else None
        return tensor.to(self.network.device, dtype)

    def _chat(self, query: Query) -> str:
        # A transcript that spells a special token must not end the turn.
        text = self._special.sub(lambda found: f"{found[0][:1]} {found[0][1:]}", query.text)
        content: Any = text
        if self.processor is not self.tokenizer:
            kinds = ["image"] * len(query.images) + ["audio"] * bool(query.sound)
            content = [*({"type": kind} for kind in kinds), {"type": "text", "text": text}]
        turn = [{"role": "user", "content": content}]
        chat = self.processor.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        return str(chat)

    def _require(self, part: str, name: str) -> None:
        if not hasattr(self.processor, part):
            raise Unavailable(f"{self._name} takes no {name}. Use --cascade, or other --inputs.")
