"""Settings of the emotion tasks."""

from typing import Literal

from pydantic import Field

from earmark.settings.section import Section

AUDEERING_URL = "https://zenodo.org/record/6221127/files/w2v2-L-robust-12.6bc4a7fd-1.1.0.zip"

Rule = Literal["any", "both"]


class EmotionSettings(Section):
    """Emotion ranking and emotion reasoning. Valence and arousal run from 0 to 1."""

    blab_preset = {"divergence_threshold": 0.3, "divergence_rule": "any", "max_segments": 4}

    model: str = Field(default=AUDEERING_URL, min_length=1)
    """The URL of a zip file, which is downloaded once, or a folder that holds model.onnx. The
    default is audeering's model. Its licence, CC BY-NC-SA 4.0, allows non-commercial use only."""
    languages: tuple[str, ...] = Field(default=("en",), min_length=1)
    """Recordings in other languages give no items. audeering's model was trained on English."""
    min_segment_s: float = Field(default=2, ge=0.5, le=30)
    """Shorter stretches of one person's speech are not scored."""
    window_s: float = Field(default=10, ge=1, le=60)
    """A longer segment is scored in equal parts of at most this length, which are averaged."""
    divergence_threshold: float = Field(default=0.3, ge=0, lt=1)
    """Ranking asks only where the audio's and the text's scores differ by more than this."""
    divergence_rule: Rule = "any"
    """With "any", either valence or arousal must differ; with "both", each of them."""
    max_segments: int = Field(default=4, ge=1)
    """Segments per recording that become ranking questions."""
    level_margin: float = Field(default=0.03, ge=0, lt=0.1)
    """Ranking skips a score that is closer than this to the edge between two levels."""
    reasoning_margin: float = Field(default=0.1, gt=0, le=0.5)
    """Reasoning needs this lead in mean arousal, half of it in spread, or twice it for a shift."""
