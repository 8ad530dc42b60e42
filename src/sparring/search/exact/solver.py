"""An exact solver for any game, built on the question that `proof.prove` answers."""

from functools import lru_cache

import numpy as np

from sparring.arrays import Ints, State
from sparring.rules.batch import status
from sparring.rules.contract import Game
from sparring.rules.results import seen_by
from sparring.search.exact.null_window import (
    DEEPEST,
    HORIZON,
    NEVER,
    NODES,
    OPEN,
    Stack,
    new_stack,
    new_table,
    prove,
    remember_distances,
)
from sparring.search.exact.whole_game import graph_scores, reachable
from sparring.search.scores import OVER, UNTIMED
from sparring.tasks import Task

SHARED_BUCKETS = 1 << 22  # 128 MB once full.
FIRST_SLICE, LONGEST_SLICE = 250, 10_000
DIVES_A_DEEPENING = 6


@lru_cache(maxsize=2)
def shared_table(game: Game) -> Ints:
    return new_table(SHARED_BUCKETS)


class Solution:
    """What is proven so far about one unfinished state. `work` proves more, and may be left at any point."""

    def __init__(self, game: Game, state: State, mover: int, table: Ints) -> None:
        self.game, self.state, self.mover, self.table = game, state, mover, table
        # Bounds on the turns that each side needs to force a win.
        self.at_least, self.at_most = [0, 0], [NEVER, NEVER]
        self.nodes = 0

    @property
    def winner(self) -> int | None:
        return next((side for side in (0, 1) if self.at_most[side] < NEVER), None)

    @property
    def known(self) -> bool:
        return min(self.at_most) < NEVER or min(self.at_least) == NEVER

    @property
    def score(self) -> int:
        """The mover's score, once `known`."""
        if (winner := self.winner) is None:
            return 0
        timed = self.at_least[winner] == self.at_most[winner]
        return int(seen_by(self.mover, winner, float(OVER - self.at_most[winner] if timed else UNTIMED)))

    def work(self, distance: bool, within: int | None, most_listed: int) -> Task:
        """Find who wins, and with `distance` how fast. With `within`, look only that many turns ahead."""
        stack = new_stack(self.game, self.state)
        if within is not None:
            yield from self._ask_both(min(within, HORIZON), stack)
        else:
            # Deepening finds quick wins in huge games; diving is far cheaper where the end is in reach.
            deepening, diving = self._deepen(stack), self._dive(most_listed)
            queue = [deepening] + [diving] * DIVES_A_DEEPENING
            while queue and not self.known:
                strand = queue.pop(0)
                if next(strand, "ended") != "ended":
                    queue.append(strand)
                    yield
            stack = new_stack(self.game, self.state)
        while distance and (side := self.winner) is not None and self.at_least[side] < self.at_most[side]:
            yield from self._ask(side, (self.at_least[side] + self.at_most[side]) // 2, stack)

    def _deepen(self, stack: Stack) -> Task:
        for limit in range(4, HORIZON + 1, 2):
            yield from self._ask_both(limit, stack)
            if self.known:
                return

    def _dive(self, most_listed: int) -> Task:
        stack = new_stack(self.game, self.state)
        for _ in self._ask_both(HORIZON, stack):
            if stack.cursor[DEEPEST] >= HORIZON:
                break
            yield
        # Play that long suggests circles, in which no search can prove a draw.
        if not self.known and (graph := reachable(self.game, self.state, most_listed)):
            scores, movers = graph_scores(self.game, graph)[0], status(self.game, graph.states).movers
            for side in (0, 1):
                wins = np.where(movers == side, scores > 0, scores < 0)
                distances = np.where(wins, OVER - abs(scores), NEVER)
                remember_distances(self.table, graph.states, side, distances)
                self.at_least[side] = self.at_most[side] = int(distances[0])

    def _ask_both(self, limit: int, stack: Stack) -> Task:
        for side in (self.mover, 1 - self.mover):
            if not self.known and self.at_least[side] <= limit:
                yield from self._ask(side, limit, stack)

    def _ask(self, side: int, limit: int, stack: Stack) -> Task:
        """Learn whether `side` can force a win within `limit` turns."""
        while True:
            before, nodes = int(stack.cursor[NODES]), min(FIRST_SLICE + self.nodes // 8, LONGEST_SLICE)
            bound = prove(self.game.rules, self.table, side, limit, nodes, stack)
            self.nodes += int(stack.cursor[NODES]) - before
            if bound != OPEN:
                break
            yield
        if bound <= limit:
            self.at_most[side] = min(self.at_most[side], bound)
        else:
            self.at_least[side] = max(self.at_least[side], bound)
