"""Connect 4 on bitboards, one for each player.

Each column takes height + 1 bits. The spare bit on top keeps lines from wrapping. On 7x6:

     6 13 20 27 34 41 48   spare
     5 12 19 26 33 40 47
     4 11 18 25 32 39 46
     3 10 17 24 31 38 45
     2  9 16 23 30 37 44
     1  8 15 22 29 36 43
     0  7 14 21 28 35 42

A state is [first's stones, second's stones, moves played, height, width, bottom row]. The size is in
the state so that one compiled copy of the rules serves every board. Cells run in rows from the top left.
Two more give the mover's side and the moves played, which a network is slow to count for itself.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod
from typing import ClassVar

import numpy as np

from sparring.arrays import Cells, Ints, Mask, State, States
from sparring.compiled.bits import count_bits
from sparring.compiled.jit import inlined, kernel
from sparring.errors import UserError
from sparring.games.connect4.files import Connect4Files
from sparring.games.connect4.notation import read_board, split_moves, write_board
from sparring.rules.contract import Game
from sparring.rules.layout import Layout, Patterns, Symmetry, blocks_on, lines_on
from sparring.rules.picture import Gesture, Picture, Square
from sparring.rules.results import DRAW, ONGOING

PLAYED, HEIGHT, WIDTH, BOTTOM = 2, 3, 4, 5
EMPTY, MINE, THEIRS, PLAYABLE = range(4)
WIDEST, TALLEST = 9, 15


def _cell_bits() -> np.ndarray:
    """For each width and height, the bit of each cell. A table lets `observe` run as vector code."""
    bits = np.zeros((WIDEST + 1, TALLEST + 1, 64), np.uint8)
    for width, height in np.ndindex(bits.shape[:2]):
        cells = [column * (height + 1) + row for row in range(height)[::-1] for column in range(width)][:64]
        bits[width, height, : len(cells)] = cells
    return bits


CELL_BITS = _cell_bits()


@inlined
def _has_four(stones: int, height: int) -> bool:
    found = 0
    for stride in (1, height, height + 1, height + 2):
        pairs = stones & (stones << stride)
        found |= pairs & (pairs << 2 * stride)
    return found != 0


@inlined
def _landing_bits(state: State) -> int:
    """Where a stone would land in each column; the spare bit in a full one."""
    return int((state[0] | state[1]) + state[BOTTOM])


@inlined
def _prospects(stones: int, room: int, height: int) -> int:
    """Over the lines of four that lie within `room`: 1 for each stone, and 4 more for three stones."""
    total = 0
    for stride in (1, height, height + 1, height + 2):
        lines = room & room >> stride & room >> 2 * stride & room >> 3 * stride
        a, b, c, d = stones, stones >> stride, stones >> 2 * stride, stones >> 3 * stride
        for part in (a, b, c, d):
            total += count_bits(lines & part)
        total += 4 * count_bits(lines & (a & b & (c | d) | c & d & (a | b)))
    return total


class Connect4(Game):
    cell_kinds: int = 4
    extra_cells = 2
    cell_values = (0.0, 1.0, -1.0, 0.0)
    sides = ("Red", "Yellow")
    training_defaults: ClassVar = {
        "lookahead": {"alpha": 0.06, "layers": (128, 32), "table_rate": 2, "whitening": True}
    }

    def __init__(self, width: int = 7, height: int = 6) -> None:
        if not (4 <= width <= WIDEST and height >= 4 and width * (height + 1) <= 64):
            raise UserError(
                f"Connect 4 cannot be {width}x{height}. It is 4 to {WIDEST} wide and at least 4 high, "
                "with width x (height + 1) at most 64."
            )
        self.name = "connect4" if (width, height) == (7, 6) else f"connect4:{width}x{height}"
        self.board = (height, width)
        self.actions = width

    @classmethod
    def variant(cls, size: str) -> "Connect4":
        if not (found := re.fullmatch(r"(\d{1,3})x(\d{1,3})", size)):
            raise UserError(f"A Connect 4 size is WIDTHxHEIGHT, such as connect4:6x5, not {size!r}.")
        return cls(int(found[1]), int(found[2]))

    def start(self) -> list[int]:
        height, width = self.board
        return [0, 0, 0, height, width, sum(1 << column * (height + 1) for column in range(width))]

    @staticmethod
    @kernel
    def mover(state: State) -> int:
        return int(state[PLAYED] & 1)

    @staticmethod
    @kernel
    def outcome(state: State) -> int:
        last = 1 - int(state[PLAYED] & 1)
        if _has_four(state[last], state[HEIGHT]):
            return last
        return DRAW if state[PLAYED] == state[WIDTH] * state[HEIGHT] else ONGOING

    @staticmethod
    @kernel
    def legal(state: State, mask: Mask) -> None:
        taken, height = state[0] | state[1], state[HEIGHT]
        for column in range(len(mask)):
            mask[column] = not taken >> (column * (height + 1) + height - 1) & 1

    @staticmethod
    @kernel
    def play(state: State, action: int, after: State) -> None:
        column = ((1 << state[HEIGHT]) - 1) << action * (state[HEIGHT] + 1)
        after[state[PLAYED] & 1] |= _landing_bits(state) & column
        after[PLAYED] += 1

    @staticmethod
    @kernel
    def observe(state: State, cells: Cells) -> None:
        side, playable = state[PLAYED] & 1, _landing_bits(state)
        low, high = state[side] | playable, state[1 - side] | playable
        bits = CELL_BITS[state[WIDTH], state[HEIGHT]]
        for cell in range(len(cells) - 2):
            cells[cell] = (low >> bits[cell] & 1) | (high >> bits[cell] & 1) << 1
        cells[-2], cells[-1] = side, state[PLAYED]

    @staticmethod
    @kernel
    def heuristic(state: State) -> float:
        side, height = state[PLAYED] & 1, state[HEIGHT]
        mine, theirs, board = state[side], state[1 - side], state[BOTTOM] * ((1 << height) - 1)
        return float(_prospects(mine, board & ~theirs, height) - _prospects(theirs, board & ~mine, height))

    def outside_solver(self) -> Callable[[States], Ints] | None:
        from sparring.games.connect4.solver import bitbully_solver

        return bitbully_solver() if self.board == (6, 7) else None

    def patterns(self) -> Patterns:
        """Whole columns; other lines of five; and the lines of four that no line of five holds."""
        grid, (height, width) = self.grid(), self.board
        lines = [*blocks_on(grid, min(height, 6), 1)]
        for length in (5, 4):
            lines += [
                line for line in lines_on(grid, length) if not any(set(line) <= set(held) for held in lines)
            ]
        return (*lines, (height * width,), (height * width + 1,))

    @cached_property
    def layout(self) -> Layout:
        squares = prod(self.board)
        return Layout(
            (self.cell_kinds,) * squares + (2, squares + 1), self.grid(), self.patterns(), self.cell_values
        )

    def symmetries(self) -> list[Symmetry]:
        mirrored = [cell for row in self.grid() for cell in row[::-1]]
        return [Symmetry([*mirrored, len(mirrored), len(mirrored) + 1], range(self.actions)[::-1])]

    def read_position(self, text: str) -> tuple[list[int], list[str]]:
        state, (board, moves) = self.start(), read_board(text, *self.board)
        if board is not None:
            stones = [sum(1 << bit for bit in self._bits()[board == player].tolist()) for player in (1, 2)]
            state[:HEIGHT] = *stones, int(np.count_nonzero(board))
            if _has_four(stones[state[PLAYED] & 1], state[HEIGHT]):
                raise UserError(f"Bad board {write_board(board)!r}: play went on after four in a row.")
        return state, split_moves(moves, self.actions)

    def write_position(self, start: State, moves: Sequence[str]) -> str:
        board = write_board(self._board_of(start)) if start[PLAYED] else ""
        return f"{board} {''.join(moves)}".strip()

    @property
    def file_format(self) -> Connect4Files:
        return Connect4Files(self)

    def draw(self, state: State) -> Picture:
        squares = [[Square((None, 0, 1)[cell]) for cell in row] for row in self._board_of(state)]
        return Picture(
            squares, "holes", column_labels=tuple(str(column + 1) for column in range(self.actions))
        )

    def _bits(self) -> Ints:
        height, width = self.board
        return CELL_BITS[width, height, : height * width].reshape(height, width).astype(np.int64)

    def _board_of(self, state: State) -> Ints:
        board: Ints = (state[0] >> self._bits() & 1) + 2 * (state[1] >> self._bits() & 1)
        return board

    def gesture(self, state: State, action: int) -> Gesture:
        height = self.board[0]
        column = int(state[0] | state[1]) >> action * (height + 1) & (1 << height) - 1
        return Gesture((height - 1 - column.bit_count(), action))
