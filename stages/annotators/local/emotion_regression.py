"""Valence and arousal of one sentence: a ridge regression, fitted to rated examples."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.stages.annotators.local.encoder import Vectors
from earmark.value import Value

Table = NDArray[np.float64]
"""A row for each sentence."""

_PENALTY = 1.0


class EmotionRegression(Value):
    """Every pair is valence, then arousal."""

    vector_weights: tuple[tuple[float, float], ...]
    cue_weights: tuple[tuple[float, float], ...]
    bias: tuple[float, float]

    def ratings(self, texts: Sequence[str], blocks: Iterable[Vectors]) -> Table:
        weights = np.array(self.vector_weights)
        by_meaning = np.concatenate([block @ weights for block in blocks])
        by_cues = cue_features(texts) @ np.array(self.cue_weights)
        return np.asarray(np.clip(by_meaning + by_cues + self.bias, 0, 1))


def fit(texts: Sequence[str], blocks: Iterable[Vectors], ratings: Table) -> EmotionRegression:
    from sklearn.linear_model import Ridge

    vectors = np.concatenate(list(blocks)).astype(np.float64)
    # Encoders differ in how widely they spread their vectors, and one penalty must suit them all.
    spread = float(np.sqrt(vectors.var(axis=0).sum())) or 1.0
    ridge = Ridge(alpha=_PENALTY).fit(np.hstack([vectors / spread, cue_features(texts)]), ratings)
    weights, width = ridge.coef_.T, vectors.shape[1]
    return EmotionRegression(
        vector_weights=(weights[:width] / spread).tolist(),
        cue_weights=weights[width:].tolist(),
        bias=ridge.intercept_.tolist(),
    )


def cue_features(texts: Sequence[str]) -> Table:
    """What sentence vectors blur: the sign and strength of the words, and exclamation."""
    rows = []
    for text in texts:
        sentiment = _lexicon().polarity_scores(text)["compound"]
        rows.append([sentiment / 2, abs(sentiment) / 2, ("!" in text) / 2])
    return np.array(rows, dtype=np.float64)


@cache
def _lexicon() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
