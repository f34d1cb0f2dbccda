import av
import numpy as np
import pytest
import soundfile

from earmark.errors import SetAside
from earmark.stages.audio.decode import decode_to_flac
from tests.support.recordings import write_noise


def beep_at_one_second(rate):
    time = np.arange(3 * rate) / rate
    return (0.5 * np.sin(2 * np.pi * 440 * time) * (time >= 1)).astype(np.float32)


def encode(path, codec, rate, video=False):
    with av.open(str(path), "w") as container:
        if video:
            pictures = container.add_stream("mpeg4", rate=1, width=64, height=64)
        stream = container.add_stream(codec, rate=rate, layout="mono") if codec else None
        if video:
            container.mux(pictures.encode(av.VideoFrame(64, 64, "yuv420p")) + pictures.encode())
        if stream:
            frame = av.AudioFrame.from_ndarray(beep_at_one_second(rate)[None], "flt", "mono")
            frame.sample_rate, frame.pts = rate, 0
            container.mux(stream.encode(frame) + stream.encode())
    return path


def decoded(path):
    flac = path.with_name("decoded.flac")
    audio = decode_to_flac(path, flac)
    samples, rate = soundfile.read(flac)
    assert (rate, samples.shape) == (16_000, (audio.samples,))
    return samples


def onset_s(samples):
    return np.argmax(np.abs(samples) > 0.1) / 16_000


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (44_100, 2), (48_000, 6), (96_000, 11)])
def test_any_rate_and_channel_count_keeps_its_length_and_timing(tmp_path, rate, channels):
    soundfile.write(tmp_path / "a.wav", np.tile(beep_at_one_second(rate), (channels, 1)).T, rate)
    samples = decoded(tmp_path / "a.wav")
    assert len(samples) == 48_000
    assert onset_s(samples) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize(
    ("name", "codec", "video"),
    [
        ("a.mp3", "mp3", False),
        ("a.opus", "libopus", False),
        ("a.mp4", "aac", True),
        ("a.mkv", "flac", True),
    ],
)
def test_compressed_audio_and_video_keep_their_timing(tmp_path, name, codec, video):
    samples = decoded(encode(tmp_path / name, codec, 48_000, video))
    assert len(samples) == pytest.approx(48_000, abs=800)
    assert onset_s(samples) == pytest.approx(1, abs=0.03)


def test_a_file_that_changes_rate_midway_is_decoded_whole(tmp_path):
    parts = [
        encode(tmp_path / f"{rate}.mp3", "mp3", rate).read_bytes() for rate in (48_000, 32_000)
    ]
    (tmp_path / "joined.mp3").write_bytes(b"".join(parts))
    assert len(decoded(tmp_path / "joined.mp3")) / 16_000 == pytest.approx(6, abs=0.2)


def test_the_id_follows_the_samples_not_the_container(tmp_path):
    samples, rate = soundfile.read(write_noise(tmp_path / "a.wav", 1), dtype="int16")
    soundfile.write(tmp_path / "b.flac", samples, rate)
    a, b = (decode_to_flac(tmp_path / name, tmp_path / "out.flac") for name in ("a.wav", "b.flac"))
    assert a == b


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", bytes(range(256)) * 40])
@pytest.mark.parametrize("name", ["a.mp3", "a.wav"])
def test_what_is_not_media_is_set_aside(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SetAside):
        decoded(tmp_path / name)


def test_a_video_without_sound_is_set_aside(tmp_path):
    with pytest.raises(SetAside, match="no audio track"):
        decoded(encode(tmp_path / "a.mp4", None, 0, video=True))


def test_a_playlist_cannot_pull_in_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_noise(tmp_path / "private.wav", 1)
    (tmp_path / "a.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(SetAside):
        decoded(tmp_path / "a.mp3")


def test_more_than_twelve_hours_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(13 * 3600 * 10), 10)
    with pytest.raises(SetAside, match="limit of 12 hours"):
        decoded(tmp_path / "a.wav")
