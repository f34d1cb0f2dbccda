"""Settings of the emotion that an annotator reads in text."""

from pydantic import Field

from earmark.settings.section import Section


class TextEmotionSettings(Section):
    """Emotion in text."""

    batch_utterances: int = Field(default=25, ge=1)
    """Utterances that an LLM rates per request."""
    local_model: str = "sentence-transformers/all-mpnet-base-v2"
    """The sentence encoder of the local provider: a Hub id or a folder."""
