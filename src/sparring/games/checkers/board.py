"""The checkers board as bitboards, always seen from the mover's side.

Three spare bits (8, 17 and 26) make every diagonal step a shift by 4 or 5, and catch steps off the edge:

       squares, as Black sees them              bits
        .. 32 .. 31 .. 30 .. 29        .. 34 .. 33 .. 32 .. 31
        28 .. 27 .. 26 .. 25 ..        30 .. 29 .. 28 .. 27 ..
        .. 24 .. 23 .. 22 .. 21        .. 25 .. 24 .. 23 .. 22
        20 .. 19 .. 18 .. 17 ..        21 .. 20 .. 19 .. 18 ..
        .. 16 .. 15 .. 14 .. 13        .. 16 .. 15 .. 14 .. 13
        12 .. 11 .. 10 ..  9 ..        12 .. 11 .. 10 ..  9 ..
        ..  8 ..  7 ..  6 ..  5        ..  7 ..  6 ..  5 ..  4
         4 ..  3 ..  2 ..  1 ..         3 ..  2 ..  1 ..  0 ..

A state is [mover's pieces, other's pieces, kings, piece in mid-jump, mover, draw counter]. The board is
turned round after each turn, so the rules are written for one side only. Cell i is the mover's square
i + 1, and action 4i + d takes the piece there one hop in direction d.
"""

import numpy as np

from sparring.arrays import Cells, State
from sparring.compiled.bits import count_bits, lowest_bit, reverse_bits
from sparring.compiled.jit import inlined

MINE, THEIRS, KINGS, JUMPER, SIDE, CLOCK = range(6)
STATE_SIZE = 6
QUIET_TURNS_TO_DRAW = 80
MOST_PIECES = 12

EMPTY, MY_MAN, THEIR_MAN, MY_KING, THEIR_KING = range(5)
JUMPER_CELL, CLOCK_CELL, COUNT_CELLS = 32, 33, 34
CLOCK_BUCKETS = 8
CELL_KINDS = (5,) * 32 + (33, CLOCK_BUCKETS) + (MOST_PIECES + 1,) * 4

SHIFTS = (4, 5, -4, -5)  # Forward right, forward left, back left, back right.
BITS = tuple(cell + cell // 8 for cell in range(32))
BOARD = sum(1 << bit for bit in BITS)
HOME_ROW, FAR_ROW = 15, 15 << 31
PLACES = tuple((7 - cell // 4, 6 - 2 * (cell % 4) + cell // 4 % 2) for cell in range(32))  # (row, column)

# For each cell and direction, the cell one step away and the cell two steps away; -1 off the board.
NEIGHBOURS, BEYOND = (
    np.array([[BITS.index(b + far * s) if b + far * s in BITS else -1 for s in SHIFTS] for b in BITS])
    for far in (1, 2)
)
BEYOND[NEIGHBOURS < 0] = -1

_BIT_TO_BYTE = np.array([sum((byte >> bit & 1) << 8 * bit for bit in range(8)) for byte in range(256)])


@inlined
def turned(pieces: int) -> int:
    """The same pieces, seen from the other side."""
    return reverse_bits(pieces << 29)


@inlined
def bit_of(cell: int) -> int:
    return cell + (cell >> 3)


@inlined
def cell_of(bit: int) -> int:
    return bit - (bit * 57 >> 9)  # The product is bit // 9 on this board.


@inlined
def jumps(state: State, pieces: int) -> tuple[int, int, int, int]:
    """For each direction, those of `pieces` that can capture."""
    theirs, kings = state[THEIRS], pieces & state[KINGS]
    empty = BOARD & ~(state[MINE] | theirs)
    return (
        pieces & theirs >> 4 & empty >> 8,
        pieces & theirs >> 5 & empty >> 10,
        kings & theirs << 4 & empty << 8,
        kings & theirs << 5 & empty << 10,
    )


@inlined
def steps(state: State) -> tuple[int, int, int, int]:
    """For each direction, the mover's pieces with an empty square that way."""
    mine = state[MINE]
    empty, kings = BOARD & ~(mine | state[THEIRS]), mine & state[KINGS]
    return mine & empty >> 4, mine & empty >> 5, kings & empty << 4, kings & empty << 5


@inlined
def any_way(ways: tuple[int, int, int, int]) -> int:
    return ways[0] | ways[1] | ways[2] | ways[3]


@inlined
def write_cells(state: State, cells: Cells) -> None:
    mine, theirs, kings, jumper = state[MINE], state[THEIRS], state[KINGS], state[JUMPER]
    clock = state[CLOCK]
    for group in range(4):  # Eight squares at a time, which compiles to one store.
        shift = 9 * group
        eight = _BIT_TO_BYTE[mine >> shift & 255] + 2 * (
            _BIT_TO_BYTE[theirs >> shift & 255] + _BIT_TO_BYTE[kings >> shift & 255]
        )
        for cell in range(8):
            cells[8 * group + cell] = eight >> 8 * cell
    cells[JUMPER_CELL] = cell_of(lowest_bit(jumper)) + 1 if jumper else 0
    cells[CLOCK_CELL] = min(clock * CLOCK_BUCKETS // QUIET_TURNS_TO_DRAW, CLOCK_BUCKETS - 1)
    cells[COUNT_CELLS] = count_bits(mine & ~kings)
    cells[COUNT_CELLS + 1] = count_bits(theirs & ~kings)
    cells[COUNT_CELLS + 2] = count_bits(mine & kings)
    cells[COUNT_CELLS + 3] = count_bits(theirs & kings)
