"""The draw by repetition. No state records it, so whatever plays a game keeps the count here."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from sparring.arrays import State

if TYPE_CHECKING:
    from sparring.rules.contract import Game


class Repetitions:
    """How often each position has occurred between the turns of one game."""

    def __init__(self, game: "Game", keys: Iterable[Hashable]) -> None:
        """`keys` has the `repetition_key` of each position so far."""
        self._game, self._counts = game, Counter(keys)

    def count(self, state: State) -> int:
        return self._counts.get(self._game.repetition_key(state), 0)

    def add(self, state: State) -> bool:
        """Count one more occurrence, and say whether it draws the game."""
        key = self._game.repetition_key(state)
        self._counts[key] = count = self._counts.get(key, 0) + 1
        return count >= self._game.repetitions_to_draw
