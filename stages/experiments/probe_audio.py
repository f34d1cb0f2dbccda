"""Long silence or noise, with or without a clip in it."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from earmark.recording import SAMPLE_RATE, Audio
from earmark.stages.audio.writing import new_flac

Filler = Literal["silence", "noise"]
Pcm = NDArray[np.int16]

# 26 dB below full scale, about the level of recorded speech.
_NOISE_DEVIATION = 0.05 * 2**15
_BLOCK = 60 * SAMPLE_RATE


def write_filled(
    path: Path, filler: Filler, seed: int, samples: int, clip: Pcm | None = None, at: int = 0
) -> Audio:
    """The clip stays clean: it takes the filler's place, from sample `at` on."""
    chance, digest = np.random.default_rng(seed), hashlib.sha256()
    inserted = np.zeros(0, np.int16) if clip is None else clip

    def filling(count: int) -> Iterator[Pcm]:
        deviation = _NOISE_DEVIATION * (filler == "noise")
        for done in range(0, count, _BLOCK):
            yield chance.normal(0, deviation, min(_BLOCK, count - done)).round().astype(np.int16)

    with new_flac(path) as flac:
        for blocks in (filling(at), [inserted], filling(samples - at - len(inserted))):
            for block in blocks:
                flac.write(block)
                digest.update(block.tobytes())
    return Audio(id=digest.hexdigest()[:16], samples=samples)
