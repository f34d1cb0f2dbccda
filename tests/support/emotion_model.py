"""A small ONNX graph with the signature of audeering's model, and tones that steer it.

It hears arousal in a tone's loudness and valence in its pitch. It knows nothing of emotion.
"""

import numpy as np
import onnx
from onnx import parser

from earmark.recording import SAMPLE_RATE

LABELS = ["arousal", "dominance", "valence"]
_LOUDNESS_GAIN = 2

_GRAPH = f"""
<ir_version: 8, opset_import: ["" : 17]>
emotion (float[1, time] signal) => (float[1, 1024] hidden_states, float[1, 3] logits)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] last = {{-1}},
 int64[1] end = {{1000000000}}, int64[2] wide = {{1, 1024}}, float tiny = {{0.000001}},
 float gain = {{{_LOUDNESS_GAIN * np.pi / 2}}}, float two = {{2.0}},
 float[1, 1] dominance = {{0.5}}>
{{
    size = Abs(signal)
    loudness = ReduceMean(size)
    earlier = Slice(signal, zero, last, one)
    later = Slice(signal, one, end, one)
    step = Sub(later, earlier)
    step_size = Abs(step)
    motion = ReduceMean(step_size)
    floored = Add(loudness, tiny)
    pitch = Div(motion, floored)
    arousal = Mul(loudness, gain)
    valence = Mul(pitch, two)
    logits = Concat<axis = 1>(arousal, dominance, valence)
    hidden_states = Expand(loudness, wide)
}}
"""


def write_emotion_model(folder, labels=LABELS):
    """With no labels there is no model.yaml."""
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(parser.parse_model(_GRAPH), folder / "model.onnx")
    if labels:
        import audonnx

        model = audonnx.Model(str(folder / "model.onnx"), labels={"logits": labels})
        model.to_yaml(str(folder / "model.yaml"))
    return folder


def tone(seconds, valence, arousal, rate=SAMPLE_RATE):
    """What the graph scores so, to about 0.01."""
    hertz = np.arcsin(valence / 4) / np.pi * SAMPLE_RATE
    times = np.arange(round(seconds * rate)) / rate
    return (arousal / _LOUDNESS_GAIN * np.sin(2 * np.pi * hertz * times)).astype(np.float32)
