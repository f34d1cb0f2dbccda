"""From scores of single sentences to whole ads, by a two-state hidden Markov model."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from earmark.stages.annotators.interface import AdFindings, Passage
from earmark.stages.annotators.local.ad_cues import announces_ad, announces_return
from earmark.transcript import Sentence

Floats = NDArray[np.float64]

# Priors, per sentence: a break about every twenty minutes, which lasts about one minute.
_STARTS = 1 / 300
_ENDS = 1 / 15
_OPENS_WITH_AD = 0.2
# How much likelier a change is where the words announce it, or after a pause.
_ANNOUNCED = 20
_AFTER_PAUSE = 3
_PAUSE_MS = 1000
# Neighbouring sentences are not independent witnesses, and "Yeah." is hardly one at all.
_EVIDENCE_SHARE = 0.7
_FULL_SENTENCE_WORDS = 8

_AD = 0.5
_NEAR_MISS = 0.1


def find_passages(sentences: Sequence[Sentence], log_odds: Floats) -> AdFindings:
    words = np.array([len(sentence.words) for sentence in sentences])
    evidence = _EVIDENCE_SHARE * np.minimum(1, words / _FULL_SENTENCE_WORDS) * log_odds
    chances = _posterior(evidence, [_transition(*pair) for pair in pairwise(sentences)])
    # The fringe of a found ad is no near miss.
    near_misses = (
        run for run in _runs(chances, _NEAR_MISS) if chances[run.first : run.last + 1].max() < _AD
    )
    return AdFindings(ads=tuple(_runs(chances, _AD)), near_misses=tuple(near_misses))


def _transition(before: Sentence, after: Sentence) -> Floats:
    """Weights from talk or ad (rows) to talk or ad (columns)."""
    pause = _AFTER_PAUSE if after.span.start_ms - before.span.end_ms >= _PAUSE_MS else 1
    starts = _STARTS * pause * (_ANNOUNCED if announces_ad(before.text, after.text) else 1)
    ends = _ENDS * pause * (_ANNOUNCED if announces_return(before.text, after.text) else 1)
    weights = np.array([[1, starts], [ends, 1]])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _posterior(evidence: Floats, transitions: Sequence[Floats]) -> Floats:
    """Each sentence's probability of being in an ad, by the forward-backward algorithm."""
    likelihood = np.column_stack([np.ones(len(evidence)), np.exp(evidence)])
    forward, backward = np.ones_like(likelihood), np.ones_like(likelihood)
    forward[0] = likelihood[0] * [1 - _OPENS_WITH_AD, _OPENS_WITH_AD]
    for at, transition in enumerate(transitions):
        step = (forward[at] @ transition) * likelihood[at + 1]
        forward[at + 1] = step / step.sum()
    for at in reversed(range(len(transitions))):
        step = transitions[at] @ (likelihood[at + 1] * backward[at + 1])
        backward[at] = step / step.sum()
    both = forward * backward
    return np.asarray(both[:, 1] / both.sum(axis=1))


def _runs(chances: Floats, least: float) -> Iterator[Passage]:
    for reaches, group in groupby(range(len(chances)), key=lambda at: chances[at] >= least):
        if reaches:
            run = list(group)
            # Rounded, so that another processor's last digits change no stored result.
            confidence = round(float(chances[run].mean()), 2)
            yield Passage(first=run[0], last=run[-1], confidence=confidence)
