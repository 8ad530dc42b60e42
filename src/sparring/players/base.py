"""What every player is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparring.arrays import Floats, Ints, States
from sparring.errors import UserError
from sparring.players.turns import play_turn
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.position import Position


@dataclass(frozen=True)
class Opinion:
    """What a player thinks of a batch of states. Values run from -1 to 1, for each state's mover."""

    probabilities: Floats
    """(states, actions); 0 where illegal."""
    action_values: Floats
    """(states, actions); NaN where illegal or where the player has no estimate."""
    values: Floats
    """(states,); NaN where the player has no estimate."""
    lines: list[list[int]] | None = None
    """For each state, the actions that a search expects."""


class Player(ABC):
    """A subclass writes `act`, and `opinion` if it has one. Whole moves come from `turns.play_turn`."""

    def __init__(self, game: Game, name: str) -> None:
        self.game = game
        self.name = name

    @abstractmethod
    def act(self, states: States, rng: np.random.Generator) -> Ints:
        """A legal action for each unfinished state. Safe to call from several threads."""

    def opinion(self, states: States) -> Opinion | None:
        """Probabilities and values for unfinished states, from a player that has them."""
        return None

    def sample(self, states: States, rng: np.random.Generator) -> Ints:
        """Like `act`, but drawn from the player's policy where it has one."""
        return self.act(states, rng)

    def act_in_games(self, games: GameBatch, rows: Ints, rng: np.random.Generator, sample: bool) -> Ints:
        """All that `play_turn` asks of a player. One that needs the games' history overrides it."""
        return (self.sample if sample else self.act)(games.states.take(rows, axis=0), rng)

    def choose(self, positions: Sequence[Position], seed: int | None = None) -> list[str]:
        """One whole move for each position, computed as a batch."""
        for position in positions:
            if position.game.name != self.game.name:
                raise UserError(f"{self.name} plays {self.game.name}, not {position.game.name}.")
            if position.result is not None:
                raise UserError(f"There is no move to choose in {position.text!r}: the game is over.")
        if not positions:
            return []
        games = GameBatch.from_positions(positions)
        play_turn(self, games, np.random.default_rng(seed))
        return [
            self.game.move_name(position.state, games.actions_of(row).tolist())
            for row, position in enumerate(positions)
        ]

    def __repr__(self) -> str:
        return f"<player {self.name} at {self.game.name}>"
