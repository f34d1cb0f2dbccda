"""Silences the model libraries' advice, which is about their own use and not the user's."""

import logging
import warnings

_CHATTY = ("lightning", "lightning.pytorch", "pyannote", "pytorch_lightning", "transformers")
_WARNING_SOURCES = (
    r"(peft|pyannote|torch|lightning|pytorch_lightning|transformers|whisperx)\w*(\.|$)"
)


def quieten_model_libraries() -> None:
    """Call before importing them, since several warn on import."""
    warnings.filterwarnings("ignore", module=_WARNING_SOURCES)
    for name in (*_CHATTY, "lightning.pytorch.utilities.migration.utils"):
        logging.getLogger(name).setLevel(logging.ERROR)
    # With no handler of its own, WhisperX adds one that writes to standard output.
    whisperx = logging.getLogger("whisperx")
    whisperx.handlers, whisperx.propagate = [logging.NullHandler()], False
