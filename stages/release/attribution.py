"""ATTRIBUTION.md: the credit that the recordings' licences ask for."""

from collections.abc import Iterable

from earmark.exam import NO_LICENCE
from earmark.licence import licence_url
from earmark.span import clock
from earmark.stages.markdown import table
from earmark.stages.release.manifest import ReleasedRecording

_HEAD = """\
# Attribution

Each recording stays under its own licence. All were changed in the same way: converted to
16 kHz mono FLAC, without any video.
"""


def attribution(recordings: Iterable[ReleasedRecording]) -> str:
    rows = [
        (
            f"audio/{recording.audio.file_name}",
            _title(recording),
            recording.credit.line or "not given",
            _licence(recording.credit.licence),
            recording.credit.url or "",
        )
        for recording in recordings
    ]
    return f"{_HEAD}\n{table(('File', 'Title', 'Credit', 'Licence', 'Source'), rows)}\n"


def _licence(name: str) -> str:
    if name == NO_LICENCE:
        return "not stated by its source: find out before you share or reuse it"
    return f"{name} {licence_url(name) or ''}"


def _title(recording: ReleasedRecording) -> str:
    excerpt = f" (an excerpt, from {clock(recording.clip.offset_ms)})" if recording.clip else ""
    return recording.credit.title + excerpt
