"""Laughter, applause, music and other sounds that are not speech."""
