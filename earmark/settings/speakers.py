"""Settings of diarization and of the tasks that count and time."""

from earmark.settings.section import Section


class DiarizationSettings(Section):
    """Who speaks when."""


class EventSettings(Section):
    """Event duration."""
