"""An exact solver for any game, built on the question that `null_window` answers."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

import numpy as np

from sparring.arrays import Ints, State
from sparring.rules.batch import status
from sparring.rules.contract import Game
from sparring.rules.results import seen_by
from sparring.search.exact.null_window import HORIZON, OPEN, Prover
from sparring.search.exact.transpositions import NEVER, new_table, store_distances
from sparring.search.exact.whole_game import graph_scores, reachable
from sparring.search.scores import UNTIMED, WIN

SHARED_BUCKETS = 1 << 22  # 128 MB once full.
FIRST_SLICE, LONGEST_SLICE = 250, 10_000  # In nodes.
DIVES_A_DEEPENING = 6
CIRCLING = 1000  # Play that needs a stack of this many levels may be going round in circles.

Slices = Iterator[None]
"""Work that yields after each slice of nodes, and may be left at any point."""


@lru_cache(maxsize=2)
def shared_table(game: Game) -> Ints:
    return new_table(SHARED_BUCKETS)


class Solution:
    """What is proven so far about one unfinished state. The `prove_` methods prove more."""

    def __init__(self, game: Game, state: State, mover: int, table: Ints) -> None:
        self.game, self.state, self.mover, self.table = game, state, mover, table
        # Bounds on the turns that each side needs to force a win.
        self.at_least, self.at_most = [0, 0], [NEVER, NEVER]
        self.nodes = 0
        self._prover = Prover(game, state, table)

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
        return int(seen_by(self.mover, winner, WIN - self.at_most[winner] if timed else UNTIMED))

    def prove_within(self, turns: int, prover: Prover | None = None) -> Slices:
        """Whether either side can force a win within `turns`."""
        for side in (self.mover, 1 - self.mover):
            if not self.known and self.at_least[side] <= turns:
                yield from self._ask(side, min(turns, HORIZON), prover or self._prover)

    def prove_result(self, most_listed: int) -> Slices:
        """Who wins. Deepening finds quick wins in huge games; diving is far cheaper where the end is near."""
        queue = [self._deepen()] + [self._dive(most_listed)] * DIVES_A_DEEPENING
        while queue and not self.known:
            strand = queue.pop(0)
            if next(strand, "ended") != "ended":
                queue.append(strand)
                yield

    def prove_distance(self) -> Slices:
        """How fast the winner wins, by bisection."""
        while (side := self.winner) is not None and self.at_least[side] < self.at_most[side]:
            yield from self._ask(side, (self.at_least[side] + self.at_most[side]) // 2, self._prover)

    def _deepen(self) -> Slices:
        for turns in range(4, HORIZON + 1, 2):
            yield from self.prove_within(turns)
            if self.known:
                return
            if turns % 32 == 0:  # Questions that each take under a slice must not keep the dive waiting.
                yield

    def _dive(self, most_listed: int) -> Slices:
        prover = Prover(self.game, self.state, self.table)
        diving = self.prove_within(HORIZON, prover)
        while len(prover.stack.frames) < CIRCLING and next(diving, "ended") != "ended":
            yield
        if not self.known:  # No search can prove a draw that never ends.
            self._solve_whole(most_listed)
        for _ in () if self.known else diving:  # The game may only be long. Share the time evenly from here.
            yield from repeat(None, DIVES_A_DEEPENING)

    def _solve_whole(self, most_listed: int) -> None:
        if graph := reachable(self.game, self.state, most_listed):
            scores, movers = graph_scores(self.game, graph)[0], status(self.game, graph.states).movers
            for side in (0, 1):
                wins = np.where(movers == side, scores > 0, scores < 0)
                distances = np.where(wins, WIN - abs(scores), NEVER)
                store_distances(self.table, graph.states, side, distances)
                self.at_least[side] = self.at_most[side] = int(distances[0])

    def _ask(self, side: int, limit: int, prover: Prover) -> Slices:
        """Learn whether `side` can force a win within `limit` turns."""
        prover.restart()
        while True:
            bound, nodes = prover.go_on(side, limit, min(FIRST_SLICE + self.nodes // 8, LONGEST_SLICE))
            self.nodes += nodes
            if bound != OPEN:
                break
            yield
        if bound <= limit:
            self.at_most[side] = min(self.at_most[side], bound)
        else:
            self.at_least[side] = max(self.at_least[side], bound)
