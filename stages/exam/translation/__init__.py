"""Translates EXAM² questions, and checks the translations."""
