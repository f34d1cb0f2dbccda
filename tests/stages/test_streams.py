import threading

import pytest
import torch

from earmark.stages.streams import side_by_side, stream_count


def test_pieces_run_at_once_and_come_back_in_order():
    both = threading.Barrier(2, timeout=30)

    def double(number):
        both.wait()
        return 2 * number

    assert list(side_by_side(double, range(10), 2)) == list(range(0, 20, 2))


def test_inputs_are_read_by_the_caller_and_not_far_ahead():
    readers = []
    inputs = (readers.append(threading.current_thread()) for _ in range(100))
    results = side_by_side(str, inputs, 2)
    next(results)
    results.close()
    assert readers == [threading.current_thread()] * 4


def test_a_fault_stops_the_rest():
    begun = []

    def fail(number):
        begun.append(number)
        raise ValueError(number)

    with pytest.raises(ValueError, match=r"^0$"):
        list(side_by_side(fail, range(100), 2))
    assert len(begun) <= 4


def test_the_streams_share_the_cores_and_give_them_back():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        assert set(side_by_side(lambda _: torch.get_num_threads(), range(4), 2)) == {2}
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(before)


def test_a_gpu_takes_one_stream_and_a_large_machine_eight():
    assert [stream_count("cuda", 16), stream_count("cpu", 2), stream_count("cpu", 64)] == [1, 2, 8]
