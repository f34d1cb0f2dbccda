"""Settings of the translation of EXAM² questions."""

import re
from typing import Annotated

from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from earmark.settings.section import Section


class TranslationSettings(Section):
    """Translation of EXAM² questions, by the provider of [annotator]."""

    languages: Annotated[tuple[str, ...], NoDecode] = ("de", "es", "ja", "ms", "zh")
    """ISO 639-1 codes. An empty list keeps the questions in English only."""
    model: str = Field(default="facebook/m2m100_418M", min_length=1)
    """The local provider's model, a Hub id or a folder: M2M-100, MADLAD-400, Marian or T5."""
    glossary: str = ""
    """A CSV or XLSX file of terms, with a column "en" and one for each language."""
    batch: bool = False
    """Use the LLM provider's batch API, which is cheaper and can take a day."""
    poll_s: float = Field(default=60, gt=0)
    """How long to wait between looks at a batch."""

    @field_validator("languages", mode="before")
    @classmethod
    def _from_a_variable(cls, listed: object) -> object:
        return re.findall(r"""[^\s,;"'\[\]]+""", listed) if isinstance(listed, str) else listed

    @field_validator("languages")
    @classmethod
    def _are_codes(cls, languages: tuple[str, ...]) -> tuple[str, ...]:
        codes = dict.fromkeys(language.strip().lower() for language in languages)
        for code in codes:
            if not re.fullmatch("[a-z]{2}", code):
                raise ValueError(f'{code!r} is not a two-letter code, such as "de"')
        # English is the source, and always there.
        return tuple(code for code in codes if code != "en")
