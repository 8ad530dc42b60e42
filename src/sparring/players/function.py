"""A Python function as a player."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sparring.arrays import Ints, States
from sparring.cancelling import on_calling_thread
from sparring.errors import UserError
from sparring.players.base import Player
from sparring.players.views import Observation
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.position import Position


class FunctionPlayer(Player):
    """The function gets a position, with the moves that led to it, and gives a whole move.

    In a hidden game it gets an `Observation`, and gives one action.
    """

    def __init__(self, game: Game, name: str, function: Callable[[Any], str]) -> None:
        super().__init__(game, name)
        self.function = function

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        if self.game.hidden:
            return on_calling_thread(lambda: np.array([self._action_in(row) for row in states[:, None]]))
        moves = self._moves_in([Position(self.game, state) for state in states])
        return np.array([move[0] for move in moves], np.int64)

    def act_in_games(self, games: GameBatch, rows: Ints, rng: np.random.Generator, sample: bool) -> Ints:
        """The function is asked once a turn, and the rest of its move waits in `games.planned`."""
        if self.game.hidden:
            return super().act_in_games(games, rows, rng, sample)
        due = [row for row in rows.tolist() if not games.planned.get(row)]
        games.planned.update(zip(due, self._moves_in([games.position(row) for row in due]), strict=True))
        return np.array([games.planned[row].pop(0) for row in rows.tolist()], np.int64)

    def _action_in(self, states: States) -> int:
        seen = Observation(self.game, states)
        move, legal = str(self.function(seen)), seen.legal_moves()
        if len(meant := [move] if move in legal else self.game.moves_meant(move, legal)) != 1:
            problem = f"returned a move that cannot be played: {move!r}. Legal moves: {', '.join(legal)}."
            raise UserError(f"{self.name} {problem}")
        return seen._actions[meant[0]]

    def _moves_in(self, positions: list[Position]) -> list[list[int]]:
        return on_calling_thread(lambda: [list(self._move_in(position)) for position in positions])

    def _move_in(self, position: Position) -> tuple[int, ...]:
        move = str(self.function(position))
        try:
            return position.options()[str(position.play(move).last_move)].actions
        except UserError as error:
            raise UserError(f"{self.name} returned a move that cannot be played. {error}") from None
