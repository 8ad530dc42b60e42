import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.rules.batch import random_walk, starts, step, view

GAME = sparring.game("checkers")
# The usual diagram: square 1 is second from the left in the top row, and Black moves down.
SQUARE_AT = {(s // 4, 2 * (s % 4) + 1 - s // 4 % 2): s + 1 for s in range(32)}
PLACE_OF = {square: place for place, square in SQUARE_AT.items()}


def fen_of(board, mover):
    def listed(side):
        return ",".join(f"{'K' * king}{s}" for s, (owner, king) in sorted(board.items()) if owner == side)

    return f"{mover}:W{listed('W')}:B{listed('B')}"


def plain_moves(board, mover):
    """The rules again, on a dictionary of square: (owner, is a king). Gives each move's board after."""
    forward, last_row = (1, 7) if mover == "B" else (-1, 0)

    def ways(square, king):
        row, column = PLACE_OF[square]
        for down in (1, -1) if king else (forward,):
            for right in (1, -1):
                yield [SQUARE_AT.get((row + far * down, column + far * right)) for far in (1, 2)]

    def moved(board, source, target, taken=None):
        rest = {square: piece for square, piece in board.items() if square not in (source, taken)}
        return {**rest, target: (mover, board[source][1] or PLACE_OF[target][0] == last_row)}

    def captures(board, square, king):
        for near, beyond in ways(square, king):
            if near in board and board[near][0] != mover and beyond and beyond not in board:
                after = moved(board, square, beyond, near)
                for name, last in list(captures(after, beyond, king)) or [(beyond, after)]:
                    yield f"{square}x{name}", last

    own = [(square, king) for square, (owner, king) in board.items() if owner == mover]
    return dict(move for piece in own for move in captures(board, *piece)) or {
        f"{square}-{near}": moved(board, square, near)
        for square, king in own
        for near, _ in ways(square, king)
        if near and near not in board
    }


@st.composite
def boards(draw):
    squares = draw(st.lists(st.integers(1, 32), min_size=2, max_size=24, unique=True))
    sides = {square: "BW"[index % 2] for index, square in enumerate(squares)}
    return {s: (side, draw(st.booleans()) or (s > 28 if side == "B" else s < 5)) for s, side in sides.items()}


@given(boards(), st.sampled_from("BW"))
def test_moves_agree_with_plainly_written_rules(board, mover):
    position = GAME.position(fen_of(board, mover))
    expected = plain_moves(board, mover)
    assert position.text == fen_of(board, mover)
    assert sorted(position.legal_moves()) == sorted(expected)
    for move, after in expected.items():
        state = position.play(move).state
        assert GAME.write_position(state, []).removesuffix(":H1") == fen_of(after, "BW"[mover == "B"])
        assert GAME.position(position.play(move).text) == position.play(move)


def test_published_perft():
    counts = [7, 49, 302, 1469, 7361, 36768, 179740, 845931, 3963680, 18391564]
    assert [GAME.position().perft(depth) for depth in range(1, 11)] == counts


def test_reference_perft(shared_data):
    for line in (shared_data / "checkers" / "perft.txt").read_text().splitlines():
        fen, *counts = line.split()
        assert [GAME.position(fen).perft(depth) for depth in range(1, 8)] == list(map(int, counts)), fen


def test_crowning_ends_the_turn_and_a_multi_jump_must_be_finished():
    assert GAME.position("B:W26,27:B22").legal_moves() == ["22x31"]
    with pytest.raises(ValueError, match="Illegal move '10x17'"):
        GAME.position("B:W14,22:B10").play("10x17")


def test_a_side_with_no_move_loses():
    assert GAME.position("B:W8,11:B4").result == "second"
    assert GAME.position("B:W14:B10 10x17").result == "first"
    assert GAME.position("B:W:B10").result == "first"


def test_forty_quiet_moves_each_draw():
    nearly = GAME.position("B:WK32:BK1,12:H79")
    assert nearly.result is None
    assert nearly.play("1-5").result == "draw"
    assert nearly.play("12-16") == GAME.position("W:WK32:BK1,16")
    assert GAME.position("B:W5:BK6:H79 6-1").result == "first"  # Blocking the last piece comes first.


def test_the_third_repetition_draws():
    there_and_back = " 1-5 32-28 5-1 28-32"
    assert GAME.position("B:WK32:BK1" + there_and_back).result is None
    assert GAME.position("B:WK32:BK1" + there_and_back * 2).result == "draw"


def test_move_orders_reach_equal_states():
    assert GAME.position("9-13 24-20 10-14") == GAME.position("10-14 24-20 9-13")


@pytest.mark.parametrize(
    "text",
    [
        "1. 11-15 22-18 2. 15x22",
        "1.11x15, 1... 22X18! 2.15-22 *",
        "c3-d4 f6e5 D4:F6",
        "11 - 15 {a comment} 22\u201318 15\u00d722",
        '[FEN "b:w21-32:b1-12."] 1. 11-15 22-18 2. 15x22',
        "W: R 1-10, 12, 15 : W 21-32 22-18 15x22",
    ],
)
def test_ways_to_write_one_position(text):
    assert GAME.position(text) == GAME.position("11-15 22-18 15x22")


def test_shortened_and_hop_by_hop_jumps():
    assert GAME.position("B:W14,22:B10 10x26").moves == ["10x17x26"]
    assert GAME.position("B:W14,22:B10 10x17 17x26").moves == ["10x17x26"]
    with pytest.raises(ValueError, match=r"ambiguous.*10x17x26 or 10x19x26"):
        GAME.position("B:W14,22,23,15:B10 10x26")


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("B:W21-32:B1-13", "Black has 13 pieces"),
        ("W:W31-50:B1-20", "10x10"),
        ("B:W21:B21", "21 is listed twice"),
        ("B:W3:B10", "uncrowned"),
        ("B:W0:B10", "1 to 32"),
        ("B:W21", "one list"),
        ("B:W:B", "empty"),
        ("X:W21:B1", "should look like"),
        ("B:W21:B1:H81", "draw counter"),
        ("B:W21:B1:J1", "no capture"),
    ],
)
def test_bad_fens_name_their_cause(fen, cause):
    with pytest.raises(sparring.UserError, match=cause):
        GAME.position(fen)


@given(st.text("BWKHJ:,-x. 0123456789ac?", max_size=25), st.sampled_from(["", "B:W", "W:W21:B"]))
def test_any_text_is_a_position_or_a_user_error(text, prefix):
    try:
        position = GAME.position(prefix + text)
    except sparring.UserError:
        return
    assert GAME.position(position.text) == position


def test_both_sides_see_the_board_from_their_own_side():
    black, white = (
        GAME.position("B:W20,K30:B1,2,K9:H45").cells,
        GAME.position("W:W32,31,K24:B13,K3:H45").cells,
    )
    expected = np.zeros(38, int)
    expected[[0, 1, 8, 19, 29]] = 1, 1, 3, 2, 4
    expected[33:] = 4, 2, 1, 1, 1
    assert black.tolist() == white.tolist() == expected.tolist()


def test_a_jump_under_way():
    first = GAME.position("B:W14,22:B10,25").state
    (during,), _ = step(GAME, first[None], np.array([4 * 9]))
    seen = view(GAME, during[None])
    assert (seen.movers[0], seen.cells[0, 32], seen.masks[0].nonzero()[0].tolist()) == (0, 17, [4 * 16 + 1])
    assert GAME.action_name(during, 4 * 16 + 1) == "17x26"
    assert GAME.position(GAME.write_position(during, [])).state.tolist() == during.tolist()
    (cells,), (outputs,) = GAME.piece_view.observe(during[None])
    # From 17: 21 then the edge, an enemy on 22 then 26, 14 then 10, 13 then the edge.
    assert cells[38:49].tolist() == [17, 1, 1, 0, 5, 2, 0, 0, 0, 0, 5]
    assert cells[49:52].tolist() == [25, 1, 2]
    assert not cells[60:].any()
    assert outputs[4 * 16 + 1] == 1 and outputs[4 * 24] == 4


def test_views_stay_within_their_layouts_and_outputs_are_distinct():
    rng = np.random.default_rng(0)
    states = random_walk(GAME, starts(GAME, 500), rng.integers(0, 150, 500), rng)
    seen, (cells, outputs) = view(GAME, states), GAME.piece_view.observe(states)
    assert (cells < GAME.piece_view.layout.kinds).all()
    assert (cells[:, :38] == seen.cells).all()
    for mask, row in zip(seen.masks, outputs, strict=True):
        assert len(set(row[mask])) == mask.sum() and row.max() < 48


def test_heuristic_counts_material_and_advancement():
    assert GAME.heuristic(GAME.position().state) == 0
    assert GAME.heuristic(GAME.position("B:W25:B13,K1").state) == (100 + 3 * 2) + 150 - (100 + 2)


def test_gestures_point_at_the_drawn_squares():
    position = GAME.position("11-15")
    squares = GAME.draw(position.state).squares
    assert (squares[7][0].label, squares[7][0].owner) == ("4", 0)
    for name, move in position.options().items():
        gesture = GAME.gesture(position.state, move.actions[0])
        source, target = (squares[row][column] for row, column in (gesture.source, gesture.target))
        assert (f"{source.label}-{target.label}", source.owner, target.owner) == (name, 1, None)
