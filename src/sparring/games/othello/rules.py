"""Othello on bitboards, one for each player. A square's bit, its cell and its action are one number:

        a  b  c  d  e  f  g  h
    1   0  1  2  3  4  5  6  7
    2   8  9 10 11 12 13 14 15
    ...
    8  56 57 58 59 60 61 62 63      and action 64 passes.

A state is [Black's discs, White's discs, Black's legal squares, White's legal squares, mover]. `play`
works out the legal squares once, so the outcome, the mask and the observation only read them.
Five counts follow the board's cells: empty squares, then each side's discs and legal squares, mover first.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import ClassVar

import numpy as np

from sparring.arrays import Cells, Mask, State
from sparring.compiled.bits import count_bits
from sparring.compiled.jit import inlined, kernel
from sparring.games.othello.files import OthelloFiles
from sparring.games.othello.notation import COLUMNS, NAMES, read_board, split_moves, write_board
from sparring.rules.contract import Game
from sparring.rules.layout import Layout, Patterns, Symmetry, square_symmetries
from sparring.rules.picture import Picture, Square
from sparring.rules.results import DRAW, ONGOING

Bits = np.uint64  # Unsigned, so that a shift to the right brings in zeros.

OPTIONS, MOVER = 2, 4
PASS = 64
EMPTIES, MY_DISCS, THEIR_DISCS, MY_OPTIONS, THEIR_OPTIONS = range(64, 69)
MOST_OPTIONS_SHOWN = 20

INNER_COLUMNS = Bits(0x7E7E7E7E7E7E7E7E)
CORNERS = Bits(0x8100000000000081)


@inlined
def _runs(origins: Bits, discs: Bits, stride: int) -> tuple[Bits, Bits]:
    """The unbroken lines of `discs` that lead away from `origins`: to higher bits, and to lower."""
    if stride != 8:  # A disc on a side is never inside such a line, and leaving it out stops wrapping.
        discs &= INNER_COLUMNS
    up, down = discs & origins << stride, discs & origins >> stride
    up |= discs & up << stride
    down |= discs & down >> stride
    pairs = discs & discs << stride
    for _ in range(2):
        up |= pairs & up << 2 * stride
        down |= pairs >> stride & down >> 2 * stride
    return up, down


@inlined
def _ends(mine: Bits, theirs: Bits, stride: int) -> Bits:
    up, down = _runs(mine, theirs, stride)
    return up << stride | down >> stride


@inlined
def _options(mine: Bits, theirs: Bits) -> Bits:
    ends = _ends(mine, theirs, 1) | _ends(mine, theirs, 7) | _ends(mine, theirs, 8) | _ends(mine, theirs, 9)
    return ends & ~(mine | theirs)


@inlined
def _flips(disc: Bits, mine: Bits, theirs: Bits, stride: int) -> Bits:
    up, down = _runs(disc, theirs, stride)
    return (up if up << stride & mine else Bits(0)) | (down if down >> stride & mine else Bits(0))


def _discs(*names: str) -> int:
    return sum(1 << NAMES.index(name) for name in names)


class Othello(Game):
    name = "othello"
    board = (8, 8)
    actions = 65
    extra_cells = 5
    sides = ("Black", "White")
    # Leads swing late in Othello, so no game is cut off as decided.
    training_defaults: ClassVar = {
        "lookahead": {
            "alpha": 0.025,
            "focus": 0.15,
            "resign": 0,
            "random_start_actions": 50,
            "games": 2048,
            "layers": (128, 32),
            "table_rate": 1,
            "whitening": True,
        }
    }

    def start(self) -> list[int]:
        options = _discs("d3", "c4", "f5", "e6"), _discs("e3", "f4", "c5", "d6")
        return [_discs("e4", "d5"), _discs("d4", "e5"), *options, 0]

    @staticmethod
    @kernel
    def mover(state: State) -> int:
        return int(state[MOVER])

    @staticmethod
    @kernel
    def outcome(state: State) -> int:
        if state[OPTIONS] | state[OPTIONS + 1]:
            return ONGOING
        lead = count_bits(Bits(state[0])) - count_bits(Bits(state[1]))
        return DRAW if lead == 0 else 0 if lead > 0 else 1

    @staticmethod
    @kernel
    def legal(state: State, mask: Mask) -> None:
        options = state[OPTIONS + state[MOVER]]
        for square in range(64):
            mask[square] = options >> square & 1
        mask[PASS] = options == 0

    @staticmethod
    @kernel
    def play(state: State, action: int, after: State) -> None:
        side = state[MOVER]
        after[MOVER] = 1 - side
        if action == PASS:
            return
        disc, mine, theirs = Bits(1) << action, Bits(state[side]), Bits(state[1 - side])
        flips = _flips(disc, mine, theirs, 1) | _flips(disc, mine, theirs, 7)
        flips |= _flips(disc, mine, theirs, 8) | _flips(disc, mine, theirs, 9)
        mine |= flips | disc
        theirs ^= flips
        after[side], after[1 - side] = mine, theirs
        after[OPTIONS + side], after[OPTIONS + 1 - side] = _options(mine, theirs), _options(theirs, mine)

    @staticmethod
    @kernel
    def observe(state: State, cells: Cells) -> None:
        side = state[MOVER]
        mine, theirs = state[side], state[1 - side]
        for square in range(64):
            cells[square] = (mine >> square & 1) | (theirs >> square & 1) << 1
        cells[EMPTIES] = count_bits(Bits(~(mine | theirs)))
        cells[MY_DISCS] = count_bits(Bits(mine))
        cells[THEIR_DISCS] = count_bits(Bits(theirs))
        cells[MY_OPTIONS] = min(count_bits(Bits(state[OPTIONS + side])), MOST_OPTIONS_SHOWN)
        cells[THEIR_OPTIONS] = min(count_bits(Bits(state[OPTIONS + 1 - side])), MOST_OPTIONS_SHOWN)

    @staticmethod
    @kernel
    def heuristic(state: State) -> float:
        """The mover's lead in corners, legal squares and discs, weighted 100, 10 and 1."""
        lead = 0
        for side, sign in ((state[MOVER], 1), (1 - state[MOVER], -1)):
            discs, options = Bits(state[side]), Bits(state[OPTIONS + side])
            lead += sign * (100 * count_bits(discs & CORNERS) + 10 * count_bits(options) + count_bits(discs))
        return float(lead)

    def patterns(self) -> Patterns:
        """Rows, columns, diagonals of 4 or more, the 3x3 corners, and the counts."""
        grid = np.array(self.grid())
        diagonals = [side.diagonal(offset) for side in (grid, grid[::-1]) for offset in range(-4, 5)]
        corners = [grid[::down, ::right][:3, :3].ravel() for down, right in product((1, -1), repeat=2)]
        shapes = (tuple(shape.tolist()) for shape in (*grid, *grid.T, *diagonals, *corners))
        return (*shapes, (EMPTIES,), (MY_DISCS,), (THEIR_DISCS,), (MY_OPTIONS, THEIR_OPTIONS))

    @cached_property
    def layout(self) -> Layout:
        counts = (61, 65, 65, MOST_OPTIONS_SHOWN + 1, MOST_OPTIONS_SHOWN + 1)
        return Layout((3,) * 64 + counts, self.grid(), self.patterns())

    def symmetries(self) -> list[Symmetry]:
        counts = range(64, 64 + self.extra_cells)
        return [Symmetry([*cells, *counts], actions) for cells, actions in square_symmetries(8, 1)]

    def action_name(self, state: State, action: int) -> str:
        return NAMES[action]

    def read_position(self, text: str) -> tuple[list[int], list[str]]:
        board, moves = read_board(text)
        if board is None:
            return self.start(), split_moves(moves)
        black, white = Bits(board[0]), Bits(board[1])
        state = np.array([black, white, _options(black, white), _options(white, black), board[2]], Bits)
        return state.view(np.int64).tolist(), split_moves(moves)

    def write_position(self, start: State, moves: Sequence[str]) -> str:
        if start.tolist() == self.start():
            return " ".join(moves)
        return " ".join([write_board(int(start[0]), int(start[1]), int(start[MOVER])), *moves])

    @property
    def file_format(self) -> OthelloFiles:
        return OthelloFiles(self)

    def draw(self, state: State) -> Picture:
        discs = state[:2].view(Bits).tolist()
        owners = [next((side for side in (0, 1) if discs[side] >> bit & 1), None) for bit in range(64)]
        squares = [[Square(owners[cell]) for cell in row] for row in self.grid()]
        caption = f"Black {owners.count(0)}, White {owners.count(1)}"
        return Picture(squares, "felt", tuple(COLUMNS), tuple("12345678"), caption)
