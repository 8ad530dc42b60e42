"""What every player is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparring.arrays import Floats, Ints, States
from sparring.errors import UserError
from sparring.players.repeats import TimesSeen, times_seen_in
from sparring.rules.batch import status, step
from sparring.rules.contract import Game
from sparring.rules.position import Position, stack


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
    def __init__(self, game: Game, name: str) -> None:
        self.game = game
        self.name = name

    @abstractmethod
    def act(self, states: States, rng: np.random.Generator) -> Ints:
        """A legal action for each unfinished state. Safe to call from several threads."""

    def act_in_games(self, states: States, rng: np.random.Generator, seen: TimesSeen) -> Ints:
        """Like `act`, where repetition draws and `seen` knows each game's past."""
        return self.act(states, rng)

    def opinion(self, states: States) -> Opinion | None:
        """Probabilities and values for unfinished states, from a player that has them."""
        return None

    def sample(self, states: States, rng: np.random.Generator) -> Ints:
        """Like `act`, but drawn from the player's policy where it has one."""
        return self.act(states, rng)

    def choose(self, positions: Sequence[Position], seed: int | None = None) -> list[str]:
        """One whole move for each position, computed as a batch."""
        for position in positions:
            if position.game.name != self.game.name:
                raise UserError(f"{self.name} plays {self.game.name}, not {position.game.name}.")
            if position.result is not None:
                raise UserError(f"There is no move to choose in {position.text!r}: the game is over.")
        if not positions:
            return []
        rng = np.random.default_rng(seed)
        states = first_states = stack(positions)
        moves: list[list[int]] = [[] for _ in positions]
        rows = np.arange(len(positions))
        while len(rows):
            if self.game.repetitions_to_draw and states is first_states:
                actions = self.act_in_games(states, rng, times_seen_in(positions))
            else:
                actions = self.act(states, rng)
            for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
                moves[row].append(action)
            states, _ = step(self.game, states, actions)
            unfinished = status(self.game, states).mid_turn
            states, rows = states[unfinished], rows[unfinished]
        return [self.game.move_name(state, move) for state, move in zip(first_states, moves, strict=True)]

    def __repr__(self) -> str:
        return f"<player {self.name} at {self.game.name}>"
