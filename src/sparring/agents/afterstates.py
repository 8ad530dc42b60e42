"""Valuing each action by the position that it leads to.

A position with one legal action is worth what follows it, so such actions are played straight through
and the network is never asked about them.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Cells, Floats, Ints, Mask, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, legal, mover, observe, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, score_of, seen_by

LONGEST_FORCED_RUN = 64  # Forced moves could go round for ever.


class Children(NamedTuple):
    """The unfinished positions that a batch of states leads to, and working memory for finding them."""

    cells: Cells  # (room, cells)
    actions: Ints  # (room,): the action that leads to each
    factors: Floats  # (room,): turns the child's value into its parent's; a sign and a discount
    families: Ints  # (states + 1,): each state's span of children
    spare_states: States  # (2, state size)
    spare_mask: Mask  # (actions,)


def room_for_children(game: Game, states: States, room: int) -> Children:
    return Children(
        np.empty((room, game.cell_count), np.uint8),
        np.empty(room, np.int64),
        np.empty(room, np.float32),
        np.zeros(len(states) + 1, np.int64),
        np.empty((2, states.shape[1]), np.int64),
        np.empty(game.actions, np.bool_),
    )


@inlined
def _play_forced(rules: Rules, state: State, spare: State, mask: Mask) -> tuple[int, int]:
    """Advance `state` to the next choice. Gives the outcome there, and the actions played."""
    played, ending = 0, outcome(rules, state)
    while ending == ONGOING and played < LONGEST_FORCED_RUN and legal(rules, state, mask) == 1:
        play(rules, state, nth_true(mask, 0), spare)
        copy_row(spare, state)
        played, ending = played + 1, outcome(rules, state)
    return ending, played


@kernel
def expand(
    rules: Rules,
    states: States,
    masks: Mask,
    discount: float,
    hasty: bool,
    values: Floats,
    children: Children,
) -> None:
    """Fill in `values` (states, actions) where the game ends, and list the children for the rest.

    Illegal actions get -inf. When `hasty`, nothing is listed that could not change the choice: a lone
    action gets 0, and beside a sure win the others get -inf.
    """
    child, count = children.spare_states[0], 0
    for row in range(len(states)):
        me, won, options = mover(rules, states[row]), False, 0
        for action in range(masks.shape[1]):
            values[row, action] = -np.inf
            options += masks[row, action]
        for action in range(masks.shape[1]):
            if not masks[row, action]:
                continue
            if hasty and options == 1:
                values[row, action] = 0.0
                break
            play(rules, states[row], action, child)
            ending, forced = _play_forced(rules, child, children.spare_states[1], children.spare_mask)
            shrink = discount**forced if forced else 1.0
            if ending == ONGOING:
                observe(rules, child, children.cells[count])
                children.actions[count] = action
                children.factors[count] = seen_by(me, mover(rules, child), shrink * discount)
                count += 1
            else:
                values[row, action] = shrink * score_of(me, ending)
                won |= ending == me
        if hasty and won:
            count = children.families[row]
        children.families[row + 1] = count


@kernel
def fill_in(children: Children, child_values: Floats, values: Floats) -> None:
    """Complete `values` with the network's value of each child, for that child's own mover."""
    for row in range(len(values)):
        for child in range(children.families[row], children.families[row + 1]):
            values[row, children.actions[child]] = children.factors[child] * child_values[child]
