"""Every legal continuation of a batch of states, as flat arrays."""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, States
from sparring.rules.batch import status, step, view
from sparring.rules.contract import Game


class Successors(NamedTuple):
    rows: Ints
    """Which state each one follows."""
    actions: Ints
    """The first action on the way."""
    states: States
    outcomes: Ints


def after_actions(game: Game, states: States) -> Successors:
    """What each legal action leads to, in the order of states and actions."""
    rows, actions = view(game, states).masks.nonzero()
    return Successors(rows, actions, *step(game, states.take(rows, axis=0), actions))


def after_moves(game: Game, states: States) -> Successors:
    """What each whole move leads to. Several may start with the same action."""
    first = after_actions(game, states)
    if game.mid_turn is Game.mid_turn or not (goes_on := status(game, first.states).mid_turn).any():
        return first
    rest = after_moves(game, first.states[goes_on])
    rest = rest._replace(rows=first.rows[goes_on][rest.rows], actions=first.actions[goes_on][rest.rows])
    return Successors(*(np.concatenate([old[~goes_on], new]) for old, new in zip(first, rest, strict=True)))
