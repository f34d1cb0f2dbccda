"""Real Chromium for the tests that need a browser."""

import os
from contextlib import contextmanager

import pytest

from benchmarks.chromium import CHROMIUM_VARIABLE, find_chromium, launched


@contextmanager
def chromium_or_skip():
    if program := find_chromium():
        with launched(program) as browser:
            yield browser
        return
    reason = f"Chromium is not on PATH, and {CHROMIUM_VARIABLE} does not name it."
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason)
    pytest.skip(reason)
