"""A player's opinion of actions, turned into one of whole moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, log

from sparring.players.base import Player
from sparring.players.whole_moves import WholeMoves
from sparring.rules.position import Position, replayed


@dataclass(frozen=True)
class PositionEvaluation:
    """Values are for the mover, in the game's units. A player with no estimates has only a choice."""

    choice: str
    value: float | None
    probabilities: dict[str, float]
    values: dict[str, float]
    line: list[str]

    @property
    def entropy(self) -> float | None:
        return sum(-p * log(p) for p in self.probabilities.values() if p > 0) if self.probabilities else None


def evaluate_positions(player: Player, positions: Sequence[Position]) -> list[PositionEvaluation]:
    """What the player thinks of each position where a player is to choose, in one batch."""
    if not positions:
        return []
    moves = WholeMoves(positions)
    opinion, choices = player.opinion(moves.states), player.choose(positions, seed=0)
    if opinion is None:
        return [PositionEvaluation(choice, None, {}, {}, []) for choice in choices]
    by_move = zip(
        moves.probabilities(opinion.probabilities), moves.values(opinion.action_values), strict=True
    )
    evaluations = []
    for position, root, choice, (probabilities, values) in zip(
        positions, moves.roots, choices, by_move, strict=True
    ):
        if player.game.hidden:  # Its own choice is drawn at random.
            choice = max(probabilities, key=probabilities.__getitem__)
        expected = replayed(
            Position(position.game, position.state), opinion.lines[root] if opinion.lines else []
        )
        line, value = expected.moves if expected.moves[:1] == [choice] else [], float(opinion.values[root])
        evaluations.append(
            PositionEvaluation(choice, None if isnan(value) else value, probabilities, values, line)
        )
    return evaluations
