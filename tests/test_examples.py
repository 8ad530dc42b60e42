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


def test_kuhn_agrees_with_openspiel_in_every_position():
    waiting = [
        (
            example("kuhn").position(),
            pytest.importorskip("pyspiel").load_game("kuhn_poker").new_initial_state(),
        )
    ]
    views, ends = set(), 0
    for position, other in waiting:
        if other.is_terminal():
            assert position.scores == tuple(other.returns())
            ends += 1
            continue
        names = "JQK" if other.is_chance_node() else ("pass", "bet")
        assert position.legal_moves() == [names[action] for action in other.legal_actions()]
        if other.is_chance_node():
            assert position.chances() == pytest.approx(
                {names[card]: odds for card, odds in other.chance_outcomes()}
            )
        else:
            assert position.mover == other.current_player()
            views.add((position.cells.tobytes(), other.information_state_string()))
        waiting += [(position.play(names[action]), other.child(action)) for action in other.legal_actions()]
    assert ends == 30 and len(views) == len(dict(views)) == len({known for _, known in views}) == 12


def test_pig_agrees_with_openspiel_move_by_move():
    """OpenSpiel also lets a player hold nothing, and has the winner hold."""
    other_game, rng = pytest.importorskip("pyspiel").load_game("pig(horizon=5000)"), np.random.default_rng(0)
    for _ in range(4):
        position, other = example("pig").position(), other_game.new_initial_state()
        while position.result is None:
            names = "123456" if other.is_chance_node() else ("roll", "hold")
            if other.is_chance_node():
                assert position.chances() == pytest.approx(
                    {names[face]: odds for face, odds in other.chance_outcomes()}
                )
            else:
                assert (position.mover, other.legal_actions()) == (other.current_player(), [0, 1])
            position = position.play(rng.choice(position.legal_moves()).item())
            other.apply_action(names.index(position.last_move))
        assert other.legal_actions() == [1] and position.scores == tuple(other.child(1).returns())


def test_trio_ends_at_the_first_of_the_48_lines_of_three():
    square = np.arange(25).reshape(5, 5)
    runs = [
        *square,
        *square.T,
        *(board.diagonal(k) for board in (square, square[::-1]) for k in range(-2, 3)),
    ]
    lines = np.array([run[first : first + 3] for run in runs for first in range(len(run) - 2)])
    assert len(lines) == 48
    game, rng, endings = example("trio"), np.random.default_rng(0), set()
    for _ in range(100):
        order = rng.permutation(25)
        turns = order.argsort()[lines]
        last = turns[(turns % 3 == turns[:, :1] % 3).all(axis=1)].max(axis=1).min(initial=25)
        states, outcomes = batch.starts(game, 1), []
        for action in order[: last + 1]:
            states, [outcome] = batch.step(game, states, np.array([action]))
            outcomes.append(outcome)
        assert set(outcomes[:-1]) == {sparring.ONGOING} and outcome == (
            last % 3 if last < 25 else sparring.DRAW
        )
        endings.add(outcome)
    assert endings == {0, 1, 2, sparring.DRAW}


def test_lights_is_addition_modulo_two():
    game, path = example("lights"), np.eye(4, k=1) + np.eye(4, k=-1)
    flips = (np.eye(16) + np.kron(path, np.eye(4)) + np.kron(np.eye(4), path)).astype(int)
    assert [game.position(str(lamp + 1)).cells[:16].tolist() for lamp in range(16)] == flips.tolist()
    assert (
        game.position("1 2 3 7 16").cells[:16].tolist() == (flips[[0, 1, 2, 6, 15]].sum(axis=0) % 2).tolist()
    )
    assert game.position("1 2 3 7 16 16 7 3 2 1").scores == (4,)  # Three presses to spare.
    assert game.position("1 2 3 7 16" + " 5" * 8).scores == (0,)


def test_minichess_perft():
    """Fairy-Stockfish's counts for its variant `gardner`, leaving out promotions to anything but a queen."""
    assert [example("minichess").position().perft(depth) for depth in range(1, 5)] == [7, 53, 506, 4775]


@pytest.mark.parametrize("name", LARGER)
def test_an_example_passes_the_check_and_carries_no_hints(name):
    game = example(name)
    assert check_game(game, tree_size=500, games=16, texts=5).faults == []
    assert not {"patterns", "symmetries", "heuristic", "training_defaults"} & set(vars(type(game)))
