"""What a player says of single actions, turned into what it says of whole moves."""

from collections import Counter
from collections.abc import Sequence
from math import isnan, prod

import numpy as np

from sparring.arrays import Floats, State
from sparring.rules.batch import step
from sparring.rules.position import Move, Position

_RowsOfStates = dict[tuple[int, ...], int]  # By the actions of a move so far.


class WholeMoves:
    """The legal moves of some unfinished positions, and the `states` in which their actions are chosen."""

    def __init__(self, positions: Sequence[Position]) -> None:
        self._moves = [position.options() for position in positions]
        states: list[State] = []
        self._rows = [_add_states(states, *each) for each in zip(positions, self._moves, strict=True)]
        self.states = np.array(states)
        self.roots = [row_of[()] for row_of in self._rows]
        """The row of each position's own state."""

    def probabilities(self, by_action: Floats) -> list[dict[str, float]]:
        """A move of several actions has the product of their probabilities."""
        return [
            {
                name: prod(float(by_action[row_of[actions[:n]], action]) for n, action in enumerate(actions))
                for name, (actions, _) in moves.items()
            }
            for moves, row_of in zip(self._moves, self._rows, strict=True)
        ]

    def values(self, by_action: Floats) -> list[dict[str, float]]:
        """A move of several actions has the value of its last real choice. One that has none is left out."""
        return [_values(by_action, *each) for each in zip(self._moves, self._rows, strict=True)]


def _add_states(states: list[State], position: Position, moves: dict[str, Move]) -> _RowsOfStates:
    """Add the position's state, and each that a move passes through."""
    row_of: _RowsOfStates = {(): len(states)}
    states.append(position.state)
    for begun in sorted({actions[:n] for actions, _ in moves.values() for n in range(1, len(actions))}):
        row_of[begun] = len(states)
        states.append(step(position.game, states[row_of[begun[:-1]]][None], np.array(begun[-1:]))[0][0])
    return row_of


def _values(by_action: Floats, moves: dict[str, Move], row_of: _RowsOfStates) -> dict[str, float]:
    values = {}
    moves_from = Counter(actions[:n] for actions, _ in moves.values() for n in range(len(actions)))
    for name, (actions, _) in moves.items():
        last = max((n for n in range(len(actions)) if moves_from[actions[:n]] > 1), default=0)
        if not isnan(value := float(by_action[row_of[actions[:last]], actions[last]])):
            values[name] = value
    return values
