"""The larger examples, against other implementations of their rules and against published counts."""

import numpy as np
import pytest
from every_game import EXAMPLES

import sparring
from sparring.checker.check import check_game
from sparring.rules import batch

LARGER = ("gomoku", "hex", "breakthrough", "ultimate", "morris", "minichess", "go")


def example(name):
    return sparring.game(EXAMPLES / f"{name}.py")


def same_numbers(game, state, other):
    return {action: [action] for action in other.legal_actions()}


def breakthrough_moves(game, state, other):
    """OpenSpiel's first player starts at the top, so its names are ours with the rows turned over."""
    theirs = {other.action_to_string(action).rstrip("*"): action for action in other.legal_actions()}
    ours = batch.view(game, state[None]).masks[0].nonzero()[0].tolist()
    turned_over = str.maketrans("12345678", "87654321")
    moves = {action: [theirs.pop(game.action_name(state, action).translate(turned_over))] for action in ours}
    assert not theirs
    return moves


def ultimate_moves(game, state, other):
    """OpenSpiel makes the choice of a small board an action of its own."""
    first = other.action_to_string(other.legal_actions()[0])
    moves = {}
    for choice in [[board] for board in other.legal_actions()] if "Choose" in first else [[]]:
        chosen = other.child(*choice) if choice else other
        board = choice[0] if choice else int(first.split()[2].rstrip(":"))
        for place in chosen.legal_actions():
            moves[9 * (board // 3 * 3 + place // 3) + board % 3 * 3 + place % 3] = [*choice, place]
    return moves


@pytest.mark.parametrize(
    ("name", "theirs", "moves_of", "games", "endings"),
    [
        ("gomoku", "gomoku", same_numbers, 30, {0, 1}),
        ("hex", "hex", same_numbers, 60, {0, 1}),
        ("breakthrough", "breakthrough", breakthrough_moves, 30, {0, 1}),
        ("ultimate", "ultimate_tic_tac_toe", ultimate_moves, 100, {0, 1, sparring.DRAW}),
        ("morris", "nine_mens_morris", same_numbers, 200, {0, 1, sparring.DRAW}),
        ("go", "go(board_size=9,komi=7.5,max_game_length=162)", same_numbers, 100, {0, 1}),
    ],
)
def test_random_games_agree_with_openspiel_move_by_move(name, theirs, moves_of, games, endings):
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
