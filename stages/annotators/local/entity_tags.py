"""Joins a tagger's tokens into names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from earmark.stages.annotators.local.token_classifier import Token
from earmark.stages.entities.mentions import LEAST_CONFIDENCE

_LEAST_NEAR_MISS = 0.2
_NAME = re.compile(r"\w.*\w|\w")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s?\W*$")


@dataclass(frozen=True)
class Tagged:
    place: range
    tag: str
    confidence: float


def names(passage: str, tokens: Sequence[Token], offset: int) -> Iterator[Tagged]:
    """`offset` is where the passage starts in the transcript."""
    runs: list[list[Token]] = []
    previous = None
    for token in tokens:
        if token.probability < _LEAST_NEAR_MISS:
            previous = None
            continue
        if previous and _continues(passage, previous, token):
            runs[-1].append(token)
        else:
            runs.append([token])
        previous = token
    for run in runs:
        start = run[0].start
        if name := _NAME.search(_POSSESSIVE.sub("", passage[start : run[-1].stop])):
            place = range(offset + start + name.start(), offset + start + name.end())
            yield Tagged(place, run[0].tag, fmean(token.probability for token in run))


def _continues(passage: str, previous: Token, token: Token) -> bool:
    """A doubtful word neither stretches a sure name nor drags it under the threshold."""
    if (previous.probability >= LEAST_CONFIDENCE) != (token.probability >= LEAST_CONFIDENCE):
        return False
    touches = previous.stop == token.start and not passage[token.start].isspace()
    return token.tag == previous.tag and (touches or not token.begins)
