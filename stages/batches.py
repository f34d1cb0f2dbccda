"""Model work in batches that shrink until they fit the GPU's memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from earmark.errors import Unavailable

Given = TypeVar("Given")
Made = TypeVar("Made")


def in_batches(
    work: Callable[[Sequence[Given]], Iterable[Made]], inputs: Sequence[Given], size: int
) -> Iterator[Made]:
    """One result for each input. After running out of memory, it goes on at half the size."""
    done = 0
    while batch := inputs[done : done + size]:
        try:
            made = list(work(batch))
        except RuntimeError as error:
            # CTranslate2 has no class of its own for this, and PyTorch's says the same.
            if "out of memory" not in str(error):
                raise
            if len(batch) == 1:
                raise Unavailable(
                    "The GPU's memory is too small even for a batch of one. Free it, "
                    'name a smaller model, or set compute.device to "cpu".'
                ) from None
            size = len(batch) // 2
            continue
        done += len(batch)
        yield from made
