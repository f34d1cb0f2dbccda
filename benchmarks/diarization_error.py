"""Diarization error rate by pyannote.metrics, with overlapping speech scored.

The folder holds NAME.flac and NAME.rttm.
"""

from collections.abc import Iterable
from typing import Any

from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm
from pyannote.metrics.diarization import DiarizationErrorRate

from benchmarks.speech import added, from_command_line
from earmark.diarization import Turn
from earmark.stages.speakers.diarization import diarize

PARTS = ("missed detection", "false alarm", "confusion")


def annotation_of(turns: Iterable[Turn]) -> Any:
    annotation = Annotation()
    for track, turn in enumerate(turns):
        annotation[Segment(turn.span.start_s, turn.span.end_s), track] = turn.speaker
    return annotation


def main() -> None:
    # pyannote's collar is the whole width, on both sides of a boundary together.
    metrics = {"no collar": DiarizationErrorRate(), "±0.25 s": DiarizationErrorRate(collar=0.5)}
    with from_command_line(__doc__) as (context, data):
        for file in sorted(data.glob("*.flac")):
            recording = added(context, file)
            [truth] = load_rttm(file.with_suffix(".rttm")).values()
            found = annotation_of(diarize(context, recording).value.turns)
            for metric in metrics.values():
                metric(truth, found, uem=Timeline([Segment(0, recording.audio.span.end_s)]))
    for name, metric in metrics.items():
        parts = ", ".join(f"{part} {metric[part] / metric['total']:.1%}" for part in PARTS)
        print(f"{name:10}DER {abs(metric):.1%}: {parts}")


if __name__ == "__main__":
    main()
