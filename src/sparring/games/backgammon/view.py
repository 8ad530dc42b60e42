"""What a network sees of backgammon, and the settings that suit the game."""

from typing import Any

from sparring.arrays import Cells, State
from sparring.compiled.jit import inlined
from sparring.games.backgammon.board import BAR, CHECKERS, OFF, THEIRS, count_at, dice_left
from sparring.rules.layout import Layout, full_grid
from sparring.rules.tracks import pairs_along

POINT_CELLS = 24
MY_BAR, THEIR_BAR, MY_OFF, THEIR_OFF, HIGH_DIE, LOW_DIE, DICE_LEFT = range(POINT_CELLS, POINT_CELLS + 7)
CELL_KINDS = (*[2 * CHECKERS + 1] * POINT_CELLS, *[CHECKERS + 1] * 4, 7, 6, 5)

CROWD = 2  # Pairs of cells do not tell more checkers from this many.
TRAINING_DEFAULTS: dict[str, dict[str, Any]] = {
    "lookahead": {  # The dice alone give enough variety.
        "alpha": 0.001,
        "entropy_control": "fixed",
        "epsilon": 0.0,
        "random_starts": 0.0,
    }
}


def backgammon_layout() -> Layout:
    """Each count alone, and the dice. Then pairs of points that one die connects, the bar among them."""
    exact = [*((cell,) for cell in range(HIGH_DIE)), (HIGH_DIE, LOW_DIE, DICE_LEFT)]
    entries = [pair for die in range(1, 7) for pair in ((MY_BAR, POINT_CELLS - die), (THEIR_BAR, die - 1))]
    tables: list[list[tuple[int, ...]]] = [[pattern] for pattern in (*exact, *entries)]
    tables += pairs_along(range(POINT_CELLS))
    patterns = tuple(pattern for table in tables for pattern in table)
    counts = [min(count, CROWD) for count in range(1, CHECKERS + 1)]
    return Layout(
        CELL_KINDS,
        full_grid(1, POINT_CELLS),
        patterns,
        tables=tuple(number for number, table in enumerate(tables) for _ in table),
        coarse=(0, *counts, *(CROWD + count for count in counts)),
        coarse_patterns=len(patterns) - len(exact),
    )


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
