"""What a position is worth to the players, as learners keep it: a row of numbers from -1 to 1.

The row has a column for each player. Where two players' scores are known to sum to 0, it has only the first
player's. A network gives the same numbers, but starting from the player whose view it is shown.
"""

import numpy as np

from sparring.arrays import Doubles, Floats, State
from sparring.compiled.jit import inlined
from sparring.rules.calls import Rules, scores
from sparring.rules.kinds import Kind
from sparring.rules.results import seen_by


def worth_columns(kind: Kind) -> int:
    return 1 if kind.is_zero_sum else kind.players


def in_score_units(kind: Kind, values: Floats) -> Floats:
    return values * np.float32(kind.spread) + np.float32(kind.middle) if kind.has_scores else values


@inlined
def worth_to(player: int, worth: Floats) -> np.float32:
    return np.float32(worth[player] if len(worth) > 1 else seen_by(player, 0, worth[0]))


@inlined
def output_for(column: int, viewer: int, columns: int) -> tuple[int, np.float32]:
    """Which of the network's outputs stands for a column, and with what sign."""
    if columns == 1:
        return 0, np.float32(seen_by(0, viewer, 1.0))
    return column - viewer + (columns if column < viewer else 0), np.float32(1)


@inlined
def write_result(rules: Rules, state: State, ending: int, paid: Doubles, worth: Floats | Doubles) -> None:
    """The worth of a finished game. `paid` is working memory, with room for each player."""
    scores(rules, state, ending, paid)
    for column in range(len(worth)):
        worth[column] = (2 * paid[column] - rules.lowest - rules.highest) / (rules.highest - rules.lowest)
