"""Symmetries that are found by testing the rules, against those declared or worked out by hand."""

import numpy as np
import pytest
from every_game import EXAMPLES

import sparring
from sparring.checker.check import check_game
from sparring.rules import symmetries
from sparring.rules.layout import full_grid
from sparring.rules.symmetries import find_symmetries, grid_orders

MOVER, LAST, VARIANT = 16, 17, 18
PLAIN, RARE_WIN, NO_WIN, SHOWS_LAST, HEAD_START, PUSHING, RAISES = range(7)


class Corners(sparring.Game):
    """Fill a 4x4 board, and hold more corners. The variant is in the state, so all compile once."""

    name = "corners"
    board = (4, 4)
    actions = 32
    extra_cells = 1
    cell_kinds = 16

    def __init__(self, variant):
        self.variant = variant

    def start(self):
        return [-1, 1 if self.variant == HEAD_START else -1, *[-1] * 14, 0, 0, self.variant]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        if state[:16].min() < 0:
            return sparring.ONGOING
        if state[VARIANT] == RARE_WIN and state[:4].sum() + state[5] + state[6] == 6:
            return 0
        seconds = state[0] + state[3] + state[12] + state[15]
        return sparring.DRAW if seconds == 2 or state[VARIANT] == NO_WIN else int(seconds > 2)

    @staticmethod
    def legal(state, mask):
        for action in range(32 if state[VARIANT] == PUSHING else 16):
            mask[action] = state[action % 16] < 0

    @staticmethod
    def play(state, action, after):
        square = action % 16
        after[square], after[MOVER], after[LAST] = state[MOVER], 1 - state[MOVER], square
        side = 1 if action >= 16 else -1  # It also takes a stone on that side, so the two often act alike.
        if state[VARIANT] == PUSHING and 0 <= square % 4 + side < 4 and state[square + side] >= 0:
            after[square + side] = state[MOVER]
        if state[VARIANT] == RAISES and after[:16].min() >= 0:
            raise ValueError("full")

    @staticmethod
    def observe(state, cells):
        for square in range(16):
            if state[square] >= 0:
                cells[square] = 1 if state[square] == state[MOVER] else 2
        cells[16] = state[LAST] if state[VARIANT] == SHOWS_LAST else 0


def found(game):
    if isinstance(game, str):
        game = EXAMPLES / game if game.endswith(".py") else game
    return dict(find_symmetries(sparring.game(game)))


def order(array):
    return tuple(np.ravel(array).tolist())


def turns_and_flips(grid):
    return [np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)][1:]


@pytest.mark.parametrize(
    "name", ["connect4", "connect4:4x4", "othello", "checkers", "tictactoe.py", "kalah.py"]
)
def test_the_declared_symmetries_are_found_and_no_others(name):
    game = sparring.game(EXAMPLES / name if name.endswith(".py") else name)
    assert found(game) == {tuple(cells): tuple(actions) for cells, actions in game.symmetries()}


def test_hex_keeps_only_the_half_turn_though_every_flip_keeps_its_legal_moves():
    turned = order(np.arange(121)[::-1])
    assert found("hex.py") == {(*turned, 121): turned}


def test_a_board_from_the_movers_side_whose_actions_are_squares_and_directions():
    cells, actions = np.arange(64).reshape(8, 8), np.arange(192).reshape(8, 8, 3)
    assert found("breakthrough.py") == {order(cells[:, ::-1]): order(actions[:, ::-1, ::-1])}


def test_extra_cells_move_with_the_board():
    large, small = (
        turns_and_flips(np.arange(81).reshape(9, 9)),
        turns_and_flips(np.arange(81, 90).reshape(3, 3)),
    )
    assert found("ultimate.py") == {order(a) + order(b): order(a) for a, b in zip(large, small, strict=True)}


def test_a_grid_with_gaps_whose_actions_are_points_and_pairs_of_points():
    grids = turns_and_flips(np.array(sparring.game(EXAMPLES / "morris.py").grid()))
    points = [grid[grid >= 0] for grid in grids]
    expected = {(*order(p), 24, 25, 26): order(p) + order(24 + 24 * p[:, None] + p) for p in points}
    assert found("morris.py") == expected


def test_a_start_that_is_not_symmetric_itself():
    assert len(found(Corners(HEAD_START))) == len(found(Corners(PLAIN))) == 7


def test_a_result_that_differs_in_one_game_of_a_hundred_is_enough():
    assert list(found(Corners(RARE_WIN))) == [(*order(np.arange(16).reshape(4, 4)[:, ::-1]), 16)]


def test_actions_that_often_act_alike_are_told_apart():
    cells, actions = np.arange(16).reshape(4, 4), np.arange(32).reshape(2, 4, 4)
    assert found(Corners(PUSHING)) == {
        (*order(cells[::-1]), 16): order(actions[:, ::-1]),
        (*order(cells[:, ::-1]), 16): order(actions[::-1, :, ::-1]),
        (*order(cells[::-1, ::-1]), 16): order(actions[::-1, ::-1, ::-1]),
    }


@pytest.mark.parametrize("variant", [NO_WIN, SHOWS_LAST, RAISES])
def test_what_is_in_doubt_is_left_out(variant):
    assert found(Corners(variant)) == {}


def test_the_orders_of_a_rectangle_a_row_and_a_hexagon():
    hexagon = ((-1, 0, 1), (2, 3, 4), (5, 6, -1))
    assert [len(grid_orders(grid)) for grid in (full_grid(2, 3), full_grid(1, 4), hexagon)] == [4, 2, 12]


def test_the_tables_hold_what_is_declared_or_else_what_is_found():
    class Declaring(Corners):
        def symmetries(self):
            return []

    assert [len(game(PLAIN).symmetry_tables[0]) for game in (Corners, Declaring)] == [8, 1]


def test_loading_and_checking_a_game_search_for_nothing(monkeypatch):
    monkeypatch.setattr(symmetries, "grid_orders", None)
    assert check_game(sparring.game(Corners(PLAIN)), tree_size=100, games=4, texts=2).ok
