"""Settings of BLAB-mini."""

from pydantic import Field, NonNegativeInt

from earmark.settings.section import Section


class MiniSettings(Section):
    """BLAB-mini: short clips cut from a release."""

    blab_preset = {
        "counts": {
            "word_localization": 178,
            "named_entity_localization": 107,
            "speaker_number_estimation": 200,
            "entire_duration": 200,
            "event_duration": 128,
        }
    }

    max_seconds: int = Field(default=30, ge=5, le=300)
    """The longest clip."""
    clips_per_recording: int = Field(default=2, ge=1)
    """For each task that `counts` does not name."""
    counts: dict[str, NonNegativeInt] = {}
    """Clips wanted in all, by task, such as {word_localization = 178}."""
