"""Handing freed memory back to the system."""

import ctypes
import sys

# Only glibc has it.
_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed_memory() -> None:
    """glibc keeps what each thread frees for that thread, so the models' peaks would add up."""
    if _TRIM:
        _TRIM(ctypes.c_size_t(0))
