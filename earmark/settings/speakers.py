"""Settings of diarization and of the tasks that count and time."""

from typing import Self

from pydantic import Field, model_validator

from earmark.settings.section import Section


class DiarizationSettings(Section):
    """Who speaks when, and speaker number estimation."""

    blab_preset = {"release_min_speakers": 4, "release_max_speakers": 80}

    model: str = "pyannote/speaker-diarization-community-1"
    """A pyannote.audio pipeline: a Hub id or a folder with a config.yaml. The default is gated:
    accept its terms on its Hub page, and set HF_TOKEN."""
    release_min_speakers: int = Field(default=1, ge=0)
    """Speaker number items with fewer speakers are not released. The count is never forced."""
    release_max_speakers: int = Field(default=1000, ge=1)
    """Nor are those with more."""

    @model_validator(mode="after")
    def _admits_some_count(self) -> Self:
        if self.release_min_speakers > self.release_max_speakers:
            raise ValueError("release_min_speakers is above release_max_speakers")
        return self


class EventSettings(Section):
    """Event duration."""
