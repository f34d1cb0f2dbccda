"""What the embeddings say against the clustering: voices it may have split, or passed over."""

from collections.abc import Iterator, Mapping

import numpy as np

from earmark.diarization import Resemblance
from earmark.span import Span
from earmark.stages.speakers.windows import Vectors, Windows, unit

# A shorter embedding is unlike everyone's, its own speaker's included.
_LEAST_HEARD_MS = 2_500
# Cosines: with the nearest known voice, and between two windows of one stranger.
_UNLIKE, _SAME = 0.45, 0.5
_FEWEST_WINDOWS = 2


def resemblances(voices: Mapping[str, Vectors]) -> Iterator[Resemblance]:
    """`voices` has those who talk most first."""
    speakers, vectors = list(voices), [unit(vector) for vector in voices.values()]
    for at in range(1, len(speakers)):
        likeness = np.stack(vectors[:at]) @ vectors[at]
        other = speakers[int(likeness.argmax())]
        # Rounded, so that another processor's last digits change no stored result.
        yield Resemblance(
            speaker=speakers[at], other=other, likeness=round(float(likeness.max()), 2)
        )


def strangers(windows: Windows, voices: Vectors) -> list[Span]:
    """Clustering gives someone who says one sentence the label of whoever is least unlike them."""
    if not len(voices):
        return []
    frame_ms = windows.length_ms / windows.active.shape[1]
    alone = windows.active & (windows.active.sum(axis=2, keepdims=True, dtype=np.int8) == 1)
    heard_ms, vectors = alone.sum(axis=1) * frame_ms, unit(windows.embeddings)
    odd = (heard_ms >= _LEAST_HEARD_MS) & ((vectors @ unit(voices).T).max(axis=2) < _UNLIKE)
    left = np.argwhere(odd)[np.argsort(-heard_ms[odd], kind="stable")]
    samples = []
    while len(left):
        window, slot = left[0]
        same = vectors[left[:, 0], left[:, 1]] @ vectors[window, slot] >= _SAME
        same[0] = True
        if same.sum() >= _FEWEST_WINDOWS:
            frames = np.flatnonzero(alone[window, :, slot])[[0, -1]]
            start, end = (windows.starts_ms[window] + frames * frame_ms) / 1000
            samples.append(Span.from_seconds(start, end))
        left = left[~same]
    return sorted(samples, key=lambda span: span.start_ms)
