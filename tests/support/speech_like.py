"""Sound that rises and falls as speech does, for tests that need no words."""

import numpy as np

from earmark.recording import SAMPLE_RATE


def babble(seed, seconds):
    """Syllables of one voice, each with its own pitch, vowel and length."""
    generator, syllables, left = np.random.default_rng(seed), [], round(seconds * SAMPLE_RATE)
    total = left
    while left > 0:
        times = np.arange(generator.integers(1600, 4800)) / SAMPLE_RATE
        partials = generator.uniform(100, 180) * np.arange(1, 18)
        levels = np.exp(-(((partials - generator.uniform(350, 2200)) / 250) ** 2)) + 0.03
        voice = levels @ np.sin(2 * np.pi * np.outer(partials, times), dtype="f4")
        shape = np.minimum(times / 0.02, 1) * np.exp(-12 * times) * generator.uniform(0.03, 0.1)
        syllables.append(voice * shape)
        left -= len(times)
    return np.concatenate(syllables)[:total]
