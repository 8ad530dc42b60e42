"""The larger examples, against other implementations of their rules and against published counts."""

import numpy as np
import pytest
from every_game import EXAMPLES
from spiel_games import SPIEL_GAMES

import sparring
from sparring.checker.check import check_game
from sparring.rules import batch

LARGER = ("gomoku", "hex", "breakthrough", "ultimate", "morris", "minichess", "go")


def example(name):
    return sparring.game(EXAMPLES / f"{name}.py")


@pytest.mark.parametrize(
    ("name", "games", "endings"),
    [
        ("gomoku", 30, {0, 1}),
        ("hex", 60, {0, 1}),
        ("breakthrough", 30, {0, 1}),
        ("ultimate", 100, {0, 1, sparring.DRAW}),
        ("morris", 200, {0, 1, sparring.DRAW}),
        ("go", 100, {0, 1}),
        ("kalah", 200, {0, 1, sparring.DRAW}),
        ("tictactoe", 100, {0, 1, sparring.DRAW}),
    ],
)
def test_random_games_agree_with_openspiel_move_by_move(name, games, endings):
    theirs, moves_of = SPIEL_GAMES[name]
    other_game = pytest.importorskip("pyspiel").load_game(theirs)
    game, rng, seen_endings = example(name), np.random.default_rng(0), set()
    states, others = batch.starts(game, games), [other_game.new_initial_state() for _ in range(games)]
    while others:
        seen = batch.view(game, states)
        actions = batch.random_actions(seen.masks, rng)
        after, outcomes = batch.step(game, states, actions)
        for row, other in enumerate(others):
            moves = moves_of(game, states[row], other)
            assert seen.movers[row] == other.current_player()
            assert seen.masks[row].nonzero()[0].tolist() == sorted(moves)
            for action in moves[actions[row]]:
                other.apply_action(action)
            if not other.is_terminal():
                assert outcomes[row] == sparring.ONGOING
            elif name != "go" or other.returns()[0]:  # OpenSpiel draws Go when a whole board is repeated.
                assert outcomes[row] == {1: 0, -1: 1, 0: sparring.DRAW}[other.returns()[0]]
                seen_endings.add(outcomes[row])
        going = [row for row, other in enumerate(others) if not other.is_terminal()]
        states, others = after[going], [others[row] for row in going]
    assert seen_endings == endings


def test_minichess_perft():
    """Fairy-Stockfish's counts for its variant `gardner`, leaving out promotions to anything but a queen."""
    assert [example("minichess").position().perft(depth) for depth in range(1, 5)] == [7, 53, 506, 4775]


@pytest.mark.parametrize("name", LARGER)
def test_an_example_passes_the_check_and_carries_no_hints(name):
    game = example(name)
    assert check_game(game, tree_size=500, games=16, texts=5).faults == []
    assert not {"patterns", "symmetries", "heuristic", "training_defaults"} & set(vars(type(game)))
