"""Settings of the emotion that an annotator reads in text."""

from earmark.settings.section import Section


class TextEmotionSettings(Section):
    """Emotion in text."""
