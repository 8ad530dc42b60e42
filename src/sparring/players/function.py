"""A Python function as a player."""

from collections.abc import Callable, Sequence

import numpy as np

from sparring.arrays import Ints, States
from sparring.errors import UserError
from sparring.players.base import Player
from sparring.rules.contract import Game
from sparring.rules.position import Position


class FunctionPlayer(Player):
    """The function gets a position, with the moves that led to it, and gives a whole move."""

    def __init__(self, game: Game, name: str, function: Callable[[Position], str]) -> None:
        super().__init__(game, name)
        self.function = function

    def move_in(self, position: Position) -> tuple[int, ...]:
        """The actions of the function's move."""
        move = str(self.function(position))
        try:
            return position.options()[str(position.play(move).last_move)].actions
        except UserError as error:
            raise UserError(f"{self.name} chose badly. {error}") from None

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        return np.array([self.move_in(Position(self.game, state))[0] for state in states], np.int64)

    def choose(self, positions: Sequence[Position], seed: int | None = None) -> list[str]:
        if any(position.game.name != self.game.name or position.result for position in positions):
            return super().choose(positions)  # It says what is wrong.
        return [self.game.move_name(position.state, self.move_in(position)) for position in positions]
