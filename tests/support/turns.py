"""Diarizations written out by hand, and a diarizer that gives them."""

from earmark.diarization import Diarization, Turn
from earmark.span import Span
from earmark.stages.speakers import diarization


def seconds(start, end):
    return Span.from_seconds(start, end)


def diarization_of(*turns, **others):
    """Each turn is a speaker, a start and an end, in seconds."""
    listed = [Turn(speaker=speaker, span=seconds(start, end)) for speaker, start, end in turns]
    return Diarization(turns=tuple(sorted(listed, key=lambda t: t.span.start_ms)), **others)


def diarize_as(monkeypatch, folder, result):
    (folder / "diarizer").mkdir(exist_ok=True)
    monkeypatch.setenv("EARMARK_DIARIZATION__MODEL", str(folder / "diarizer"))
    monkeypatch.setattr(diarization, "_compute", lambda *_: result)
