"""Solving a small game whole: list every reachable state, then work back from the ends.

Unlike a search, this proves draws in games that can go round in circles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, Mask, State, States
from sparring.cancelling import current_scope
from sparring.compiled.jit import inlined, kernel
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


def reachable(game: Game, root: State, most: int) -> Graph | None:
    """Everything reachable from `root`, breadth first; None if that is over `most` states, or too large."""
    most = min(most, MOST_WORDS // len(root))
    columns = np.empty((3, min(most * game.actions, MOST_EDGES)), np.int32)
    room = Graph(np.empty((most + 1, len(root)), np.int64), *columns)
    room.states[0] = root
    slots = np.zeros(2 << most.bit_length(), np.int32)
    mask, actions = np.empty(game.actions, np.bool_), np.empty(game.actions, np.int64)
    states, edges = _list_states(game.rules, room, slots, mask, actions)
    return Graph(room.states[:states], *(part[:edges] for part in room[1:])) if states else None


def graph_scores(game: Game, graph: Graph) -> tuple[Ints, Ints]:
    """The exact score of each state and of each edge. What nobody can force to an end is a draw."""
    movers, outcomes, mid_turn = status(game, graph.states)
    scores, edge_scores = final_scores(movers, outcomes), np.empty(len(graph.sources), np.int64)
    while _sweep(graph, movers, mid_turn, scores, edge_scores):
        current_scope().check()
    return scores, edge_scores


@inlined
def _number(states: States, slots: GraphColumn, new: int) -> int:
    """The first row that equals row `new`. `slots` is a hash table of the earlier rows, each plus 1."""
    slot = state_hashes(states[new], 0)[0] & len(slots) - 1
    while slots[slot]:
        row, differing = slots[slot] - 1, 0
        for word in range(states.shape[1]):
            differing |= states[row, word] ^ states[new, word]
        if not differing:
            return int(row)
        slot = slot + 1 & len(slots) - 1
    slots[slot] = new + 1
    return new


@kernel
def _list_states(rules: Rules, room: Graph, slots: GraphColumn, mask: Mask, actions: Ints) -> tuple[int, int]:
    """Gives how many states and edges there are; no states if they do not fit."""
    states, count, edges = room.states, 1, 0
    source = _number(states, slots, count - 1)
    while source < count:
        ongoing = outcome(rules, states[source]) == ONGOING
        for index in range(legal_actions(rules, states[source], mask, actions) if ongoing else 0):
            if count == len(states) or edges == len(room.sources):
                return 0, 0
            play(rules, states[source], actions[index], states[count])
            target = _number(states, slots, count)
            room.sources[edges], room.actions[edges], room.targets[edges] = source, actions[index], target
            count, edges = count + (target == count), edges + 1
        source += 1
    return (count, edges) if count < len(states) else (0, 0)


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
