"""Every legal continuation of a batch of states, as flat arrays."""

from typing import NamedTuple

from sparring.arrays import Ints, States
from sparring.rules.batch import step, view
from sparring.rules.contract import Game


class Successors(NamedTuple):
    rows: Ints
    """Which state each one follows."""
    actions: Ints
    states: States
    outcomes: Ints


def after_actions(game: Game, states: States) -> Successors:
    """What each legal action leads to, in the order of states and actions."""
    rows, actions = view(game, states).masks.nonzero()
    return Successors(rows, actions, *step(game, states.take(rows, axis=0), actions))
