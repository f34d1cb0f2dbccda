"""Settings of the BLAB tasks."""

from typing import Self

from pydantic import Field, model_validator

from earmark.settings.section import Section


class BlabSettings(Section):
    """What all BLAB tasks share."""

    blab_preset = {"min_minutes": 15, "max_minutes": 120}

    seed: int = 0
    """Decides every random choice, such as each item's wording."""
    min_minutes: float = Field(default=0, ge=0)
    """Shorter recordings give no items."""
    max_minutes: float = Field(default=720, gt=0)
    """Longer recordings give no items."""

    @model_validator(mode="after")
    def _admits_some_length(self) -> Self:
        if self.min_minutes > self.max_minutes:
            raise ValueError("min_minutes is above max_minutes")
        return self


class AdSettings(Section):
    """Advertisement localization."""

    blab_preset = {"chunk_sentences": 20, "release_without_ads": False}

    chunk_sentences: int = Field(default=20, ge=1)
    """Sentences that an LLM judges per request."""
    local_model: str = "intfloat/e5-small-v2"
    """The sentence encoder of the local provider: a Hub id or a folder."""
    release_without_ads: bool = True
    """Whether a recording with no ad is released, with an empty answer."""
