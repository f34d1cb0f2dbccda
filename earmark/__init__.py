"""Earmark turns long, openly licensed recordings into benchmarks for audio language models."""

from earmark.errors import EarmarkError
from earmark.item import Item
from earmark.recording import Recording
from earmark.span import Span
from earmark.telemetry import switch_off_telemetry
from earmark.transcript import Transcript

__all__ = ["EarmarkError", "Item", "Recording", "Span", "Transcript"]

switch_off_telemetry()
