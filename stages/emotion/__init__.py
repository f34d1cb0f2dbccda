"""Valence and arousal of single-speaker segments, and what can be asked about them."""
