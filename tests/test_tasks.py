import signal
import threading

import pytest
from solver_toys import Heap

import sparring
from sparring.cancelling import Cancelled, CancelScope
from sparring.tasks import TimeLimit, run_tasks

START = Heap(1000, 9).position()


def endless(_=None):
    START.perft(30)


def test_an_error_in_one_task_stops_the_endless_ones():
    def work(item):
        return endless() if item else 1 / item

    with pytest.raises(ZeroDivisionError):
        run_tasks(work, [0, 1, 1])


def test_ctrl_c_is_heard_inside_a_kernel():
    def work(_):
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        endless()

    with pytest.raises(KeyboardInterrupt):
        run_tasks(work, [0])


def test_each_task_ends_quietly_when_its_time_is_up():
    def work(item):
        with limit.applied():
            endless()
        return item, START.perft(2)

    with TimeLimit(0.01) as limit:
        assert run_tasks(work, range(5)) == [(item, 81) for item in range(5)]


def test_a_time_limit_lets_a_cancellation_from_outside_through():
    with CancelScope() as scope, TimeLimit(1000) as limit, pytest.raises(Cancelled), limit.applied():
        scope.cancel()
        endless()


class Sluggish(Heap):
    """Each move takes some milliseconds, so that one playout takes minutes."""

    @staticmethod
    def play(state, action, after):
        noise = state[0]
        for _ in range(3_000_000):
            noise = noise * 6364136223846793005 + 1 ^ noise >> 7
        after[0] -= action + 1 + (noise == 0)
        after[1] = 1 - state[1]


@pytest.mark.parametrize("spec", ["alphabeta@10ms", "mcts@10ms"])
def test_a_time_budget_ends_a_search_of_slow_rules(spec):
    position = Sluggish(100_000, 3).position()
    assert sparring.player(spec, position.game).choose([position])[0] in "123"


def test_mcts_has_no_favourite_before_its_first_playout_ends():
    position = Sluggish(100_000, 3).position()
    opinion = sparring.player("mcts@10ms", position.game).opinion(position.state[None])
    assert opinion.probabilities[0] == pytest.approx([1 / 3] * 3)


def test_seconds_end_a_solve_of_slow_rules():
    assert sparring.solve(Sluggish(100_000, 3), seconds=0.01).value == "unknown"
