"""The adapter of FFmpeg, which PyAV brings along: any media file to 16 kHz mono FLAC."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from earmark.errors import SetAside
from earmark.recording import SAMPLE_RATE, SAMPLES_PER_MS, Audio
from earmark.stages.audio.writing import new_flac

MAX_HOURS = 12
# Healthy MP3s often hold a packet or two of tag data that is not audio.
_MAX_BAD_PACKETS = 10
# A playlist posing as media would pull in other files, or URLs.
_PLAYLISTS = {"concat", "dash", "hls", "imf", "rtsp", "sdp"}
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(sorted(av.formats_available - _PLAYLISTS)),
}
# FFmpeg knows how to mix up to 7.1. Beyond that, channels are averaged.
_MOST_MIXED_CHANNELS = 8
_SAMPLE_BYTES = 2
_BLOCK_SAMPLES = 4 * SAMPLE_RATE


def decode_to_flac(source: Path, flac: Path) -> Audio:
    """Decode the main audio track, in constant memory. Raises `SetAside` with the cause."""
    checksum, samples = hashlib.sha256(), 0
    try:
        with (
            av.open(f"file:{source}", "r", options=_OPTIONS, metadata_errors="ignore") as container,
            new_flac(flac) as output,
        ):
            for block in _mono_blocks(container):
                checksum.update(block)
                output.buffer_write(block, dtype="int16")
                samples += len(block) // _SAMPLE_BYTES
                _check_length(samples / SAMPLE_RATE)
    except av.FFmpegError as error:
        raise SetAside(f"FFmpeg cannot read it as audio or video ({error.strerror}).") from None
    if samples < SAMPLES_PER_MS:
        raise SetAside("Its audio track is empty.")
    return Audio(id=checksum.hexdigest()[:16], samples=samples)


def _mono_blocks(container: InputContainer) -> Iterator[bytes]:
    resampler, shape = None, None
    for frame in _frames(container):
        # Joined files and broadcasts change rate or channels midway, and a resampler cannot.
        if (current := (frame.format.name, frame.layout.name, frame.sample_rate)) != shape:
            yield from _resampled(resampler, None)
            layout = "mono" if frame.layout.nb_channels <= _MOST_MIXED_CHANNELS else frame.layout
            resampler = av.AudioResampler("s16", layout, SAMPLE_RATE, frame_size=_BLOCK_SAMPLES)
            shape = current
        frame.pts = None
        yield from _resampled(resampler, frame)
    yield from _resampled(resampler, None)


def _resampled(resampler: av.AudioResampler | None, frame: av.AudioFrame | None) -> list[bytes]:
    blocks = resampler.resample(frame) if resampler else []
    channels = (block.to_ndarray().reshape(block.samples, -1) for block in blocks)
    return [samples.mean(axis=1).astype("<i2").tobytes() for samples in channels]


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    if not container.streams.audio:
        raise SetAside("It has no audio track.")
    stream = container.streams.best("audio") or container.streams.audio[0]
    # A header can be a poor guess from the bit rate, so only a gross excess is refused unread.
    _check_length((container.duration or 0) / av.time_base, slack=1.05)
    bad_packets = 0
    for packet in container.demux(stream):
        try:
            yield from (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))
        except av.InvalidDataError:
            bad_packets += 1
            if bad_packets > _MAX_BAD_PACKETS:
                raise SetAside("Its audio is damaged: many packets cannot be decoded.") from None


def _check_length(seconds: float, slack: float = 1) -> None:
    if seconds > MAX_HOURS * 3600 * slack:
        raise SetAside(f"It is longer than the limit of {MAX_HOURS} hours. Split it.")
