"""A Python function as a player."""

from collections.abc import Callable

import numpy as np

from sparring.arrays import Ints, States
from sparring.errors import UserError
from sparring.players.base import Player
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.position import Position


class FunctionPlayer(Player):
    """The function gets a position, with the moves that led to it, and gives a whole move."""

    def __init__(self, game: Game, name: str, function: Callable[[Position], str]) -> None:
        super().__init__(game, name)
        self.function = function

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        return np.array([self._move_in(Position(self.game, state))[0] for state in states], np.int64)

    def act_in_games(self, games: GameBatch, rows: Ints, rng: np.random.Generator, sample: bool) -> Ints:
        """The function is asked once a turn, and the rest of its move waits in `games.planned`."""
        for row in rows.tolist():
            if not games.planned.get(row):
                games.planned[row] = list(self._move_in(games.position(row)))
        return np.array([games.planned[row].pop(0) for row in rows.tolist()], np.int64)

    def _move_in(self, position: Position) -> tuple[int, ...]:
        move = str(self.function(position))
        try:
            return position.options()[str(position.play(move).last_move)].actions
        except UserError as error:
            raise UserError(f"{self.name} chose badly. {error}") from None
