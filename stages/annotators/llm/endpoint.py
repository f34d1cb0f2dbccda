"""Which model is asked, where, and with which key."""

import os
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import urlsplit

from earmark.errors import Unavailable
from earmark.hashing import digest
from earmark.provenance import ModelRef
from earmark.redaction import MASK, redact
from earmark.settings.annotator import AnnotatorSettings, Provider, url_fault
from earmark.settings.images import ImageSettings

_DEFAULT_MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-5.4-mini"}
_DEFAULT_IMAGE_MODEL = "gpt-image-2.6-flare"
_DEFAULT_URLS = {
    "anthropic": "https://api.anthropic.com",
    "gemini": "https://generativelanguage.googleapis.com",
    "openai": "https://api.openai.com/v1",
}
_KEYLESS = {"annotator": "local", "images": "diffusers"}
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Endpoint:
    """Holds no key, so that no repr or traceback can show one."""

    provider: Provider | Literal["gemini"]
    model: str
    url: str
    section: str | None = "annotator"
    """The settings that chose it, for messages. None if a command's options did."""

    @classmethod
    def of(cls, settings: AnnotatorSettings) -> Self:
        provider = settings.provider
        model = _DEFAULT_MODELS[provider] if settings.model == "auto" else settings.model
        return cls(provider, model, _url(provider, settings.base_url))

    @classmethod
    def for_images(cls, settings: ImageSettings) -> Self:
        model = settings.model or _DEFAULT_IMAGE_MODEL
        return cls("openai", model, _url("openai", settings.base_url.strip()), "images")

    @classmethod
    def for_evaluation(cls, provider: Literal["openai", "gemini"], model: str, url: str) -> Self:
        return cls(provider, model, _url(provider, url), None)

    @property
    def is_custom(self) -> bool:
        return self.url != _DEFAULT_URLS[self.provider]

    @property
    def fingerprint(self) -> str | None:
        """Tells servers apart in recipes, which are published, without giving an address away."""
        return digest(self.url)[:16] if self.is_custom else None

    @property
    def model_ref(self) -> ModelRef:
        return ModelRef(name=self.model, revision=self.provider)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def key_variable(self) -> str:
        return f"{self.provider.upper()}_API_KEY"

    @property
    def url_setting(self) -> str:
        setting = f"{self.section}.base_url" if self.section else "--base-url"
        return f"{setting} (or {self.provider.upper()}_BASE_URL)"

    @property
    def model_setting(self) -> str:
        return f"{self.section}.model" if self.section else "--model"

    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    def require_usable(self) -> None:
        """Refuse what a client would choke on, and then repeat in its logs."""
        if fault := url_fault(self.url):
            raise Unavailable(f"{self.url_setting} {fault}.")
        key = self.key()
        if not key and not (self.provider == "openai" and self.is_custom):
            keyless = (
                f'set {self.section}.provider to "{_KEYLESS[self.section]}"'
                if self.section
                else "name a Transformers model"
            )
            raise Unavailable(
                f"{self.key_variable} is not set. Export it, or {keyless}, which needs no key."
            )
        if not (key.isascii() and key.isprintable()):
            raise Unavailable(
                f"{self.key_variable} holds a line break or another character that no key has. "
                "Copy the key again."
            )

    def quote(self, said: str) -> str:
        """A server's words, fit to show. Masking comes first: a key cut in two would not match."""
        if key := self.key():
            said = said.replace(key, MASK)
        return " ".join(redact(said).split())[:_LONGEST_QUOTE].rstrip(".")


def _url(provider: str, configured: str) -> str:
    variable = os.environ.get(f"{provider.upper()}_BASE_URL", "").strip()
    return (configured or variable or _DEFAULT_URLS[provider]).rstrip("/")
