"""The OpenAI SDK's image API."""

from typing import Literal

import openai
from pydantic import Base64Bytes, BaseModel, Field

from earmark.stages.annotators.llm.chat import Fault
from earmark.stages.annotators.llm.endpoint import Endpoint
from earmark.stages.annotators.llm.openai_adapter import fetch, new_client
from earmark.stages.context import Context


class _Image(BaseModel):
    b64_json: Base64Bytes


class _Answer(BaseModel):
    data: list[_Image] = Field(min_length=1)


class OpenAiImages:
    def __init__(self, client: openai.OpenAI, model: str) -> None:
        self._client, self._model = client, model

    def generate(self, prompt: str, quality: Literal["low", "medium", "high"]) -> bytes | Fault:
        answer = fetch(
            _Answer,
            lambda: self._client.images.with_raw_response.generate(
                # The smallest square that every model offers.
                model=self._model,
                prompt=prompt,
                size="1024x1024",
                quality=quality,
            ),
        )
        return answer if isinstance(answer, Fault) else answer.data[0].b64_json


def connect_images(context: Context, endpoint: Endpoint) -> OpenAiImages:
    """Call it through `context.once`."""
    endpoint.require_usable()
    return OpenAiImages(new_client(endpoint, context.settings.annotator), endpoint.model)
