"""Settings of audio captioning."""

from earmark.settings.section import Section


class CaptionSettings(Section):
    """Captions for the EXAM² clips that were imported without one."""

    model: str = ""
    """An audio-captioning model of Whisper's architecture, a Hub id or a folder."""
    prefix: str = ""
    """What the model was trained to begin with, such as "clotho > caption: "."""
