"""A player's opinion of actions, turned into one of whole moves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, log, prod

import numpy as np

from sparring.arrays import State
from sparring.players.base import Player
from sparring.players.opinion import Opinion
from sparring.rules.batch import step
from sparring.rules.position import Move, Position, replayed

_RowsOfStates = dict[tuple[int, ...], int]  # By the actions of a move so far.


@dataclass(frozen=True)
class PositionEvaluation:
    """Values run from -1 to 1 for the mover. A player with no estimates has only a choice."""

    choice: str
    value: float | None
    probabilities: dict[str, float]
    values: dict[str, float]
    line: list[str]

    @property
    def entropy(self) -> float | None:
        return sum(-p * log(p) for p in self.probabilities.values() if p > 0) if self.probabilities else None


def evaluate_positions(player: Player, positions: Sequence[Position]) -> list[PositionEvaluation]:
    """What the player thinks of each unfinished position, in one batch.

    A move of several actions has the product of their probabilities, and the value of the last real choice.
    """
    if not positions:
        return []
    options = [position.options() for position in positions]
    states: list[State] = []
    rows = [_add_states(states, position, moves) for position, moves in zip(positions, options, strict=True)]
    opinion, choices = player.opinion(np.array(states)), player.choose(positions, seed=0)
    if opinion is None:
        return [PositionEvaluation(choice, None, {}, {}, []) for choice in choices]
    return [_evaluation(opinion, *each) for each in zip(positions, options, rows, choices, strict=True)]


def _add_states(states: list[State], position: Position, moves: dict[str, Move]) -> _RowsOfStates:
    """Add the position's state, and each that a move passes through."""
    row_of: _RowsOfStates = {(): len(states)}
    states.append(position.state)
    for begun in sorted({actions[:n] for actions, _ in moves.values() for n in range(1, len(actions))}):
        row_of[begun] = len(states)
        states.append(step(position.game, states[row_of[begun[:-1]]][None], np.array(begun[-1:]))[0][0])
    return row_of


def _evaluation(
    opinion: Opinion, position: Position, moves: dict[str, Move], row_of: _RowsOfStates, choice: str
) -> PositionEvaluation:
    probabilities, values = {}, {}
    moves_from = Counter(actions[:n] for actions, _ in moves.values() for n in range(len(actions)))
    for name, (actions, _) in moves.items():
        rows = [row_of[actions[:n]] for n in range(len(actions))]
        probabilities[name] = prod(opinion.probabilities[rows, actions].tolist())
        last = max((n for n in range(len(actions)) if moves_from[actions[:n]] > 1), default=0)
        if not isnan(value := float(opinion.action_values[rows[last], actions[last]])):
            values[name] = value
    root = row_of[()]
    expected = replayed(Position(position.game, position.state), opinion.lines[root] if opinion.lines else [])
    line, value = expected.moves, float(opinion.values[root])
    return PositionEvaluation(
        choice, None if isnan(value) else value, probabilities, values, line if line[:1] == [choice] else []
    )
