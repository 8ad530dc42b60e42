"""A player's opinion of actions, turned into one of whole moves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, log

import numpy as np

from sparring.arrays import State
from sparring.players.base import Player
from sparring.rules.batch import step
from sparring.rules.position import Position, replayed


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
    row_of: dict[tuple[int, tuple[int, ...]], int] = {}  # By position and the actions so far.
    for index, (position, moves) in enumerate(zip(positions, options, strict=True)):
        row_of[index, ()] = len(states)
        states.append(position.state)
        for begun in sorted(
            {move.actions[:n] for move in moves.values() for n in range(1, len(move.actions))}
        ):
            before = states[row_of[index, begun[:-1]]]
            row_of[index, begun] = len(states)
            states.append(step(player.game, before[None], np.array(begun[-1:]))[0][0])
    opinion, choices = player.opinion(np.array(states)), player.choose(positions, seed=0)
    if opinion is None:
        return [PositionEvaluation(choice, None, {}, {}, []) for choice in choices]

    found = []
    for index, (position, moves) in enumerate(zip(positions, options, strict=True)):
        chances, values = {}, {}
        moves_from = Counter(actions[:n] for actions, _ in moves.values() for n in range(len(actions)))
        for name, (actions, _) in moves.items():
            rows = [row_of[index, actions[:n]] for n in range(len(actions))]
            chances[name] = opinion.probabilities[rows, actions].tolist()
            last = max((n for n in range(len(actions)) if moves_from[actions[:n]] > 1), default=0)
            if not isnan(value := float(opinion.action_values[rows[last], actions[last]])):
                values[name] = value
        root = row_of[index, ()]
        line = (
            replayed(Position(position.game, position.state), opinion.lines[root]).moves
            if opinion.lines
            else []
        )
        value = float(opinion.values[root])
        found.append(
            PositionEvaluation(
                choice=choices[index],
                value=None if isnan(value) else value,
                probabilities={name: float(np.prod(hops)) for name, hops in chances.items()},
                values=values,
                line=line if line[:1] == [choices[index]] else [],
            )
        )
    return found
