import pytest

import sparring
from sparring.cancelling import Cancelled, CancelScope, supervised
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
