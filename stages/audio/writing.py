"""Writes FLAC files, and notices when one is cut short."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from earmark.recording import SAMPLE_RATE


@contextmanager
def new_flac(path: Path) -> Iterator[soundfile.SoundFile]:
    """16 kHz mono. Raises `OSError` unless it was written whole."""
    try:
        with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1, "PCM_16", format="FLAC") as flac:
            yield flac
            samples = flac.frames
        # The last block is written on closing, which reports no failure.
        if samples:
            with soundfile.SoundFile(path) as written:
                written.seek(samples - 1)
    except soundfile.LibsndfileError:
        raise OSError(f"{path} cannot be written. Check that its disk has room.") from None
