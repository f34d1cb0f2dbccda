"""Whether a shortcut beats chance by more than luck would."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from earmark.stages.audit.cases import Case, spans_of
from earmark.stages.audit.result import Shortcut, ShortcutName
from earmark.stages.scoring import resampling
from earmark.stages.scoring.frame_f1 import FRAME_S, overlap
from earmark.stages.scoring.key import Stretch
from earmark.stages.scoring.resampling import exact_interval, percent

# An audit makes some twenty checks, and at 95% one of them would often cry wolf.
MISS_RATE = 0.01
# Fewer than this show too little of how recordings differ.
FEWEST_RECORDINGS = 10


def by_accuracy(
    name: ShortcutName,
    description: str,
    cases: Sequence[Case],
    right: Sequence[bool],
    chances: Sequence[float],
    best_of: int = 1,
) -> Shortcut:
    """`best_of` is how many guesses this one was picked from, after seeing the answers."""
    interval = exact_interval(fmean(right), _effective_size(cases, right), 1 - MISS_RATE / best_of)
    chance = percent(fmean(chances), 1)
    return Shortcut(
        task=cases[0].task,
        name=name,
        description=description,
        metric="accuracy",
        score=percent(sum(right), len(right)),
        interval=interval,
        chance=chance,
        items=len(cases),
        flagged=interval[0] > chance,
    )


def by_frames(
    name: ShortcutName,
    description: str,
    cases: Sequence[Case],
    guesses: Sequence[Sequence[Stretch]],
) -> Shortcut:
    """Chance is what the same guesses score when moved to a random place in their recordings."""
    tallies = [overlap(guess, spans_of(case)) for case, guess in zip(cases, guesses, strict=True)]
    lucky_hits = sum(
        tally.claimed * tally.true / max(1, (case.duration_ms or 0) / 1000 / FRAME_S)
        for case, tally in zip(cases, tallies, strict=True)
    )
    sums = resampling.by_recording([case.recording for case in cases], tallies)
    with_spans = len({case.recording for case in cases if spans_of(case)})
    interval = resampling.interval(sums, 1 - MISS_RATE) if with_spans >= FEWEST_RECORDINGS else None
    doubled_hits, whole = sums.sum(axis=0)
    chance = percent(2 * lucky_hits, whole)
    return Shortcut(
        task=cases[0].task,
        name=name,
        description=description,
        metric="frame F1",
        score=percent(doubled_hits, whole),
        interval=interval,
        chance=chance,
        items=len(cases),
        # By a point, since a guess that covers everything equals chance but for rounding.
        flagged=interval is not None and interval[0] > chance + 1,
    )


def _effective_size(cases: Sequence[Case], right: Sequence[bool]) -> float:
    """How many independent items these are worth, given that those of a recording are alike."""
    sizes = Counter(case.recording for case in cases)
    hits = Counter(case.recording for case, hit in zip(cases, right, strict=True) if hit)
    share, count = fmean(right), len(sizes)
    spread = sum((hits[name] - share * size) ** 2 for name, size in sizes.items())
    if count == len(cases) or count < FEWEST_RECORDINGS or share in (0, 1):
        # Too little to tell how alike they are, so assume the worst.
        return len(cases) ** 2 / sum(size**2 for size in sizes.values())
    variance = spread / len(cases) ** 2 * count / (count - 1)
    return min(len(cases), share * (1 - share) / variance) if variance else len(cases)
