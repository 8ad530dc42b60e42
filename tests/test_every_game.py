"""What must hold for every game."""

import pickle

import numpy as np
import pytest
from every_game import EVERY_GAME

import sparring
from sparring.checker.check import check_game
from sparring.rules import batch


@pytest.fixture(params=EVERY_GAME)
def game(request):
    return sparring.game(EVERY_GAME[request.param])


def test_random_play_keeps_the_contract_and_batches_agree_with_positions(game):
    rng = np.random.default_rng(1)
    for _ in range(5):
        position, states = game.position(), batch.starts(game, 1)
        while position.result is None:
            options = position.options()
            assert len(options) == position.perft(1) > 0
            move = list(options)[rng.integers(len(options))]
            for action in options[move].actions:
                seen, before = batch.view(game, states), states.copy()
                assert seen.masks[0, action] and seen.movers[0] == position.mover
                assert (seen.cells < game.layout.kinds).all()
                after, outcomes = batch.step(game, states, np.array([action]))
                assert (states == before).all()
                states = after
            position = position.play(move)
            assert (position.state == states[0]).all() and not batch.status(game, states).mid_turn[0]
        assert position.legal_moves() == []
        if outcomes[0] != sparring.ONGOING:
            assert position.result == {0: "first", 1: "second", sparring.DRAW: "draw"}[outcomes[0]]
            assert not batch.view(game, states).masks.any()
        assert game.position(position.text) == position == pickle.loads(pickle.dumps(position))


def test_wandering_never_ends_a_game(game):
    lengths = np.arange(64)
    states = batch.random_walk(game, batch.starts(game, 64), lengths, np.random.default_rng(0))
    assert (batch.status(game, states).outcomes == sparring.ONGOING).all()
    assert states[0].tolist() == list(game.start()) != states[1].tolist()


def test_the_check_raises_no_false_alarm(game):
    assert check_game(game, tree_size=10_000, games=200, texts=100).faults == []


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_accepts_the_environment(game):
    pettingzoo_tests = pytest.importorskip("pettingzoo.test")
    pettingzoo_tests.api_test(sparring.pettingzoo_env(game), num_cycles=300)
    pettingzoo_tests.seed_test(lambda: sparring.pettingzoo_env(game), num_cycles=50)
