"""Settings of the emotion tasks."""

from earmark.settings.section import Section


class EmotionSettings(Section):
    """Valence and arousal."""
