"""Dice that several games can share, so that luck favours neither player of a match."""

import numpy as np

from sparring.arrays import Doubles, Ints
from sparring.compiled.jit import kernel
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import MOST_PLAYERS
from sparring.search.hashing import scramble


class Dice:
    """A draw depends only on the game's deal, on the seat that rolls, and on how often that seat has rolled.

    So games of one deal give each seat the same rolls in the same order, whatever the other seats do.
    """

    def __init__(self, deals: Ints, rng: np.random.Generator) -> None:
        """`deals` has a number for each game."""
        self._deals, self._key = deals, int(rng.integers(2**63))
        self._rolls = np.zeros((len(deals), MOST_PLAYERS), np.int64)

    def roll(self, games: GameBatch, rows: Ints) -> None:
        """One action of chance in each of these games."""
        seats, uniforms = games.movers[rows], np.empty(len(rows))
        _draw(self._key, self._deals[rows] * MOST_PLAYERS + seats, self._rolls[rows, seats], uniforms)
        self._rolls[rows, seats] += 1
        games.roll(rows, uniforms)


@kernel
def _draw(key: int, streams: Ints, places: Ints, uniforms: Doubles) -> None:
    for row in range(len(streams)):
        uniforms[row] = (scramble(scramble(key, streams[row]), places[row]) & 2**53 - 1) / 2**53
