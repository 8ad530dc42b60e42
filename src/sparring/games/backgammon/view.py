"""What a network sees of backgammon, and the settings that suit the game."""

from typing import Any

from sparring.arrays import Cells, State
from sparring.compiled.jit import inlined
from sparring.games.backgammon.board import BAR, CHECKERS, OFF, THEIRS, count_at, dice_left
from sparring.rules.layout import Patterns

POINT_CELLS = 24
MY_BAR, THEIR_BAR, MY_OFF, THEIR_OFF, HIGH_DIE, LOW_DIE, DICE_LEFT = range(POINT_CELLS, POINT_CELLS + 7)
CELL_KINDS = (*[2 * CHECKERS + 1] * POINT_CELLS, *[CHECKERS + 1] * 4, 7, 6, 5)

PATTERNS: Patterns = (
    *((cell,) for cell in range(HIGH_DIE)),
    *((cell, cell + 1) for cell in range(POINT_CELLS - 1)),
    (HIGH_DIE, LOW_DIE, DICE_LEFT),
)
TRAINING_DEFAULTS: dict[str, dict[str, Any]] = {}


@inlined
def write_cells(state: State, cells: Cells) -> None:
    """The mover's points 1 to 24 come first. Each holds the mover's count, or 15 plus the opponent's."""
    planes: Any = state[0], state[1], state[2], state[3]  # Writing a cell cannot change these.
    for cell in range(POINT_CELLS):
        theirs = count_at(planes, THEIRS + cell + 1)
        cells[cell] = CHECKERS + theirs if theirs else count_at(planes, cell + 1)
    cells[MY_BAR], cells[THEIR_BAR] = count_at(planes, BAR), count_at(planes, 63 - BAR)
    cells[MY_OFF], cells[THEIR_OFF] = count_at(planes, OFF), count_at(planes, 63 - OFF)
    cells[HIGH_DIE], cells[LOW_DIE], cells[DICE_LEFT] = dice_left(state)
