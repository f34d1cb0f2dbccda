"""A waveform's bars. A page opened from a file is not allowed to read samples itself."""

import numpy as np

from earmark.stages.audio.samples import Samples

BARS = 200
# Quiet speech is drawn at full height, but room noise must not look like speech.
_QUIETEST_FULL_SCALE = 0.05


def peaks_of(samples: Samples) -> bytes:
    """The loudest sample under each bar, from 0 to 100."""
    if not samples.size:
        return bytes(BARS)
    peaks = np.maximum.reduceat(np.abs(samples), np.arange(BARS) * samples.size // BARS)
    return bytes(np.rint(100 * peaks / max(peaks.max(), _QUIETEST_FULL_SCALE)).astype(np.uint8))
