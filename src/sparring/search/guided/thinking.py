"""Running `puct` on a budget of expansions, or of time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np

from sparring.arrays import State, States
from sparring.rules.batch import status
from sparring.rules.contract import Game
from sparring.search.guided.conclusions import Conclusions, conclusions, joined
from sparring.search.guided.graph import NONE, Graph, find_root, graphs_that_fit, new_graph, prune
from sparring.search.guided.puct import grow
from sparring.search.guided.settings import PuctSettings
from sparring.search.guided.walker import Guide, Leaves, Walker, has_room, new_walker
from sparring.search.scores import WIN
from sparring.tasks import run_tasks
from sparring.threads import core_count

UNLIMITED = 2**62
USUAL_SPEED = 250_000  # Expansions a second on one core. It only sizes memory.
SEARCHES_KEPT = 40  # A timed search's graph has room for about so many.
MOST_LEAVES = 256  # That one tree gives the guide at once.


class Guidance(NamedTuple):
    """What a search needs of a network."""

    settings: PuctSettings
    for_thread: Callable[[], tuple[Guide, Leaves]]
    """Gives a guide for the calling thread alone, and the leaves that it fills in."""
    is_compiled: bool

    def widest(self, expansions: int) -> int:
        """A network that runs in Python has a fixed cost for each call, so it gets many leaves at once."""
        room = len(self.for_thread()[1].states)
        return 1 if self.is_compiled else min(room, MOST_LEAVES, 16 + expansions // 100)


class CountedSearch:
    """Searches each state until it is proven or a budget is spent. Each gets what it would get alone."""

    def __init__(self, game: Game, guidance: Guidance, expansions: int) -> None:
        self._game, self._guidance, self._expansions = game, guidance, expansions
        self._widest = guidance.widest(expansions)
        # Trees share the fixed costs of a call, but together they should stay in the processor's cache.
        cached = (2_000 if guidance.is_compiled else 20_000) // expansions
        valued = len(guidance.for_thread()[1].states) // self._widest
        self._together = max(1, min(cached, valued, graphs_that_fit(game, expansions + self._widest)))

    def __call__(self, states: States, seconds: float = inf) -> Conclusions:
        parts = [states[row : row + self._together] for row in range(0, len(states), self._together)]
        return joined(run_tasks(partial(self._search, seconds), parts))

    def release(self) -> None:
        """It keeps nothing between searches."""

    def _search(self, seconds: float, states: States) -> Conclusions:
        deadline, game, guidance, trees = perf_counter() + seconds, self._game, self._guidance, len(states)
        graph = new_graph(game, trees, trees * (self._expansions + self._widest), self._expansions)
        walker = new_walker(game, guidance.for_thread()[1], states, self._expansions, self._widest, threads=1)
        return _think(
            game, graph, walker, deadline, partial(_grow_until, deadline, game, guidance, graph, walker)
        )


class TimedSearch:
    """A lone state gets all the cores, and starts from what the last search found out about it."""

    def __init__(self, game: Game, guidance: Guidance) -> None:
        self._game, self._guidance = game, guidance
        self._threads = core_count() if guidance.is_compiled else 1
        self._idle: list[tuple[Graph, int]] = []  # Each with the turn that it last settled.

    def __call__(self, states: States, seconds: float) -> Conclusions:
        found = joined(run_tasks(partial(self._search, seconds), list(states)))
        del self._idle[1:]
        return found

    def release(self) -> None:
        self._idle.clear()

    def _search(self, seconds: float, state: State) -> Conclusions:
        walker = self._walker(state)
        graph, last_turn = self._idle_graph(seconds, walker)
        root = walker.trees["root"] = walker.trees["anchor"] = find_root(graph, state)
        deadline = perf_counter() + seconds
        if root == NONE:
            graph.clear()
        elif graph.nodes["turn"][root] == last_turn and status(self._game, walker.roots).mid_turn[0]:
            deadline = -inf  # The turn's time went on its first choice, and so on this one too.
        found = _think(self._game, graph, walker, deadline, partial(self._grow, deadline, graph, walker))
        # The rest of the fastest win may lie in another tree, so that settles no later choice.
        settled = NONE if found.scores[0] > 0 else graph.nodes["turn"][walker.trees["root"][0]]
        self._idle.append((graph, settled))  # Not after an error, which may have left a node half made.
        return found

    def _idle_graph(self, seconds: float, walker: Walker) -> tuple[Graph, int]:
        with suppress(IndexError):
            return self._idle.pop()
        expansions = self._threads * (MOST_LEAVES + int(USUAL_SPEED * seconds))
        graph, guidance = new_graph(self._game, 1, SEARCHES_KEPT * expansions, expansions), self._guidance
        # No walk is taken. Loading the kernel would otherwise use up the first move's time.
        grow(self._game.rules, guidance.for_thread()[0], guidance.settings, graph, walker, 0)
        return graph, NONE

    def _walker(self, state: State) -> Walker:
        leaves, widest = self._guidance.for_thread()[1], self._guidance.widest(UNLIMITED)
        return new_walker(self._game, leaves, state[None], UNLIMITED, widest, self._threads)

    def _grow(self, deadline: float, graph: Graph, first: Walker) -> None:
        def work(_: int) -> None:
            walker = self._walker(first.roots[0])
            walker.trees[:] = first.trees
            _grow_until(deadline, self._game, self._guidance, graph, walker)

        if first.trees["root"][0] == NONE:
            _grow_until(-inf, self._game, self._guidance, graph, first)
        if perf_counter() < deadline:
            run_tasks(work, range(self._threads))


def _grow_until(deadline: float, game: Game, guidance: Guidance, graph: Graph, walker: Walker) -> None:
    """However short the time is, the roots are expanded."""
    guide, walks, start = guidance.for_thread()[0], UNLIMITED if deadline == inf else 1, perf_counter()
    while (
        grow(game.rules, guide, guidance.settings, graph, walker, walks)
        and (now := perf_counter()) < deadline
    ):
        fitting = walks * (deadline - now) / max(now - start, 1e-9)  # The walks that there is time for.
        walks, start = int(min(8 * walks, 1 + 0.7 * fitting)), now


def _spend(graph: Graph, walker: Walker, deadline: float, search: Callable[[], None]) -> None:
    """Whenever the graph is full, prune it and go on, if the time left is worth what that takes."""
    while True:
        start = perf_counter()
        search()
        now = perf_counter()
        if has_room(graph, walker) or deadline - now < (now - start) / 4:
            return
        walker.trees["root"] = walker.trees["anchor"] = prune(graph, walker.trees["root"])
        if not has_room(graph, walker):
            return


def _think(
    game: Game, graph: Graph, walker: Walker, deadline: float, search: Callable[[], None]
) -> Conclusions:
    """The first win proven may not be the fastest, so what is left of the budget looks for shorter ones."""
    _spend(graph, walker, deadline, search)
    trees, found = walker.trees, conclusions(game, graph, walker.trees["root"], walker.cursor)
    scores = found.scores
    while (scores > 0).any() and perf_counter() < deadline:
        horizons = WIN - 1 - scores
        hopeful = (scores > 0) & (horizons >= ~status(game, walker.roots).mid_turn) & (trees["budget"] > 0)
        if not (hopeful.any() and has_room(graph, walker)):
            break
        trees["budget"][~hopeful], trees["horizon"][hopeful] = 0, horizons[hopeful]
        trees["root"][hopeful] = trees["anchor"][hopeful] = NONE
        _spend(graph, walker, deadline, search)
        _, _, lines, scores = conclusions(game, graph, trees["root"], walker.cursor)
        rows = np.flatnonzero(hopeful & (scores > 0))
        found.lines[rows], found.scores[rows] = lines[rows], scores[rows]
        found.action_values[rows, lines[rows, 0]] = 1
    return found
