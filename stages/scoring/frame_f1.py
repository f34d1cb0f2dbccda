"""Frame F1: the overlap of predicted and true spans, counted in frames of 10 ms."""

from collections.abc import Iterable, Sequence

from earmark.stages.scoring.key import Stretch, TrueSpans
from earmark.stages.scoring.tally import Tally

FRAME_S = 0.01


def tally_frames(predicted: Sequence[Stretch], truth: TrueSpans) -> Tally:
    """By the BLAB authors' rules for which frames are true, and where counting stops."""
    if not predicted:
        return Tally(0, 0, frames(truth.listed or truth.marked))
    true = truth.marked or truth.listed
    if truth.speech_end is not None:
        stop = max(truth.speech_end, *(start for start, _ in predicted), *(end for _, end in true))
        predicted = [(start, min(end, stop)) for start, end in predicted]
    return overlap(predicted, true)


def overlap(predicted: Sequence[Stretch], true: Sequence[Stretch]) -> Tally:
    claimed, wanted = frames(predicted), frames(true)
    return Tally(claimed + wanted - frames([*predicted, *true]), claimed, wanted)


def frames(stretches: Iterable[Stretch]) -> int:
    """How many lie in at least one of them."""
    count = reached = 0
    for start, end in sorted(stretches):
        first, last = max(int(start / FRAME_S), reached), int(end / FRAME_S)
        if last > first:
            count, reached = count + last - first, last
    return count
