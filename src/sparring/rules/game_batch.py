"""Games in progress, side by side, each with its history."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from sparring.arrays import Doubles, Ints, States
from sparring.rules.batch import final_scores, status, step
from sparring.rules.chance import by_chance, rolled
from sparring.rules.contract import Game
from sparring.rules.position import Position, replayed, stack
from sparring.rules.repetitions import Repetitions
from sparring.rules.results import DRAW, ONGOING

NO_ACTION = -1  # Pads rows of actions to one length.


class GameBatch:
    """Each game is a row of `states`, `movers`, `outcomes`, `mid_turn`, `by_chance` and `turns_played`.

    A chance action is a move of its own, but no turn.
    """

    def __init__(
        self, game: Game, states: States, position_of: Callable[[int], Position] | None = None
    ) -> None:
        """Games from bare states, in which repetition is not counted.

        `position_of` gives a row's first position with the moves before it, for a player that reads them.
        """
        self.game, self.states = game, states.copy()
        self.movers, self.outcomes, self.mid_turn = status(game, states)
        self.by_chance = by_chance(game, states)
        self.turns_played = np.zeros(len(states), np.int64)
        self.repetitions: list[Repetitions] = []
        self.planned: dict[int, list[int]] = {}  # By row, the rest of a move that a player chose whole.
        self._first_position = position_of or (lambda row: Position(game, states[row]))
        self._actions = np.full((len(states), 1), NO_ACTION, np.min_scalar_type(-game.actions))
        self._action_counts = np.zeros(len(states), np.int64)
        self._replayed: dict[int, tuple[Position, int]] = {}

    @classmethod
    def from_positions(cls, positions: Sequence[Position]) -> Self:
        """Games that go on from unfinished positions of one game, under its repetition rule."""
        games = cls(positions[0].game, stack(positions), positions.__getitem__)
        if games.game.repetitions_to_draw:
            games.repetitions = [position.repetitions() for position in positions]
        return games

    @property
    def ongoing(self) -> Ints:
        """The rows of the unfinished games."""
        return np.flatnonzero(self.outcomes == ONGOING)

    @property
    def scores(self) -> Doubles:
        """A column for each player; NaN while a game goes on."""
        return final_scores(self.game, self.states, self.outcomes)

    @property
    def actions(self) -> Ints:
        """All that was played in this batch, a row for each game, padded with NO_ACTION."""
        return self._actions[:, : self._action_counts.max(initial=0)].astype(np.int64)

    def actions_of(self, row: int) -> Ints:
        return self._actions[row, : self._action_counts[row]].astype(np.int64)

    def position(self, row: int) -> Position:
        """A game after its last whole turn, with its history."""
        position, done = self._replayed.get(row) or (self._first_position(row), 0)
        position = replayed(position, self.actions_of(row)[done:])
        if not self.mid_turn[row]:
            self._replayed[row] = position, int(self._action_counts[row])
        return position

    def play(self, rows: Ints, actions: Ints) -> None:
        """One legal action in each of these games."""
        after = self.states[rows] = step(self.game, self.states.take(rows, axis=0), actions)[0]
        self.movers[rows], outcomes, mid_turn = status(self.game, after)
        chosen, self.by_chance[rows] = ~self.by_chance[rows], by_chance(self.game, after)
        mid_turn &= chosen
        if self.repetitions:
            counted = (outcomes == ONGOING) & ~mid_turn
            for index, row in zip(counted.nonzero()[0].tolist(), rows[counted].tolist(), strict=True):
                if self.repetitions[row].add(after[index]):
                    outcomes[index] = DRAW
        self.outcomes[rows], self.mid_turn[rows] = outcomes, mid_turn
        self.turns_played[rows] += chosen & ~mid_turn

        counts = self._action_counts[rows]
        if counts.max(initial=0) == self._actions.shape[1]:
            self._actions = np.hstack([self._actions, np.full_like(self._actions, NO_ACTION)])
        self._actions[rows, counts] = actions
        self._action_counts[rows] = counts + 1

    def roll(self, rows: Ints, uniforms: Doubles) -> None:
        """One action of chance in each of these games, drawn by a number from 0 up to 1."""
        self.play(rows, rolled(self.game, self.states.take(rows, axis=0), uniforms))

    def replay(self, actions: Ints) -> None:
        """Play a padded row of legal actions in each game, for as long as it goes on."""
        for column in actions.T:
            rows = np.flatnonzero((column != NO_ACTION) & (self.outcomes == ONGOING))
            self.play(rows, column[rows])
