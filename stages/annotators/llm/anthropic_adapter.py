"""The Anthropic SDK."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import anthropic
import httpx2
from pydantic import BaseModel, ValidationError

from earmark.settings.annotator import AnnotatorSettings
from earmark.stages.annotators.llm.chat import (
    CONNECT_TIMEOUT_S,
    PREFLIGHT_TIMEOUT_S,
    REFUSED,
    TRUNCATED,
    Completion,
    Fault,
    ModelStatus,
)
from earmark.stages.annotators.llm.endpoint import Endpoint

Body = TypeVar("Body", bound=BaseModel)

_UNFINISHED = {
    "end_turn": None,
    "max_tokens": TRUNCATED,
    "model_context_window_exceeded": TRUNCATED,
    "refusal": REFUSED,
    "schema_enforcement_failed": "the provider could not hold the reply to its schema",
}


# The SDK builds its own types unchecked, whatever a gateway sends. These check what is read.
class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: int | None = None
    output_tokens: int | None = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class _Support(BaseModel):
    supported: bool = True


class _Capabilities(BaseModel):
    structured_outputs: _Support = _Support()


class _Model(BaseModel):
    id: str
    lifecycle: str | None = None
    retires_at: datetime | None = None
    capabilities: _Capabilities | None = None


class _Listing(BaseModel):
    data: list[_Model]


class AnthropicAdapter:
    def __init__(self, endpoint: Endpoint, settings: AnnotatorSettings) -> None:
        self._model = endpoint.model
        self._max_tokens = settings.max_output_tokens
        self._client = anthropic.Anthropic(
            api_key=endpoint.key(),
            base_url=endpoint.url,
            max_retries=settings.max_retries,
            timeout=anthropic.Timeout(settings.timeout_s, connect=CONNECT_TIMEOUT_S),
            open_telemetry=False,
        )
        self._impatient = self._client.with_options(max_retries=0, timeout=PREFLIGHT_TIMEOUT_S)

    def complete(self, text: str, reply: type[BaseModel]) -> Completion | Fault:
        # Not `parse`, which fails on a truncated reply before its stop reason can be read.
        message = fetch(
            _Message,
            lambda: self._client.messages.with_raw_response.create(
                model=self._model,
                max_tokens=self._max_tokens,
                messages=[{"role": "user", "content": text}],
                output_config={
                    "format": {"type": "json_schema", "schema": anthropic.transform_schema(reply)}
                },
                # Without a timeout of its own, the SDK refuses a large max_tokens.
                timeout=self._client.timeout,
            ),
        )
        if isinstance(message, Fault):
            return message
        reason, usage = message.stop_reason or "none", message.usage or _Usage()
        return Completion(
            text="".join(block.text for block in message.content if block.type == "text"),
            unfinished=_UNFINISHED.get(reason, f"the reply's stop reason was {reason}"),
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
        )

    def model_status(self) -> ModelStatus | Fault:
        model = fetch(
            _Model, lambda: self._impatient.models.with_raw_response.retrieve(self._model)
        )
        if isinstance(model, Fault):
            return model
        return ModelStatus(
            # A date in the past only means that retirement is overdue.
            retired=model.lifecycle == "retired",
            retires_on=model.retires_at.date() if model.retires_at else None,
            structured_output=(model.capabilities or _Capabilities()).structured_outputs.supported,
        )

    def model_ids(self) -> list[str] | Fault:
        listing = fetch(_Listing, lambda: self._impatient.models.with_raw_response.list(limit=1000))
        return listing if isinstance(listing, Fault) else [model.id for model in listing.data]


def fetch(body: type[Body], send: Callable[[], Any]) -> Body | Fault:
    try:
        content = send().http_response.content
    except anthropic.APIStatusError as error:
        return Fault("status", error.status_code, error.response.text)
    except anthropic.APIConnectionError as error:
        connected = isinstance(error.__cause__, httpx2.ReadTimeout)
        return Fault("timeout" if connected else "unreachable", said=str(error.__cause__ or ""))
    try:
        return body.model_validate_json(content)
    except ValidationError:
        return Fault("garbled", said=content.decode(errors="replace"))
