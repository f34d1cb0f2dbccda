"""Pieces of one model's work, side by side: two cores on two pieces outrun two cores on one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Given = TypeVar("Given")
Made = TypeVar("Made")
# Each stream takes a few hundred megabytes, so past this many they share out the cores.
_MOST_STREAMS = 8


def stream_count(device: str, threads: int) -> int:
    return min(threads, _MOST_STREAMS) if device == "cpu" else 1


def side_by_side(
    work: Callable[[Given], Made], inputs: Iterable[Given], streams: int
) -> Iterator[Made]:
    """Results in order. `inputs` is read by the calling thread, and only a little ahead."""
    if streams == 1:
        yield from map(work, inputs)
        return
    import torch

    threads = torch.get_num_threads()
    share = max(1, threads // streams)
    pool = ThreadPoolExecutor(streams, initializer=torch.set_num_threads, initargs=(share,))
    started: deque[Future[Made]] = deque()
    try:
        for given in inputs:
            started.append(pool.submit(work, given))
            if len(started) == 2 * streams:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
