"""Exact expected scores, for small games that have chance, scores or other than two players."""

import threading
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Mask, State, States
from sparring.cancelling import interruptible
from sparring.compiled.jit import kernel
from sparring.rules.batch import after_actions, final_scores, starts, status
from sparring.rules.calls import Rules, chances
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of, refuse_hidden
from sparring.rules.results import DRAW, ONGOING
from sparring.search.exact.sources import Effort, Unsolved
from sparring.search.exact.value_iteration import CHANCE, SAME_LENGTH, TIE, Process, iterate
from sparring.search.exact.whole_game import Graph, Listing
from sparring.tasks import Progress, TimeLimit

MOST_STATES = 4_000_000
MOST_WORDS = 32_000_000  # Of all states together, at 8 bytes each.
MOST_EDGES = 25_000_000  # At 20 bytes each.


class Expectations(NamedTuple):
    """Under best play, with a row for each state. It is NaN for one that was not solved."""

    values: Doubles
    """Each player's expected score. In a game without scores, the chance that nobody wins comes last."""
    lengths: Doubles
    """The expected number of actions left."""
    ties: Doubles
    """Values that differ by no more than this are equal."""

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.lengths)


class TooLarge(Unsolved):
    pass


class Table:
    """The values of all that its roots can reach. Once `add` has failed, it is of no further use."""

    def __init__(self, game: Game, most_states: int = MOST_STATES) -> None:
        self.game = game
        self.most_states = most = min(most_states, MOST_WORDS // len(game.start_state))
        self.listing, self.scale, self.roots = Listing(game, most, MOST_EDGES), 0.0, 0
        endless = np.array([endless_score(game)] * game.players + [1.0] * (not kind_of(game).has_scores))
        self._room = Process(
            first_edges=np.zeros(most + 1, np.int32),
            targets=self.listing.room.targets,
            probabilities=np.empty(len(self.listing.room.targets)),
            movers=np.empty(most, np.int64),
            values=np.empty((most, len(endless))),
            lengths=np.empty(most),
            endless=endless,
        )
        self.add(starts(game, 0))  # So that compiling is not timed.

    @property
    def process(self) -> Process:
        return self._room._replace(first_edges=self._room.first_edges[: self.listing.state_count + 1])

    def add(self, roots: States) -> None:
        game, first = self.game, self.listing.state_count
        if not self.listing.add(roots):
            raise TooLarge(
                f"{game.name} is too large to solve exactly from here: it can reach over "
                f"{self.most_states:,} states, or {MOST_EDGES:,} moves. A position near the end may do.",
                is_for_time=False,
            )
        graph, process = self.listing.graph, self.process
        new, states = slice(first, len(graph.states)), graph.states[first:]
        process.movers[new], outcomes, _ = status(game, states)
        process.values[new, -1] = outcomes == DRAW
        process.values[new, : game.players] = final_scores(game, states, outcomes)
        paid = abs(process.values[new][outcomes != ONGOING])
        self.scale = max(self.scale, paid.max(initial=0), abs(process.endless).max())
        _describe_edges(game.rules, graph, first, process, np.empty(game.actions))
        if not iterate(process, self.scale, first):
            raise Unsolved(
                f"{game.name} has values that do not settle. Where positions recur, each player's best move "
                "can depend on the others' in a circle, and then no fixed choice of moves is best.",
                is_for_time=False,
            )
        self.roots += len(roots)

    def look_up(self, states: States) -> Expectations:
        rows = self.listing.rows_of(states)
        found = Expectations(
            self._room.values[rows], self._room.lengths[rows], np.full(len(rows), 3 * TIE * self.scale)
        )
        for part in found:
            part[rows < 0] = np.nan
        return found


class _Solver:
    """Keeps a table between positions, since those of one game mostly reach the same states."""

    def __init__(self, game: Game, most_states: int = MOST_STATES) -> None:
        refuse_hidden(game, "The solver")
        self.game, self.most_states, self.lock = game, most_states, threading.Lock()

    @cached_property
    def table(self) -> Table:
        return Table(self.game, self.most_states)

    def solve(self, state: State, limit: TimeLimit) -> Table:
        """A table that holds `state`. Raises `Unsolved` if there can be none."""
        table = self.table
        del self.table  # It is kept only if it is still sound afterwards.
        try:
            with limit.applied():
                table.add(state[None])
                self.table = table
                return table
        except TooLarge:
            if not table.roots:
                raise
        else:
            raise Unsolved(f"{self.game.name} was not solved from here within {limit.seconds:g} s.")
        del table  # The earlier roots may be what left no room.
        return self.solve(state, limit)


_shared_solver = lru_cache(maxsize=2)(_Solver)


@interruptible
def expectations(
    game: Game, states: States, effort: Effort, progress: Progress | None = None
) -> Expectations:
    """What each state is worth. `effort.nodes` limits the states that are listed for each."""
    solver = _Solver(game, effort.nodes) if effort.nodes else _shared_solver(game)
    with solver.lock:
        found = solver.table.look_up(states)
        if found.known.all():
            return found
        with TimeLimit(effort.seconds) as limit:
            for row in np.flatnonzero(~found.known).tolist():
                if progress:
                    progress("Solving", row / len(states))
                try:
                    solved = solver.solve(states[row], limit).look_up(states[row, None])
                except Unsolved as error:
                    if effort.insist:
                        error.row = row
                        raise
                else:
                    for part, own in zip(found, solved, strict=True):
                        part[row] = own[0]
    return found


@interruptible
def whole_game(game: Game, seconds: float) -> Graph:
    """Solve the game from its start, and give all that it can reach. Raises `Unsolved` if that fails."""
    solver, start = _shared_solver(game), starts(game, 1)
    with solver.lock, TimeLimit(seconds) as limit:
        if solver.table.roots != 1 or solver.table.listing.rows_of(start)[0] != 0:
            del solver.table
            solver.solve(start[0], limit)
        return solver.table.listing.graph


def best_actions(
    game: Game, states: States, effort: Effort, progress: Progress | None
) -> tuple[Mask, Doubles]:
    """For states in which a player chooses: the actions that best play may take, and all actions' values.

    Such an action keeps every player's expectation. It is the quickest, or the slowest if the mover delays.
    """
    effort, after = replace(effort, insist=True), after_actions(game, states)
    before = expectations(game, states, effort, progress)
    found, rows = expectations(game, after.states, effort, progress), after.rows
    movers, firsts = status(game, states).movers[rows], rows.searchsorted(np.arange(len(states)))
    gaps = abs(found.values - before.values[rows]).max(axis=1)
    keeps = gaps <= np.minimum.reduceat(gaps, firsts)[rows] + found.ties
    hurries = before.values[rows, movers] >= endless_score(game) - found.ties
    delays = np.where(keeps, np.where(hurries, found.lengths, -found.lengths), np.inf)
    best, values = (
        np.zeros((len(states), game.actions), np.bool_),
        np.full((len(states), game.actions), np.nan),
    )
    best[rows, after.actions] = delays <= np.minimum.reduceat(delays, firsts)[rows] + SAME_LENGTH
    values[rows, after.actions] = found.values[np.arange(len(rows)), movers]
    return best, values


def endless_score(game: Game) -> float:
    """What play that never ends pays each player: as a game that a match has to stop."""
    return min(max(0.0, kind_of(game).lowest), kind_of(game).highest)


@kernel
def _describe_edges(rules: Rules, graph: Graph, first: int, process: Process, weights: Doubles) -> None:
    """For the states from `first` on: find their edges, and where chance decides, how likely each is."""
    edge = process.first_edges[first]
    for state in range(first, len(graph.states)):
        while edge < len(graph.sources) and graph.sources[edge] == state:
            edge += 1
        process.first_edges[state + 1] = edge
        if rules.chances and edge > process.first_edges[state]:
            for action in range(len(weights)):
                weights[action] = 0
            total = chances(rules, graph.states[state], weights)
            for drawn in range(process.first_edges[state], edge if total else 0):
                process.movers[state], process.probabilities[drawn] = (
                    CHANCE,
                    weights[graph.actions[drawn]] / total,
                )
