import errno
import os
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import UserError, threads
from sparring.files import cache_folder, write_atomically


def test_parallel_work_keeps_its_order_and_may_nest():
    def table(row):
        return threads.in_parallel(lambda column: row * column, range(3))

    assert threads.in_parallel(table, range(8)) == [[0, row, 2 * row] for row in range(8)]


def test_items_really_run_side_by_side():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(threads.in_parallel(lambda _: meeting.wait(), [0, 1])) == [0, 1]


@pytest.mark.parametrize("failing", [0, 2])
def test_an_error_arrives_only_after_all_work_has_stopped(failing):
    begun, finished = [], []

    def work(item):
        if item == failing:
            raise KeyError(item)
        begun.append(item)
        time.sleep(0.02)
        finished.append(item)

    with pytest.raises(KeyError):
        threads.in_parallel(work, range(4))
    assert sorted(finished) == sorted(begun)


@given(st.integers(0, 500), st.integers(1, 50), st.integers(1, 16))
def test_shares_cover_everything_once_and_evenly(count, at_least, cores):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "core_count", lambda: cores)
        parts = [range(count)[share] for share in threads.shares(count, at_least)]
    sizes = [len(part) for part in parts]
    assert [item for part in parts for item in part] == list(range(count))
    assert len(parts) <= cores and max(sizes) - min(sizes) <= 1 and min(sizes) >= min(count, at_least)


def test_the_thread_setting_is_read_and_checked(monkeypatch):
    monkeypatch.setenv("SPARRING_THREADS", "3")
    assert threads.core_count.__wrapped__() == 3
    for bad in ("0", "-1", "two"):
        monkeypatch.setenv("SPARRING_THREADS", bad)
        with pytest.raises(UserError, match="SPARRING_THREADS"):
            threads.core_count.__wrapped__()


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "new folder" / "file"
    write_atomically(path, "é")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError):
        write_atomically(path, b"new")
    assert path.read_bytes() == "é".encode() and list(path.parent.iterdir()) == [path]


def test_the_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARRING_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path


@pytest.mark.skipif(threads.core_count() < 2, reason="It needs two threads.")
def test_pytorch_is_held_to_one_thread_also_on_threads_that_used_it_before():
    torch, both = pytest.importorskip("torch"), threading.Barrier(2, timeout=30)

    def count_after(change):
        both.wait()
        change()
        return torch.get_num_threads()

    usual = torch.get_num_threads()
    assert threads.in_parallel(
        count_after, [lambda: (torch.get_num_threads(), torch.set_num_threads(2))] * 2
    ) == [2, 2]
    with threads.one_torch_thread():
        assert threads.in_parallel(count_after, [lambda: None] * 2) == [1, 1]
    torch.set_num_threads(usual)
