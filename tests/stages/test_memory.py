import mmap
import platform
from pathlib import Path

import pytest

from earmark.stages.compute import model_turn
from earmark.stages.context import Context


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc can be asked")
def test_what_a_model_frees_goes_back_to_the_system_after_its_turn(workspace):
    with model_turn(Context(workspace)):
        pieces = [b"x" * 50_000 for _ in range(4_000)]
        during = resident_bytes()
        # Those left lie between the freed ones, so the heap cannot simply shrink.
        pieces[:] = pieces[::-100]
    assert during - resident_bytes() > 150_000_000
