"""Sorts names into categories by their likeness to examples: "Jaws" is like "Titanic"."""

from collections.abc import Mapping

import numpy as np

from earmark.stages.annotators.local.encoder import Vectors

_NEIGHBOURS = 3
_TEMPERATURE = 0.25


def likeliest(name: Vectors, examples: Mapping[str, Vectors], others: Vectors) -> tuple[str, float]:
    """The closest category, and the probability that the name belongs there and not to `others`."""
    likeness = {category: vectors @ name for category, vectors in examples.items()}
    closest = max(likeness, key=lambda category: _near(likeness[category]))
    if not len(others):
        return closest, 1.0
    unlike = others @ name
    # Encoders differ in how widely they spread their vectors.
    spread = float(np.concatenate([unlike, *likeness.values()]).std()) or 1.0
    lead = (_near(likeness[closest]) - _near(unlike)) / spread
    return closest, float(1 + np.tanh(lead / _TEMPERATURE / 2)) / 2


def _near(similarities: Vectors) -> float:
    return float(np.sort(similarities)[-_NEIGHBOURS:].mean())
