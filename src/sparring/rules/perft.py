"""Counting sequences of whole moves, to check rules against published figures."""

from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import Ints, Mask, State, States
from sparring.compiled.jit import kernel
from sparring.errors import UserError
from sparring.rules.calls import Rules, legal_actions, move_goes_on, outcome, play
from sparring.rules.results import ONGOING

if TYPE_CHECKING:
    from sparring.rules.contract import Game

MOST_ACTIONS_A_MOVE = 32
DEEPEST = 1000


def perft(game: "Game", state: State, depth: int) -> int:
    """Sequences of exactly `depth` whole moves from an unfinished state."""
    if not 1 <= depth <= DEEPEST:
        raise UserError(f"The depth of perft must be from 0 to {DEEPEST}, not {depth}.")
    levels = depth * MOST_ACTIONS_A_MOVE + 1
    path = np.tile(state, (levels, 1))
    untried = np.empty((levels, game.actions), np.int64)
    untried_counts, moves_left = np.empty(levels, np.int64), np.full(levels, depth)
    return int(
        _count(game.rules, path, untried, untried_counts, moves_left, np.empty(game.actions, np.bool_))
    )


@kernel
def _count(rules: Rules, path: States, untried: Ints, counts: Ints, moves_left: Ints, mask: Mask) -> int:
    total = level = 0
    counts[0] = legal_actions(rules, path[0], mask, untried[0])
    while level >= 0:
        if counts[level] == 0:
            level -= 1
            continue
        if level + 1 == len(path):
            raise ValueError("A move never ends: mid_turn stays true.")
        counts[level] -= 1
        after = path[level + 1]
        play(rules, path[level], untried[level, counts[level]], after)
        left = moves_left[level] - 1
        if outcome(rules, after) == ONGOING and move_goes_on(rules, path[level], after):
            left += 1
        if left == 0:
            total += 1
        elif outcome(rules, after) == ONGOING:
            level += 1
            moves_left[level] = left
            counts[level] = legal_actions(rules, after, mask, untried[level])
    return total
