"""How much one sentence sounds like an ad: a logistic regression, fitted to example passages."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from earmark.stages.annotators.local.ad_cues import cue_features
from earmark.stages.annotators.local.encoder import Vectors
from earmark.value import Value

# Chosen by cross-validation on the examples, with whole passages held out.
_INVERSE_PENALTY = 3.0


class AdClassifier(Value):
    vector_weights: tuple[float, ...]
    cue_weights: tuple[float, ...]
    bias: float

    def log_odds(self, texts: Sequence[str], blocks: Iterable[Vectors]) -> NDArray[np.float64]:
        """For consecutive sentences and their vectors, as if ads were as common as talk."""
        by_meaning = np.concatenate([block @ np.array(self.vector_weights) for block in blocks])
        by_cues = cue_features(texts) @ np.array(self.cue_weights)
        return np.asarray(by_meaning + by_cues + self.bias, dtype=np.float64)


def fit(
    ads: Sequence[str], talk: Sequence[str], encode: Callable[[list[str]], Iterable[Vectors]]
) -> AdClassifier:
    from sklearn.linear_model import LogisticRegression

    passages = [re.split(r"(?<=[.?!])\s+", passage) for passage in (*ads, *talk)]
    is_ad = [index < len(ads) for index, passage in enumerate(passages) for _ in passage]
    vectors = np.concatenate(list(encode([text for passage in passages for text in passage])))
    cues = np.concatenate([cue_features(passage) for passage in passages])
    # Encoders differ in how widely they spread their vectors, and one penalty must suit them all.
    spread = float(np.sqrt(vectors.var(axis=0).sum())) or 1.0
    centre = vectors.mean(axis=0, dtype=np.float64)
    regression = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=1000)
    regression.fit(np.hstack([(vectors - centre) / spread, cues]), is_ad)
    vector_weights = regression.coef_[0, : len(centre)] / spread
    return AdClassifier(
        vector_weights=vector_weights.tolist(),
        cue_weights=regression.coef_[0, len(centre) :].tolist(),
        bias=float(regression.intercept_[0] - centre @ vector_weights),
    )
