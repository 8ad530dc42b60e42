"""Not throwing a won game away by repetition. A state has no history, so no network can see that coming."""

from abc import abstractmethod

import numpy as np

from sparring.arrays import Floats, Ints, States
from sparring.players.base import Player
from sparring.rules.batch import step
from sparring.rules.game_batch import GameBatch


class RepetitionAware(Player):
    """A player that values its actions, and so can tell when repeating a position would cost it."""

    @abstractmethod
    def best_actions(self, states: States) -> tuple[Ints, Floats | None]:
        """Its choices, and each action's value if it has any: not finite for those it has not valued."""

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        return self.best_actions(states)[0]

    def act_in_games(self, games: GameBatch, rows: Ints, rng: np.random.Generator, sample: bool) -> Ints:
        if sample or self.game.hidden or not games.repetitions:
            return super().act_in_games(games, rows, rng, sample)
        actions, action_values = self.best_actions(games.states[rows])
        return actions if action_values is None else avoiding_repeats(games, rows, actions, action_values)


def avoiding_repeats(games: GameBatch, rows: Ints, actions: Ints, action_values: Floats) -> Ints:
    """Where a promising action repeats a position, choose again, with each repeat valued nearer to a draw."""
    ahead = np.flatnonzero(action_values[np.arange(len(rows)), actions] > 0)
    if not len(again := ahead[_earlier_occurrences(games, rows[ahead], actions[ahead]) > 0]):
        return actions
    values = action_values[again]
    places, options = np.isfinite(values).nonzero()
    repeats = _earlier_occurrences(games, rows[again[places]], options)
    kept = (1 - repeats / (games.game.repetitions_to_draw - 1)).clip(min=0)
    # A proven win loses nothing, unless it draws on the spot.
    values[places, options] *= np.where(values[places, options] == 1, kept > 0, kept)
    wiser = actions.copy()
    wiser[again] = np.nanargmax(values, axis=1)
    return wiser


def _earlier_occurrences(games: GameBatch, rows: Ints, actions: Ints) -> Ints:
    """Of the position that each action leads to, in its own game."""
    after = step(games.game, games.states[rows], actions)[0]
    return np.array([games.repetitions[row].count(state) for row, state in zip(rows, after, strict=True)])
