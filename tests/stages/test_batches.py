import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import Unavailable
from earmark.stages.batches import even_batches, in_batches


def gpu_that_fits(most, tried):
    def double(batch):
        tried.append(len(batch))
        if len(batch) > most:
            raise RuntimeError("CUDA failed with error out of memory")
        return [2 * number for number in batch]

    return double


def test_a_batch_that_does_not_fit_is_halved_and_stays_so():
    tried = []
    assert list(in_batches(gpu_that_fits(3, tried), range(7), 8)) == [0, 2, 4, 6, 8, 10, 12]
    assert tried == [7, 3, 3, 1]


def test_a_gpu_that_fits_nothing_stops_the_task_with_the_fix():
    with pytest.raises(Unavailable, match=r"compute\.device"):
        list(in_batches(gpu_that_fits(0, []), range(4), 4))


def test_other_faults_are_not_retried():
    def broken(batch):
        raise RuntimeError(f"bad shape for {len(batch)}")

    with pytest.raises(RuntimeError, match="for 4"):
        list(in_batches(broken, range(4), 4))


@given(count=st.integers(0, 200), size=st.integers(1, 16), streams=st.integers(1, 8))
def test_even_batches_keep_the_order_and_share_the_work(count, size, streams):
    batches = even_batches(range(count), size, streams)
    assert [number for batch in batches for number in batch] == list(range(count))
    assert all(1 <= len(batch) <= size for batch in batches)
    assert len(batches) % streams == 0 or len(batches) == count
    assert all(abs(len(batch) - len(batches[0])) <= 1 for batch in batches)
