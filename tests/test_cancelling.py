import os
import threading
import time

import pytest

import sparring
from sparring.cancelling import Cancelled, CancelScope, saving, supervised
from sparring.threads import in_parallel

START = sparring.game("checkers").position()


def test_an_endless_kernel_stops_on_every_thread_and_later_work_goes_on():
    with pytest.raises(Cancelled):
        supervised(lambda: in_parallel(START.perft, [40, 40]), should_stop=lambda: True)
    assert supervised(lambda: START.perft(3)) == 302


def test_cancelling_reaches_inner_scopes_but_not_outer_ones():
    with CancelScope() as outer:
        with CancelScope() as inner:
            inner.cancel()
        assert START.perft(2) == 49
        with CancelScope(), pytest.raises(Cancelled):
            outer.cancel()
            START.perft(2)


def test_threads_are_used_again_and_a_busy_one_is_passed_over():
    assert len({supervised(threading.current_thread) for _ in range(200)}) < 20
    outer, inner = supervised(lambda: (threading.get_ident(), supervised(threading.get_ident)))
    assert len({threading.get_ident(), outer, inner}) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_threads():
    supervised(int)
    if not (child := os.fork()):
        threading.Timer(30, os._exit, [1]).start()
        os._exit(supervised(lambda: 7))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def test_ctrl_c_waits_for_saving():
    around, counted = [], []

    def work():
        with CancelScope() as scope, saving():
            around.append(scope)
            while not scope.cancelled:
                time.sleep(0.01)
            time.sleep(0.7)
            counted.append(START.perft(2))

    def interrupt():
        if around:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        supervised(work, interrupt)
    assert counted == [49]
