"""What a player says of single actions, turned into what it says of whole moves."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from math import isnan, prod

import numpy as np

from sparring.arrays import Floats, State
from sparring.rules.batch import after_actions, status, step
from sparring.rules.position import Position


class WholeMoves:
    """The legal moves of some unfinished positions, and the `states` in which their actions are chosen."""

    def __init__(self, positions: Sequence[Position]) -> None:
        states: list[State] = []
        self._turns: list[_Tree | _Graph] = []
        self.roots: list[int] = []
        """The row of each position's own state."""
        for position in positions:
            self.roots.append(len(states))
            is_merged = position.game.merges_moves and not position.is_chance
            self._turns.append((_Graph if is_merged else _Tree)(position, states))
        self.states = np.array(states)

    def probabilities(self, by_action: Floats) -> list[dict[str, float]]:
        """A move of several actions has the product of their probabilities, summed over their orders."""
        return [turn.probabilities(by_action) for turn in self._turns]

    def values(self, by_action: Floats) -> list[dict[str, float]]:
        """A move of several actions has the value of its last real choice. One that has none is left out."""
        return [
            {name: value for name, last in turn.last_choices() if not isnan(value := float(by_action[last]))}
            for turn in self._turns
        ]


class _Tree:
    """A turn with one way to play each move. It adds the states that its moves are chosen in."""

    def __init__(self, position: Position, states: list[State]) -> None:
        self._moves = {name: move.actions for name, move in position.options().items()}
        row_of: dict[tuple[int, ...], int] = {(): len(states)}
        self._row_of = row_of
        states.append(position.state)
        for begun in sorted(
            {actions[:n] for actions in self._moves.values() for n in range(1, len(actions))}
        ):
            row_of[begun] = len(states)
            states.append(step(position.game, states[row_of[begun[:-1]]][None], np.array(begun[-1:]))[0][0])

    def probabilities(self, by_action: Floats) -> dict[str, float]:
        return {
            name: prod(
                float(by_action[self._row_of[actions[:n]], action]) for n, action in enumerate(actions)
            )
            for name, actions in self._moves.items()
        }

    def last_choices(self) -> list[tuple[str, tuple[int, int]]]:
        """Each move's name, with a row and an action."""
        choices = []
        moves_from = Counter(actions[:n] for actions in self._moves.values() for n in range(len(actions)))
        for name, actions in self._moves.items():
            last = max((n for n in range(len(actions)) if moves_from[actions[:n]] > 1), default=0)
            choices.append((name, (self._row_of[actions[:last]], actions[last])))
        return choices


class _Graph:
    """The same for a game that merges moves, in which several actions lead to one state."""

    def __init__(self, position: Position, states: list[State]) -> None:
        self._ends = {name: move.after.tobytes() for name, move in position.options().items()}
        self._root, self._states = len(states), states
        self._ways_to: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        states.append(position.state)
        done = self._root
        while done < len(states):
            rows, actions, children, _ = after_actions(position.game, np.array(states[done:]))
            ways, done = zip((done + rows).tolist(), actions.tolist(), strict=True), len(states)
            for way, child, goes_on in zip(
                ways, children, status(position.game, children).mid_turn, strict=True
            ):
                if goes_on and child.tobytes() not in self._ways_to:
                    states.append(child)
                self._ways_to[child.tobytes()].append(way)

    def probabilities(self, by_action: Floats) -> dict[str, float]:
        @cache
        def of_row(row: int) -> float:
            return 1.0 if row == self._root else of_state(self._states[row].tobytes())

        def of_state(state: bytes) -> float:
            return sum(of_row(row) * float(by_action[row, action]) for row, action in self._ways_to[state])

        return {name: of_state(end) for name, end in self._ends.items()}

    def last_choices(self) -> list[tuple[str, tuple[int, int]]]:
        return [(name, self._ways_to[end][0]) for name, end in self._ends.items()]
