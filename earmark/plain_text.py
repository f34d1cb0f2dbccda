"""Text that people typed or pasted, as it is meant to be read."""

import re
import unicodedata

_TERMINAL_CODES = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f]")


def plain_line(text: str) -> str:
    """Accents are composed, so that an "é" from a Mac equals any other."""
    return " ".join(unicodedata.normalize("NFC", _TERMINAL_CODES.sub("", text)).split())
