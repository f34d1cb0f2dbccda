"""The search for each letter's frame. It gives WhisperX's times, without its Python loops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

LogChances = NDArray[np.float32]
"""By frame and letter."""
_TAIL_S = 0.1
# A word's first letter is marked about this long after it begins.
_LAG_S = 0.05


@dataclass(frozen=True)
class Timed:
    start_s: float
    end_s: float
    score: float


def blank_of(alphabet: Mapping[str, int]) -> int:
    return alphabet.get("<pad>", alphabet.get("[pad]", 0))


def time_words(
    heard: LogChances, seconds: float, words: Sequence[str], gap: str, alphabet: Mapping[str, int]
) -> list[Timed] | None:
    """`gap` is the letter between words, if there is one. None if the words cannot fit."""
    blank = blank_of(alphabet)
    # A letter that the model does not know matches whatever else is heard best.
    anything = np.delete(heard, blank, axis=1).max(axis=1)
    letters = [alphabet.get(letter.lower(), -1) for letter in gap.join(words)]
    spoken = np.column_stack([heard, anything])[:, letters]
    starts = _first_frames(spoken, heard[:, blank])
    if starts is None:
        return None
    # A letter lasts until the next begins.
    edges = np.append(starts, starts[-1] + 1)
    chances = np.exp(heard[: edges[-1], blank])
    chances[starts] = np.exp(spoken[starts, np.arange(len(letters))])
    scores = (np.add.reduceat(chances, starts) / np.diff(edges)).tolist()
    times = (edges * (seconds / len(heard))).tolist()
    timed, first = [], 0
    for word in words:
        last = first + len(word)
        timed.append(Timed(times[first], times[last], fmean(scores[first:last])))
        first = last + len(gap)
    return timed


def with_tails(words: Sequence[Timed], seconds: float) -> list[Timed]:
    """The aligner marks where a letter begins, so a word before a pause sounds on past its end."""
    limits = [word.start_s - _LAG_S for word in words[1:]] + [seconds]
    return [
        replace(word, end_s=max(word.end_s, min(word.end_s + _TAIL_S, limit)))
        for word, limit in zip(words, limits, strict=True)
    ]


def _first_frames(spoken: LogChances, silent: NDArray[np.float32]) -> NDArray[np.int64] | None:
    """Viterbi: each frame either sounds the next letter or is blank."""
    frames, letters = spoken.shape
    best = np.full(letters + 1, -np.inf, dtype=np.float32)
    best[0] = 0
    sounded = np.empty((frames, letters), dtype=np.bool_)
    finished = np.empty(frames, dtype=np.float32)
    for frame in range(frames):
        moved_on = best[:-1] + spoken[frame]
        best += silent[frame]
        np.greater(moved_on, best[1:], out=sounded[frame])
        np.maximum(moved_on, best[1:], out=best[1:])
        finished[frame] = best[-1]
    frame = int(finished.argmax())
    if not np.isfinite(finished[frame]):
        return None
    starts = np.empty(letters, dtype=np.int64)
    for letter in reversed(range(letters)):
        while not sounded[frame, letter]:
            frame -= 1
        starts[letter] = frame
        frame -= 1
    return starts
