"""Connect 4, Othello and the examples, against published counts and other implementations."""

import random
from itertools import product

import numpy as np
import pytest
from every_game import EXAMPLES
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.checker.sample import row_keys
from sparring.games.othello.rules import OPTIONS
from sparring.rules import batch


def positions_by_ply(game, plies):
    states, counts = batch.starts(game, 1), []
    while len(states):
        counts.append(len(states))
        if len(counts) > plies:
            break
        rows, actions = batch.view(game, states).masks.nonzero()
        children = batch.step(game, states[rows], actions)[0]
        states = (
            np.frombuffer(b"".join(set(row_keys(children))), np.int64).reshape(-1, states.shape[1]).copy()
        )
    return counts


def test_connect4_has_the_published_positions():
    published = [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275, 558186]  # OEIS A212693
    assert positions_by_ply(sparring.game("connect4"), 9) == published
    assert sum(positions_by_ply(sparring.game("connect4:4x4"), 16)) == 161_029


def test_a_win_on_the_last_cell_is_no_draw():
    position = sparring.game("connect4").position("211131416572345677654327654322345677654321")
    assert (position.result, position.previous.result) == ("second", None)


@given(st.sampled_from([(4, 4), (5, 4), (6, 5), (8, 7), (9, 6), (4, 15), (7, 8)]), st.integers(0, 10**6))
def test_other_sizes_of_connect4_agree_with_a_naive_board(size, seed):
    width, height = size
    position, rng = sparring.game(f"connect4:{width}x{height}").position(), random.Random(seed)
    stones, heights, result = {}, [0] * width, None
    while result is None:
        mover, columns = len(stones) % 2, [column for column in range(width) if heights[column] < height]
        assert position.legal_moves() == [str(column + 1) for column in columns]
        assert position.cells.tolist() == [
            (1 if stones[x, y] == mover else 2) if (x, y) in stones else 3 * (y == heights[x])
            for y in reversed(range(height))
            for x in range(width)
        ] + [mover, len(stones)]
        column = rng.choice(columns)
        stones[column, heights[column]] = mover
        heights[column] += 1
        position = position.play(str(column + 1))
        lines = product(stones, [(1, 0), (0, 1), (1, 1), (1, -1)])
        if any(
            all(stones.get((x + i * dx, y + i * dy)) == mover for i in range(4)) for (x, y), (dx, dy) in lines
        ):
            result = ("first", "second")[mover]
        elif len(stones) == width * height:
            result = "draw"
        assert position.result == result


@pytest.mark.parametrize(
    "name", ["connect4:3x4", "connect4:10x4", "connect4:9x7", "connect4:big", "othello:6x6"]
)
def test_impossible_variants_are_refused(name):
    with pytest.raises(sparring.UserError):
        sparring.game(name)


@pytest.mark.parametrize(
    ("name", "theirs", "games"), [("connect4", "connect_four", 3000), ("othello", "othello", 2000)]
)
def test_random_games_agree_with_openspiel_move_by_move(name, theirs, games):
    other_game = pytest.importorskip("pyspiel").load_game(theirs)
    game, rng = sparring.game(name), np.random.default_rng(0)
    states, others = batch.starts(game, games), [other_game.new_initial_state() for _ in range(games)]
    endings = set()
    while others:
        seen = batch.view(game, states)
        assert seen.movers.tolist() == [other.current_player() for other in others]
        expected = [(row, action) for row, other in enumerate(others) for action in other.legal_actions()]
        assert np.array_equal(np.argwhere(seen.masks), expected)
        actions = batch.random_actions(seen.masks, rng)
        states, outcomes = batch.step(game, states, actions)
        for other, action, outcome in zip(others, actions.tolist(), outcomes.tolist(), strict=True):
            other.apply_action(action)
            assert outcome == (
                {1: 0, -1: 1, 0: sparring.DRAW}[other.returns()[0]] if other.is_terminal() else -1
            )
            endings.add(outcome)
        states, others = states[outcomes == -1], [other for other in others if not other.is_terminal()]
    assert endings == {sparring.ONGOING, 0, 1, sparring.DRAW}


def test_othello_perft():
    published = [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288]  # OEIS A124004
    assert [sparring.game("othello").position().perft(depth) for depth in range(1, 10)] == published


def test_othello_notation_picture_and_counts():
    game = sparring.game("othello")
    position = game.position("F5d6, c3")
    assert position.moves == ["f5", "d6", "c3"]
    assert game.draw(position.state).caption == "Black 5, White 2"
    assert game.draw(position.state).squares[5][3].owner == 1  # d6
    assert position.cells[64:68].tolist() == [57, 2, 5, len(position.legal_moves())]
    assert (
        game.gesture(position.state, 19).target == (2, 3) and game.gesture(position.state, 64).target is None
    )
    with pytest.raises(ValueError, match="'pass'"):
        position.play("pass")


def test_othello_records_may_leave_passes_out():
    game, rng = sparring.game("othello"), random.Random(0)
    position = game.position()
    while "pass" not in position.moves[:-1]:
        position = (
            position.play(rng.choice(position.legal_moves())) if not position.result else game.position()
        )
    assert game.position(position.text.replace("pass", "")).moves == position.moves


def test_all_8_symmetries_of_othello_hold_and_keep_its_patterns():
    game, rng = sparring.game("othello"), np.random.default_rng(0)
    states = batch.random_walk(game, batch.starts(game, 300), rng.integers(0, 60, 300), rng)
    seen = batch.view(game, states)
    actions = batch.random_actions(seen.masks, rng)
    assert len({tuple(order) for order in game.symmetry_tables[0]}) == 8

    def image(states, order):
        boards = np.ascontiguousarray(states[:, : OPTIONS + 2]).view(np.uint8)
        bits = np.unpackbits(boards, axis=1, bitorder="little").reshape(-1, 4, 64)[:, :, order[:64]]
        turned = np.packbits(bits.reshape(-1, 256).copy(), axis=1, bitorder="little").view(np.int64)
        return np.column_stack([turned, states[:, -1]])

    for cells, moves in zip(*game.symmetry_tables, strict=True):
        mirrored = batch.view(game, image(states, cells))
        assert (mirrored.cells == seen.cells[:, cells]).all() and (
            mirrored.masks == seen.masks[:, moves]
        ).all()
        after = batch.step(game, image(states, cells), moves.argsort()[actions])[0]
        assert (after == image(batch.step(game, states, actions)[0], cells)).all()
        patterns = game.layout.patterns
        assert {frozenset(cells[list(pattern)]) for pattern in patterns} == set(map(frozenset, patterns))


def test_tictactoe_is_short_and_has_the_known_5478_positions():
    assert len((EXAMPLES / "tictactoe.py").read_text().splitlines()) < 60
    assert sum(positions_by_ply(sparring.game(EXAMPLES / "tictactoe.py"), 9)) == 5478


def test_kalah_gives_extra_turns_captures_and_sweeps():
    game = sparring.game(EXAMPLES / "kalah.py")
    assert (game.position("3").mover, game.position("2").mover) == (0, 1)
    before = sparring.Position(game, np.array([1, 0, 0, 0, 0, 0, 20, 0, 0, 0, 0, 3, 2, 22, 0]))
    after = before.play("1")
    assert after.state.tolist() == [0, 0, 0, 0, 0, 0, 24, 0, 0, 0, 0, 0, 2, 22, 1]
    assert (after.result, game.draw(after.state).caption) == ("draw", "South 24, North 24")
    row, column = game.gesture(after.state, 5).target
    assert game.draw(after.state).squares[row][column] == sparring.Square(text="2", label="6")
