import os
import subprocess
import sys

from earmark.errors import EarmarkError
from earmark.telemetry import OPT_OUTS


def test_errors_hold_no_key_from_the_environment_or_a_url(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789\n")
    error = EarmarkError("sk-0123456789 at https://me:pw@example.org/v?q=a&key=AIza1 failed")
    assert str(error) == "*** at https://***@example.org/v?q=a&key=*** failed"


def test_the_libraries_see_telemetry_off_in_a_clean_environment():
    program = """
import earmark
from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY
from prefect.settings import get_current_settings
from pyannote.audio.telemetry.metrics import is_metrics_enabled
analytics = get_current_settings().server.analytics_enabled
print(HF_HUB_DISABLE_TELEMETRY, analytics, is_metrics_enabled())
"""
    clean = {name: value for name, value in os.environ.items() if name not in OPT_OUTS}
    done = subprocess.run(
        [sys.executable, "-c", program], env=clean, capture_output=True, text=True
    )
    assert done.stdout.split() == ["True", "False", "False"], done.stderr
