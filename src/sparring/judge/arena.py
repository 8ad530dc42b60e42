"""Playing many games at once, a whole turn at a time."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from sparring.arrays import Ints, States
from sparring.judge.openings import Openings
from sparring.players.base import Player
from sparring.players.turns import play_turns, replayed, take_turns
from sparring.rules.batch import starts, status
from sparring.rules.contract import Game
from sparring.rules.position import Position
from sparring.rules.results import DRAW, ONGOING
from sparring.tasks import Progress

LONGEST_GAME = 5000  # In turns. A game that reaches it is stopped, and counts as a draw.


class Arena:
    """Games from the start, with the repetition rule applied and every turn kept."""

    def __init__(self, game: Game, openings: Openings, chosen: Ints) -> None:
        """One game for each entry of `chosen`, which indexes the openings."""
        self.game = game
        self.states = starts(game, len(chosen))
        self.movers, self.outcomes, _ = status(game, self.states)
        self.lengths = np.zeros(len(chosen), np.int64)
        self.cut_off = np.zeros(len(chosen), np.bool_)
        self._actions = np.full((len(chosen), 64), -1, np.int32)
        self._filled = np.zeros(len(chosen), np.int64)
        self._positions: dict[int, tuple[Position, int]] = {}
        self._seen: Counter[tuple[int, Hashable]] = Counter()
        rows = np.arange(len(chosen))
        self._count_repeats(rows)
        for turns in openings.turns:
            rows = rows[self.outcomes[rows] == ONGOING]
            self._enter(rows, turns[chosen[rows]], play_turns(game, self.states[rows], turns[chosen[rows]]))

    def play_out(
        self,
        players: tuple[Player, Player],
        seats: Ints,
        rng: np.random.Generator,
        sample: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Finish every game. `seats` gives the side that the first of `players` has in each."""
        while playing := np.count_nonzero(self.outcomes == ONGOING):
            if progress:
                progress("Playing", 1 - playing / len(seats))
            for index, player in enumerate(players):
                if len(rows := np.flatnonzero((self.outcomes == ONGOING) & (self.movers == seats ^ index))):
                    self._move(player, rows, rng, sample)

    def actions(self, row: int) -> Ints:
        return self._actions[row, : self._filled[row]].astype(np.int64)

    def position(self, row: int) -> Position:
        """A game as it stands, with its history."""
        position, replayed_so_far = self._positions.get(row) or (self.game.position(), 0)
        position = replayed(position, self.actions(row)[replayed_so_far:])
        self._positions[row] = position, int(self._filled[row])
        return position

    def _move(self, player: Player, rows: Ints, rng: np.random.Generator, sample: bool) -> None:
        def position_of(index: int) -> Position:
            return self.position(int(rows[index]))

        def times_seen(indices: Ints, states: States) -> Ints:
            keys = zip(rows[indices].tolist(), map(self.game.repetition_key, states), strict=True)
            return np.array([self._seen[key] for key in keys])

        seen = times_seen if self.game.repetitions_to_draw else None
        self._enter(rows, *take_turns(player, self.states[rows], rng, position_of, sample, seen))

    def _enter(self, rows: Ints, turns: Ints, after: States) -> None:
        while self._filled.max() + turns.shape[1] > (room := self._actions.shape[1]):
            self._actions = np.pad(self._actions, ((0, 0), (0, room)), constant_values=-1)
        for actions in turns.T:
            self._actions[rows, self._filled[rows]] = actions
            self._filled[rows] += actions >= 0
        self.states[rows] = after
        self.movers[rows], self.outcomes[rows], _ = status(self.game, after)
        self.lengths[rows] += 1
        self._count_repeats(rows)
        endless = rows[(self.lengths[rows] >= LONGEST_GAME) & (self.outcomes[rows] == ONGOING)]
        self.outcomes[endless], self.cut_off[endless] = DRAW, True

    def _count_repeats(self, rows: Ints) -> None:
        if limit := self.game.repetitions_to_draw:
            for row in rows[self.outcomes[rows] == ONGOING].tolist():
                key = row, self.game.repetition_key(self.states[row])
                self._seen[key] += 1
                if self._seen[key] >= limit:
                    self.outcomes[row] = DRAW
