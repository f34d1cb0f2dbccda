"""Decoding and reading samples."""
