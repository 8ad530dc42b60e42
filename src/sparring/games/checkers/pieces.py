"""Checkers piece by piece: 48 outputs, for the mover's 12 pieces in square order by 4 diagonals.

After the usual cells, each piece has its square, its kind, who is in mid-jump, and what stands one and
two steps away in each direction. That is geometry only: the network still has to learn what is legal.
"""

import numpy as np

from sparring.arrays import Cells, Ints, States
from sparring.compiled.bits import lowest_bit
from sparring.compiled.jit import kernel
from sparring.games.checkers.board import (
    BEYOND,
    CELL_KINDS,
    JUMPER_CELL,
    MINE,
    MOST_PIECES,
    MY_KING,
    NEIGHBOURS,
    cell_of,
    write_cells,
)
from sparring.rules.contract import PieceView
from sparring.rules.layout import Layout

SQUARE, KIND, JUMPING, AROUND = range(4)  # A piece's cells. All are 0 for an absent piece.
MAN, KING = 1, 2
THIS_PIECE, ANOTHER_PIECE = 1, 2
OFF_BOARD = 5
PIECE_KINDS = (33, 3, 3) + (6,) * 8
FIRST_PIECE, CELLS_A_PIECE = len(CELL_KINDS), len(PIECE_KINDS)
KINDS = CELL_KINDS + PIECE_KINDS * MOST_PIECES


def piece_view(board: Layout) -> PieceView:
    patterns = list(board.patterns)
    for piece in range(FIRST_PIECE, len(KINDS), CELLS_A_PIECE):
        nears = range(piece + AROUND, piece + CELLS_A_PIECE, 2)
        patterns += [(piece + KIND, near, near + 1, piece + JUMPING) for near in nears]
        patterns.append((piece + SQUARE,))
    return PieceView(Layout(KINDS, board.grid, tuple(patterns)), 4 * MOST_PIECES, _observe)


def _observe(states: States) -> tuple[Cells, Ints]:
    cells, outputs = np.zeros((len(states), len(KINDS)), np.uint8), np.zeros((len(states), 128), np.int64)
    _write_pieces(np.ascontiguousarray(states), cells, outputs)
    return cells, outputs


@kernel
def _write_pieces(states: States, every_cells: Cells, outputs: Ints) -> None:
    for row in range(len(states)):
        cells, pieces = every_cells[row], states[row, MINE]
        write_cells(states[row], cells)
        jumper = int(cells[JUMPER_CELL])
        for number in range(MOST_PIECES):
            if not pieces:
                break
            cell, piece = cell_of(lowest_bit(pieces)), FIRST_PIECE + number * CELLS_A_PIECE
            pieces &= pieces - 1
            cells[piece + SQUARE] = cell + 1
            cells[piece + KIND] = KING if cells[cell] == MY_KING else MAN
            if jumper:
                cells[piece + JUMPING] = THIS_PIECE if jumper == cell + 1 else ANOTHER_PIECE
            for way in range(4):
                near, beyond = NEIGHBOURS[cell, way], BEYOND[cell, way]
                cells[piece + AROUND + 2 * way] = cells[near] if near >= 0 else OFF_BOARD
                cells[piece + AROUND + 2 * way + 1] = cells[beyond] if beyond >= 0 else OFF_BOARD
                outputs[row, 4 * cell + way] = 4 * number + way
