"""The adapter of Google's Gen AI SDK."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from earmark.settings.annotator import AnnotatorSettings
from earmark.stages.annotators.llm.chat import Fault
from earmark.stages.annotators.llm.endpoint import Endpoint
from earmark.stages.annotators.llm.faults import RequestFailed
from earmark.stages.experiments.query import Query, Sound
from earmark.stages.experiments.respondent import Reply, service_error, service_recipe

_LONGEST_AUDIO_S = 9.5 * 3600
# A request may hold 20 MB, in base64 and with its images.
_LARGEST_INLINE_BYTES = 4_000_000
_POLL_S = 1
_FLAC = "audio/flac"


class GeminiRespondent:
    def __init__(self, endpoint: Endpoint, settings: AnnotatorSettings, max_tokens: int) -> None:
        self.recipe, self.at_once = service_recipe(endpoint, max_tokens), settings.concurrency
        self._endpoint, self._timeout_s = endpoint, settings.timeout_s
        options = types.HttpOptions(
            base_url=endpoint.url,
            timeout=round(settings.timeout_s * 1000),
            retry_options=types.HttpRetryOptions(attempts=settings.max_retries + 1),
            httpx_client=httpx2.Client(),
        )
        self._client = genai.Client(vertexai=False, api_key=endpoint.key(), http_options=options)
        self._config = types.GenerateContentConfig(
            temperature=0,
            max_output_tokens=max_tokens,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )

    def longest_audio_s(self) -> float:
        return _LONGEST_AUDIO_S

    def answer(self, query: Query) -> Reply:
        try:
            return self._generate(query)
        except errors.APIError as error:
            fault = Fault("status", error.code, json.dumps(error.details))
        except httpx2.TransportError as error:
            connected = isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout)
            fault = Fault("timeout" if connected else "unreachable", said=str(error))
        except (KeyError, ValueError) as error:
            fault = Fault("garbled", said=str(error))
        # Outside the handlers, so that the SDK's error, with the key, is not chained to ours.
        raise service_error(fault, self._endpoint)

    def _generate(self, query: Query) -> Reply:
        pictures = (image.read_bytes() for image in query.images)
        parts = [types.Part.from_bytes(data=png, mime_type="image/png") for png in pictures]
        with self._audio_parts(query.sound) as audio:
            response = self._client.models.generate_content(
                model=self._endpoint.model,
                contents=[*parts, *audio, types.Part.from_text(text=query.text)],
                config=self._config,
            )
        if not response.candidates and not response.prompt_feedback:
            raise ValueError("the reply holds neither an answer nor a refusal")
        reason = response.candidates[0].finish_reason if response.candidates else None
        return Reply(text=response.text or "", finished=reason == types.FinishReason.STOP)

    @contextmanager
    def _audio_parts(self, sound: Sound | None) -> Iterator[list[Any]]:
        if sound is None:
            yield []
        elif sound.file.stat().st_size <= _LARGEST_INLINE_BYTES:
            yield [types.Part.from_bytes(data=sound.file.read_bytes(), mime_type=_FLAC)]
        else:
            uploaded = self._client.files.upload(file=sound.file, config={"mime_type": _FLAC})
            try:
                yield [types.Part.from_uri(file_uri=self._ready(uploaded).uri, mime_type=_FLAC)]
            finally:
                # A project may store less than a benchmark holds. What stays expires in two days.
                with suppress(errors.APIError, httpx2.TransportError):
                    self._client.files.delete(name=uploaded.name)

    def _ready(self, file: Any) -> Any:
        deadline = time.monotonic() + self._timeout_s
        while file.state == types.FileState.PROCESSING and time.monotonic() < deadline:
            time.sleep(_POLL_S)
            file = self._client.files.get(name=file.name)
        if file.state in (types.FileState.PROCESSING, types.FileState.FAILED):
            raise RequestFailed(f"{self._endpoint.host} could not process the uploaded audio.")
        return file
