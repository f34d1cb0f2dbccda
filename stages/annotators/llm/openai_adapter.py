"""The OpenAI SDK, through chat completions, which every compatible server has."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any, TypeVar

import httpx2
import openai
from pydantic import BaseModel, Field, ValidationError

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

_UNFINISHED = {"stop": None, "length": TRUNCATED, "content_filter": REFUSED}
_NEWER_FIELDS = re.compile(r"\b(store|max_completion_tokens)\b")
# The SDK insists on a key, and a server that wants none ignores it.
_NO_KEY = "none"


# The SDK builds its own types unchecked, whatever a server sends. These check what is read.
class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Answer(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class _Model(BaseModel):
    id: str
    shutdown_date: date | None = None


class _Listing(BaseModel):
    data: list[_Model]


class OpenAiAdapter:
    def __init__(self, endpoint: Endpoint, settings: AnnotatorSettings) -> None:
        self._endpoint = endpoint
        self._max_tokens = settings.max_output_tokens
        self._client = new_client(endpoint, settings)
        self._impatient = self._client.with_options(max_retries=0, timeout=PREFLIGHT_TIMEOUT_S)
        self._older_server = False

    def complete(self, text: str, reply: type[BaseModel]) -> Completion | Fault:
        older = self._older_server
        answer = self._send(text, reply, older)
        if not older and self._endpoint.is_custom and _rejects_newer_fields(answer):
            answer = self._send(text, reply, older=True)
            self._older_server = not isinstance(answer, Fault)
        if isinstance(answer, Fault):
            return answer
        choice, usage = answer.choices[0], answer.usage or _Usage()
        reason = choice.finish_reason or "none"
        unfinished = _UNFINISHED.get(reason, f"the reply's stop reason was {reason}")
        return Completion(
            text=choice.message.content or "",
            unfinished=REFUSED if choice.message.refusal else unfinished,
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
        )

    def model_status(self) -> ModelStatus | Fault:
        models = self._impatient.models.with_raw_response
        model = fetch(_Model, lambda: models.retrieve(self._endpoint.model))
        if isinstance(model, Fault):
            return model
        end = model.shutdown_date
        return ModelStatus(retired=bool(end and end < datetime.now(UTC).date()), retires_on=end)

    def model_ids(self) -> list[str] | Fault:
        listing = fetch(_Listing, self._impatient.models.with_raw_response.list)
        return listing if isinstance(listing, Fault) else [model.id for model in listing.data]

    def _send(self, text: str, reply: type[BaseModel], older: bool) -> _Answer | Fault:
        # The SDK's one public way from a model to a strict schema.
        schema = openai.pydantic_function_tool(reply)["function"]["parameters"]
        return fetch(
            _Answer,
            lambda: self._client.chat.completions.with_raw_response.create(
                model=self._endpoint.model,
                messages=[{"role": "user", "content": text}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": reply.__name__, "schema": schema, "strict": True},
                },
                max_tokens=self._max_tokens if older else openai.omit,
                max_completion_tokens=openai.omit if older else self._max_tokens,
                store=openai.omit if older else False,
            ),
        )


def new_client(endpoint: Endpoint, settings: AnnotatorSettings) -> openai.OpenAI:
    return openai.OpenAI(
        api_key=endpoint.key() or _NO_KEY,
        base_url=endpoint.url,
        max_retries=settings.max_retries,
        timeout=openai.Timeout(settings.timeout_s, connect=CONNECT_TIMEOUT_S),
    )


def _rejects_newer_fields(answer: _Answer | Fault) -> bool:
    return (
        isinstance(answer, Fault)
        and answer.status in (400, 422)
        and _NEWER_FIELDS.search(answer.said) is not None
    )


def fetch(body: type[Body], send: Callable[[], Any]) -> Body | Fault:
    try:
        content = send().http_response.content
    except openai.APIStatusError as error:
        return Fault("status", error.status_code, error.response.text)
    except openai.APIConnectionError as error:
        connected = isinstance(error.__cause__, httpx2.ReadTimeout)
        return Fault("timeout" if connected else "unreachable", said=str(error.__cause__ or ""))
    try:
        return body.model_validate_json(content)
    except ValidationError:
        return Fault("garbled", said=content.decode(errors="replace"))
