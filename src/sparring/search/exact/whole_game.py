"""Solving a small game whole: list every reachable state, then work back from the ends.

Unlike a search, this proves draws in games that can go round in circles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, Mask, State, States
from sparring.cancelling import current_scope
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import status
from sparring.rules.calls import Rules, legal_actions, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING
from sparring.search.hashing import state_hashes
from sparring.search.scores import WIN, earlier_score, final_scores

MOST_WORDS = 1 << 24  # Of all states together: 128 MB.
MOST_EDGES = 1 << 24  # 192 MB.

GraphColumn = NDArray[np.int32]


class Graph(NamedTuple):
    """States, the root first, and the legal actions between them as edges sorted by source."""

    states: States
    sources: GraphColumn
    actions: GraphColumn
    targets: GraphColumn


class Listing:
    """A graph that grows by all that each new root can reach. Its memory is only touched as it fills."""

    def __init__(self, game: Game, most_states: int, most_edges: int) -> None:
        columns = np.empty((3, min(most_states * game.actions, most_edges)), np.int32)
        self.room = Graph(np.empty((most_states + 1, len(game.start_state)), np.int64), *columns)
        self.game, self.state_count, self.edge_count = game, 0, 0
        self._slots = np.zeros(2 << most_states.bit_length(), np.int32)

    @property
    def graph(self) -> Graph:
        states, *columns = self.room
        return Graph(states[: self.state_count], *(column[: self.edge_count] for column in columns))

    def add(self, roots: States) -> bool:
        """List breadth first. False if that does not fit, which leaves the listing of no further use."""
        mask, actions = np.empty(self.game.actions, np.bool_), np.empty(self.game.actions, np.int64)
        self.state_count, self.edge_count = _list_states(
            self.game.rules,
            roots.copy(),
            self.room,
            self._slots,
            self.state_count,
            self.edge_count,
            mask,
            actions,
        )
        return self.state_count < len(self.room.states)

    def rows_of(self, states: States) -> Ints:
        """-1 for a state that is not listed."""
        rows = np.empty(len(states), np.int64)
        _find_rows(self.room.states, self._slots, np.ascontiguousarray(states), rows)
        return rows


def reachable(game: Game, root: State, most: int) -> Graph | None:
    """Everything reachable from `root`, breadth first; None if that is over `most` states, or too large."""
    listing = Listing(game, min(most, MOST_WORDS // len(root)), MOST_EDGES)
    return listing.graph if listing.add(root[None]) else None


def graph_scores(game: Game, graph: Graph) -> tuple[Ints, Ints]:
    """The exact score of each state and of each edge. What nobody can force to an end is a draw."""
    movers, outcomes, mid_turn = status(game, graph.states)
    scores, edge_scores = final_scores(movers, outcomes), np.empty(len(graph.sources), np.int64)
    while _sweep(graph, movers, mid_turn, scores, edge_scores):
        current_scope().check()
    return scores, edge_scores


@inlined
def _slot_of(states: States, slots: GraphColumn, state: State) -> int:
    """Where `state` is or belongs in `slots`, a hash table of the rows of `states`, each plus 1."""
    slot = state_hashes(state, 0)[0] & len(slots) - 1
    while slots[slot]:
        row, differing = slots[slot] - 1, 0
        for word in range(len(state)):
            differing |= states[row, word] ^ state[word]
        if not differing:
            break
        slot = slot + 1 & len(slots) - 1
    return slot


@inlined
def number(states: States, slots: GraphColumn, new: int) -> int:
    """The first row that equals row `new`. If that is `new` itself, it is entered in `slots`."""
    slot = _slot_of(states, slots, states[new])
    if not slots[slot]:
        slots[slot] = new + 1
    return int(slots[slot] - 1)


@kernel
def _find_rows(states: States, slots: GraphColumn, wanted: States, rows: Ints) -> None:
    for index in range(len(wanted)):
        rows[index] = slots[_slot_of(states, slots, wanted[index])] - 1


@kernel
def _list_states(
    rules: Rules,
    roots: States,
    room: Graph,
    slots: GraphColumn,
    count: int,
    edges: int,
    mask: Mask,
    actions: Ints,
) -> tuple[int, int]:
    """Gives how many states and edges there now are. If they do not fit, the states fill their room."""
    states, source = room.states, count
    for root in range(len(roots)):
        if count < len(states):
            copy_row(roots[root], states[count])
            count += number(states, slots, count) == count
    while source < count:
        ongoing = outcome(rules, states[source]) == ONGOING
        for index in range(legal_actions(rules, states[source], mask, actions) if ongoing else 0):
            if count == len(states) or edges == len(room.sources):
                return len(states), edges
            play(rules, states[source], actions[index], states[count])
            target = number(states, slots, count)
            room.sources[edges], room.actions[edges], room.targets[edges] = source, actions[index], target
            count, edges = count + (target == count), edges + 1
        source += 1
    return count, edges


@kernel
def _sweep(graph: Graph, movers: Ints, mid_turn: Mask, scores: Ints, edge_scores: Ints) -> bool:
    """Give each state the best score of its edges, the last state first. Tells whether any changed.

    Scores start at 0 and only ever claim wins that can be forced, so they settle on the exact ones.
    """
    changed, best = False, -WIN
    for edge in range(len(edge_scores) - 1, -1, -1):
        source, target = graph.sources[edge], graph.targets[edge]
        edge_scores[edge] = earlier_score(movers[source], mid_turn[source], movers[target], scores[target])
        best = max(best, edge_scores[edge])
        if edge == 0 or graph.sources[edge - 1] != source:
            changed |= best != scores[source]
            scores[source], best = best, -WIN
    return changed
