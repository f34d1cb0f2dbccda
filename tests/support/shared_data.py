"""Real recordings with truth, which live beside the checkout and are not part of it."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def shared(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"the evaluation data ({name}) is not beside this checkout")
    return path
