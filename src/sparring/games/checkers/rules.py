"""English checkers. Each hop of a multi-jump is one action; `board.py` draws the bitboards."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from sparring.arrays import Cells, Mask, State
from sparring.compiled.bits import count_bits, lowest_bit
from sparring.compiled.jit import inlined, kernel
from sparring.errors import UserError
from sparring.games.checkers.board import (
    BEYOND,
    BITS,
    CELL_KINDS,
    CLOCK,
    CLOCK_CELL,
    COUNT_CELLS,
    FAR_ROW,
    JUMPER,
    JUMPER_CELL,
    KINGS,
    MINE,
    NEIGHBOURS,
    PLACES,
    QUIET_TURNS_TO_DRAW,
    SIDE,
    THEIRS,
    any_way,
    bit_of,
    cell_of,
    jumps,
    steps,
    turned,
    write_cells,
)
from sparring.games.checkers.endgames import ENDGAMES
from sparring.games.checkers.notation import (
    SIDES,
    moves_meant,
    name_of_actions,
    read_fen,
    split_moves,
    square_of,
    write_fen,
)
from sparring.games.checkers.pdn import PDN
from sparring.games.checkers.pieces import piece_view
from sparring.rules.batch import view
from sparring.rules.contract import Game
from sparring.rules.layout import Grid, Layout, Patterns, lines_on, shapes_on
from sparring.rules.picture import Gesture, Picture, Square
from sparring.rules.results import DRAW, ONGOING

MAN_VALUE, KING_VALUE, ROW_VALUE = 100, 150, 2
# The squares whose row number, counted from the mover's side, has the bit 1, 2 or 4.
ROWS_1, ROWS_2, ROWS_4 = (sum(1 << b for cell, b in enumerate(BITS) if cell // 4 & n) for n in (1, 2, 4))


@inlined
def _worth(pieces: int, kings: int) -> int:
    men = pieces & ~kings
    rows = count_bits(men & ROWS_1) + 2 * count_bits(men & ROWS_2) + 4 * count_bits(men & ROWS_4)
    return MAN_VALUE * count_bits(men) + KING_VALUE * count_bits(pieces & kings) + ROW_VALUE * rows


def _captures(state: State, action: int) -> bool:
    return bool(int(state[THEIRS]) >> BITS[NEIGHBOURS.item(action)] & 1)


class Checkers(Game):
    name = "checkers"
    board = (8, 8)
    actions = 128
    cell_kinds = 5
    extra_cells = len(CELL_KINDS) - 32
    sides = SIDES
    repetitions_to_draw = 3
    endgames = ENDGAMES
    training_defaults: ClassVar = {
        "lookahead": {
            "alpha": 0.013,
            "trace": 0.7,
            "layers": (128, 32),
            "whitening": True,
            "epsilon": 0.03,
            "focus": 0.1,
            "resign": 0.1,
            "random_start_actions": 40,
            "games": 2048,
            "longest_game": 200,  # Past that, kings are only shuffling towards a draw.
        },
        "labels": {"layers": (128, 128), "longest_game": 300},  # 48 outputs do not fit through 32 units.
        "gumbel": {"longest_game": 300},
    }

    def __init__(self) -> None:
        self.piece_view = piece_view(self.layout)

    def start(self) -> list[int]:
        return [sum(1 << bit for bit in BITS[:12]), sum(1 << bit for bit in BITS[20:]), 0, 0, 0, 0]

    @staticmethod
    @kernel
    def mover(state: State) -> int:
        return int(state[SIDE])

    @staticmethod
    @kernel
    def outcome(state: State) -> int:
        if not state[THEIRS]:  # Only a FEN can set this up.
            return int(state[SIDE])
        if not any_way(steps(state)) and not any_way(jumps(state, state[MINE])):
            return 1 - int(state[SIDE])
        return DRAW if state[CLOCK] >= QUIET_TURNS_TO_DRAW else ONGOING

    @staticmethod
    @kernel
    def legal(state: State, mask: Mask) -> None:
        ways = jumps(state, state[JUMPER] if state[JUMPER] else state[MINE])
        if not any_way(ways):
            ways = steps(state)
        pieces = any_way(ways)
        while pieces:
            bit = lowest_bit(pieces)
            pieces &= pieces - 1
            first = 4 * cell_of(bit)
            for way in range(4):
                mask[first + way] = ways[way] >> bit & 1

    @staticmethod
    @kernel
    def play(state: State, action: int, after: State) -> None:
        bit, shift = bit_of(action >> 2), (4 + (action & 1)) * (1 - (action & 2))
        source, near = 1 << bit, 1 << bit + shift
        captured, was_king = state[THEIRS] & near, state[KINGS] & source
        target = 1 << bit + 2 * shift if captured else near
        mine, theirs = state[MINE] & ~source | target, state[THEIRS] ^ captured
        kings = state[KINGS] & ~(source | captured) | (target if was_king else target & FAR_ROW)
        after[CLOCK] = state[CLOCK] + 1 if was_king and not captured else 0
        if captured and (was_king or not target & FAR_ROW):  # Crowning ends the turn.
            after[MINE], after[THEIRS], after[KINGS], after[JUMPER] = mine, theirs, kings, target
            if any_way(jumps(after, target)):
                return
        after[MINE], after[THEIRS], after[KINGS] = turned(theirs), turned(mine), turned(kings)
        after[JUMPER], after[SIDE] = 0, 1 - state[SIDE]

    @staticmethod
    @kernel
    def observe(state: State, cells: Cells) -> None:
        write_cells(state, cells)

    @staticmethod
    @kernel
    def mid_turn(state: State) -> bool:
        return bool(state[JUMPER])

    @staticmethod
    @kernel
    def unsettled(state: State) -> bool:
        return any_way(jumps(state, state[MINE])) != 0

    @staticmethod
    @kernel
    def heuristic(state: State) -> float:
        return float(_worth(state[MINE], state[KINGS]) - _worth(turned(state[THEIRS]), turned(state[KINGS])))

    def grid(self) -> Grid:
        cells = {place: cell for cell, place in enumerate(PLACES)}
        return tuple(tuple(cells.get((row, column), -1) for column in range(8)) for row in range(8))

    def patterns(self) -> Patterns:
        grid = self.grid()
        my_men, their_men, my_kings, their_kings = range(COUNT_CELLS, COUNT_CELLS + 4)
        return (
            *shapes_on(grid, [(0, 1), (1, 0), (1, 2), (2, 1)]),
            *lines_on(grid, 4),
            (my_men, their_men),
            (my_kings, their_kings),
            (my_men, my_kings),
            (their_men, their_kings),
            (JUMPER_CELL,),
            (CLOCK_CELL,),
        )

    @cached_property
    def layout(self) -> Layout:
        return Layout(CELL_KINDS, self.grid(), self.patterns())

    def action_name(self, state: State, action: int) -> str:
        return self.move_name(state, (action,))

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return name_of_actions(int(state[SIDE]), _captures(state, actions[0]), tuple(actions))

    def moves_meant(self, text: str, legal_moves: Sequence[str]) -> list[str]:
        return moves_meant(text, legal_moves)

    def read_position(self, text: str) -> tuple[list[int], list[str]]:
        start, moves = read_fen(text)
        if start and start[JUMPER]:
            alone = np.array([start])
            actions = view(self, alone).masks[0].nonzero()[0]
            if not any(_captures(alone[0], action) for action in actions):
                raise UserError(f"Bad FEN {write_fen(alone[0])!r}: the piece in mid-jump has no capture.")
        return start or self.start(), split_moves(moves)

    def write_position(self, start: State, moves: Sequence[str]) -> str:
        return " ".join(moves if start.tolist() == self.start() else [write_fen(start), *moves])

    @property
    def file_format(self) -> PDN:
        return PDN(self)

    def repetition_key(self, state: State) -> bytes:
        return state[:CLOCK].tobytes()

    def draw(self, state: State) -> Picture:
        """Black sits at the bottom, which puts square 4 on a1."""
        mine, theirs, kings, _, side, clock = state.tolist()
        squares = [[Square()] * 8 for _ in range(8)]
        for cell, bit in enumerate(BITS):
            number = square_of(cell, side)
            row, column = PLACES[number - 1]
            owner = side if mine >> bit & 1 else 1 - side if theirs >> bit & 1 else None
            squares[row][column] = Square(owner, bool(kings >> bit & 1), label=str(number), dark=True)
        left = QUIET_TURNS_TO_DRAW - clock
        caption = f"Turns until the 40-move draw: {left}" if 0 < left <= QUIET_TURNS_TO_DRAW // 2 else ""
        return Picture(squares, "chequered", tuple("abcdefgh"), tuple("87654321"), caption)

    def gesture(self, state: State, action: int) -> Gesture:
        landing = (BEYOND if _captures(state, action) else NEIGHBOURS).item(action)
        target, source = (PLACES[square_of(cell, state[SIDE]) - 1] for cell in (landing, action // 4))
        return Gesture(target, source)
