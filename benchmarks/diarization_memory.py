"""Peak memory, speed and steadiness of labels on four hours of readers who take turns.

The folder holds a subfolder for each reader. Their utterances repeat, in a new order each time.
"""

import random
import resource
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.readers import Utterance, compose, readers_in, shuffled
from benchmarks.speech import added, from_command_line
from earmark.diarization import Turn
from earmark.recording import SAMPLE_RATE
from earmark.stages.speakers.diarization import diarize

HOURS = 4


def endless_talk(readers: Sequence[Path]) -> Iterator[Utterance]:
    lot, left = random.Random(0), HOURS * 3600.0
    while True:
        for reader, samples in shuffled(readers, lot, (1, 3)):
            yield reader, samples
            if (left := left - len(samples) / SAMPLE_RATE) <= 0:
                return


def steadiness(truth: Sequence[Turn], found: Sequence[Turn]) -> float:
    """The share of labelled speech that bears its reader's label, where no two share one."""
    heard: dict[str, Counter[str]] = defaultdict(Counter)
    for true in truth:
        for turn in found:
            heard[turn.speaker][true.speaker] += turn.span.overlap_ms(true.span)
    best: Counter[str] = Counter()
    for readers in heard.values():
        [(reader, ms)] = readers.most_common(1)
        best[reader] = max(best[reader], ms)
    return best.total() / sum(readers.total() for readers in heard.values())


def main() -> None:
    with from_command_line(__doc__) as (context, data), tempfile.TemporaryDirectory() as scratch:
        file, readers = Path(scratch, "long.wav"), readers_in(data)
        truth = compose(file, endless_talk(readers))
        recording = added(context, file)
        started = time.perf_counter()
        turns = diarize(context, recording).value.turns
        speed = recording.audio.span.end_s / (time.perf_counter() - started)
    unit = 1 if sys.platform == "darwin" else 1024
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(f"{recording.audio.span.end_s / 3600:.1f} hours at {speed:.0f} times real time")
    print(f"Peak memory {peak_gb:.2f} GB")
    print(f"{len({turn.speaker for turn in turns})} labels for {len(readers)} readers")
    print(f"{steadiness(truth, turns):.1%} of speech bears its reader's label")


if __name__ == "__main__":
    main()
