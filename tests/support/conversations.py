"""Conversations of tones, whose words, speakers and emotion are known."""

from typing import NamedTuple

import numpy as np
import soundfile

from earmark.diarization import Diarization, Turn
from earmark.recording import SAMPLE_RATE
from tests.support.emotion_model import tone
from tests.support.recordings import add_file, write_whisperx
from tests.support.transcripts import WORD_MS, transcript_of


class Line(NamedTuple):
    speaker: str
    valence: float = 0.5
    arousal: float = 0.5
    text: str = "We walked along the river for miles that day."


def add_conversation(workspace, folder, lines, language="en", rate=SAMPLE_RATE, channels=1):
    """The recording, and its true diarization."""
    transcript = transcript_of([line.text for line in lines], language)
    seconds = [len(line.text.split()) * WORD_MS / 1000 for line in lines]
    tones = [tone(s, x.valence, x.arousal, rate) for s, x in zip(seconds, lines, strict=True)]
    path = folder / f"talk-{len(workspace.catalogue.all())}.wav"
    soundfile.write(path, np.tile(np.concatenate(tones)[:, None], channels), rate)
    words = write_whisperx(path.with_suffix(".json"), transcript)
    spoken = zip(transcript.sentences, lines, strict=True)
    turns = tuple(Turn(span=sentence.span, speaker=line.speaker) for sentence, line in spoken)
    return add_file(workspace, path, transcript=words).recording, Diarization(turns=turns)
