import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from solver_toys import Chain
from toys import ENCORE

import sparring
from sparring.agents.agent import Agent
from sparring.agents.file import StoredHead
from sparring.cancelling import Cancelled, supervised
from sparring.compiled.records import NeedsPython
from sparring.nets import build_network
from sparring.nets.shape import Shape
from sparring.players.agent import SearchPlayer
from sparring.players.repeats import avoiding_repeats
from sparring.rules.batch import random_walk, starts
from sparring.rules.game_batch import GameBatch
from sparring.rules.position import Position
from sparring.search.exact.sources import Effort, exact_scores
from sparring.search.guided import graph
from sparring.search.guided.gumbel import halving_schedule
from sparring.search.scores import WIN

CONNECT4, SMALL, CHECKERS = map(sparring.game, ("connect4", "connect4:4x4", "checkers"))
KINDS = pytest.mark.parametrize("kind", ["value", "policy"])


def untrained(game, kind, budget):
    head = StoredHead(kind=kind).head(game)
    shape = Shape(net="pattern", layout=game.layout, layers=(64, 32), outputs=head.outputs(game))
    return SearchPlayer(Agent(game, build_network(shape), head), "untrained", budget)


@KINDS
def test_a_double_move_is_proven_for_the_same_player(kind):
    opinion = untrained(ENCORE, kind, "100").opinion(ENCORE.position().state[None])
    assert opinion.values[0] == 1
    assert opinion.lines[0] == [1, 1, 1, 0]
    assert opinion.probabilities[0].tolist() == [0, 1]


@KINDS
@given(seed=st.integers(0, 2**32))
def test_with_enough_budget_it_plays_as_the_solver_does_and_wins_fastest(kind, seed):
    states = random_walk(SMALL, starts(SMALL, 4), np.full(4, 8), np.random.default_rng(seed))
    opinion, scores = (
        untrained(SMALL, kind, "20000").opinion(states),
        exact_scores(SMALL, states, Effort(distances=True)).scores,
    )
    assert opinion.values.tolist() == np.sign(scores).tolist()
    for line, score in zip(opinion.lines, scores, strict=True):
        assert score <= 0 or len(line) == WIN - score


@KINDS
def test_it_sees_a_double_threat_and_blocks_a_single_one(kind):
    moves = untrained(CONNECT4, kind, "600").choose([CONNECT4.position("4433"), CONNECT4.position("41414")])
    assert moves[0] in ("2", "5")
    assert moves[1] == "4"


def test_forced_moves_are_free_however_many():
    game = Chain(9999)
    opinion = untrained(game, "policy", "3").opinion(game.position().state[None])
    assert (opinion.lines[0][0], opinion.values[0]) == (1, 1)


def test_a_batch_gets_the_moves_that_its_positions_get_alone():
    player = untrained(CONNECT4, "value", "200")
    states = random_walk(CONNECT4, starts(CONNECT4, 120), np.arange(120) % 20, np.random.default_rng(0))
    positions = [Position(CONNECT4, state) for state in states]
    assert player.choose(positions) == [player.choose([position])[0] for position in positions]


class Recorder(NeedsPython):
    """A network that runs in Python, and keeps the cells that it is shown."""

    def __init__(self, network):
        self.shape, self.inner, self.seen = network.shape, network, []

    def runner(self, dropout=None):
        return self

    def infer(self, cells, families, outputs):
        self.seen += map(bytes, cells)
        self.inner.runner().infer(cells, families, outputs)


def recorded(game, budget):
    agent = untrained(game, "policy", budget).agent
    recorder = Recorder(agent.network)
    return SearchPlayer(Agent(game, recorder, agent.head), "recorded", budget), recorder.seen


def test_the_budget_counts_expansions_and_a_position_reached_in_two_ways_is_one():
    player, seen = recorded(CONNECT4, "777")
    player.choose(CONNECT4.position())
    assert len(seen) == 777
    assert len(set(seen)) > 740  # The table forgets a few. A plain tree would hold under 600 distinct ones.


def test_a_timed_search_goes_on_from_the_last_until_it_is_released():
    player, seen = recorded(CONNECT4, "0.01s")
    start = CONNECT4.position()
    player.choose(start)
    root = seen[0]
    player.choose(start)
    assert seen.count(root) == 1
    player.release()
    player.choose(start)
    assert seen.count(root) == 2


def test_a_choice_that_follows_a_forced_jump_gets_time_of_its_own():
    player, seen = recorded(CHECKERS, "0.05s")
    position = CHECKERS.position("W:W11,14,15,30,31,32:B1,3,4")
    player.choose(position)
    seen.clear()
    assert player.choose(position.play("11-7")) in ("3x10x17", "3x10x19")
    assert len(seen) > 1


def test_a_search_that_outgrows_its_memory_still_spends_its_budget(monkeypatch):
    monkeypatch.setattr(graph, "MOST_BYTES", 60_000)  # About 300 nodes.
    player, seen = recorded(CONNECT4, "3000")
    assert player.choose(CONNECT4.position("41414")) == "4"
    assert len(seen) == 3000


@pytest.mark.parametrize(("budget", "most_bytes"), [("100000", 40_000), ("10s", 40_000), ("10s", 10**7)])
def test_pruning_and_threads_prove_nothing_false(monkeypatch, budget, most_bytes):
    monkeypatch.setattr(graph, "MOST_BYTES", most_bytes)
    states = random_walk(SMALL, starts(SMALL, 12), np.full(12, 6), np.random.default_rng(1))
    player = untrained(SMALL, "value", budget)
    values = [player.opinion(state[None]).values[0] for state in states]
    assert values == np.sign(exact_scores(SMALL, states, Effort()).scores).tolist()


@pytest.mark.parametrize("budget", ["1000000", "3600s"])
def test_a_cancelled_search_leaves_the_player_fit_to_play(budget):
    player = untrained(CONNECT4, "value", budget)
    player.choose(CONNECT4.position("414141"))
    with pytest.raises(Cancelled):
        supervised(lambda: player.choose(CONNECT4.position()), should_stop=lambda: True)
    assert player.choose(CONNECT4.position("4433")) in ("2", "5")


@pytest.mark.parametrize("budget", ["1", "3000", "0.02s"])
def test_kings_that_can_shuffle_for_ever_get_a_legal_move(budget):
    position = CHECKERS.position("B:WK32:BK1")
    assert untrained(CHECKERS, "value", budget).choose([position])[0] in position.legal_moves()


def test_a_network_that_gives_nan_still_moves():
    player = untrained(CONNECT4, "value", "300")
    player.agent.network.dense.numbers[:] = np.nan
    assert player.choose(CONNECT4.position("414141")) == "4"
    assert player.choose(CONNECT4.position()) in "1234567"


def test_it_takes_the_jump_that_ends_the_game():
    assert untrained(CHECKERS, "policy", "50").choose([CHECKERS.position("B:W10,19:B6,7")]) == ["6x15x24"]


def test_sequential_halving_by_hand():
    # 16 simulations over 4 actions: two phases of 8, with 4 actions twice each and then 2 four times each.
    assert halving_schedule(4, 16)[4].tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


def test_a_winning_move_that_repeats_counts_for_less_and_a_losing_one_is_kept():
    position = CHECKERS.position("B:WK32:BK1")
    for move in ("1-5", "32-28", "5-1", "28-32"):
        position = position.play(move)
    again, fresh = (position.options()[move].actions[0] for move in ("1-5", "1-6"))
    values = np.full((4, CHECKERS.actions), np.nan, np.float32)
    values[:, again], values[:, fresh] = (0.8, 0.8, -0.2, 1), (0.5, 0.3, -0.3, 0.9)
    games = GameBatch.from_positions([position] * 4)
    chosen = avoiding_repeats(games, np.arange(4), np.full(4, again), values)
    assert chosen.tolist() == [fresh, again, again, again]
