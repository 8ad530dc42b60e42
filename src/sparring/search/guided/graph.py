"""The positions that a search has met, and the actions between them. `puct` walks and grows it.

A node is a position with a choice: an edge runs on through any forced actions. Equal positions are one node
if they lie equally deep, so there is no cycle even in a game that repeats, and a score needs no adjusting
on its way up. Threads share a graph with no lock. A race can lose a visit or a merger, but never a proof.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, Mask, Records, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.compiled.sharing import fence, reserve
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, choices, mid_turn, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, score_of
from sparring.search.hashing import state_hashes
from sparring.search.scores import LONGEST_LINE, WIN

MOST_BYTES = 200_000_000  # For a graph's nodes, and as much again for its edges.
OPEN = -WIN - 1  # In place of a score, while none is proven.
NONE = -1
ONE_NODE = (
    1 << 32
)  # `Graph.used` counts nodes in its upper half and edges in its lower, to take both at once.

NODE = np.dtype(
    [
        ("first", np.int32),  # Its edges are first to first + count - 1.
        ("count", np.int32),
        ("reach", np.int32),  # The edges past this many are untried, and no better than the last before them.
        ("parent", np.int32),  # The node that the last walk came from.
        ("visits", np.int32),
        ("depth", np.int32),  # The actions played to get here.
        ("value", np.float32),  # For the mover.
        ("estimate", np.float32),  # The network's value; until it is expanded, that of the edge to it.
        ("surprise", np.float32),  # The square of the gap between those two.
        ("mean_surprise", np.float32),  # Over the visits from here.
        ("turn", np.int16),  # The turns begun so far, the mover's included.
        ("horizon", np.int16),  # A game that is unfinished after this turn counts as drawn.
        ("score", np.int16),  # WIN less the turn in which the mover wins, 0, the negative, or OPEN.
        ("mover", np.int8),
        ("waiting", np.bool_),  # For the network.
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("action", np.int32),
        ("child", np.int32),
        ("visits", np.int32),
        ("prior", np.float32),
        ("value", np.float32),  # For the chooser; NaN while nothing is known.
        ("factor", np.float32),  # Turns the child's value into this one: a sign and a discount.
        ("score", np.int16),
    ],
    align=True,
)


Record = Any
"""One node, edge or tree. Kernels reach its fields as attributes."""


class Graph(NamedTuple):
    nodes: Records
    edges: Records
    states: States  # of the nodes
    table: NDArray[np.int32]  # (trees, a power of 2): the last node with each hash
    used: Ints  # (1,)

    def clear(self) -> None:
        if self.used[0]:
            self.used[0], self.table[:] = 0, NONE


class Cursor(NamedTuple):
    """One thread's position in hand."""

    state: State
    spare: State
    mask: Mask  # its legal actions


class Arrival(NamedTuple):
    """Where an edge leads. The state is the cursor's."""

    depth: int
    turn: int
    horizon: int
    choices: int


def new_graph(game: Game, trees: int, nodes: int, expansions: int) -> Graph:
    """Room for `nodes`, or as many as fit, with a table for searches of `expansions`."""
    nodes = min(nodes, MOST_BYTES // _node_bytes(game))
    edges = min(nodes * game.actions, MOST_BYTES // EDGE.itemsize)
    table = np.full((trees, 2 << min(expansions, nodes).bit_length()), NONE, np.int32)
    states = np.empty((nodes, len(game.start_state)), np.int64)
    return Graph(np.empty(nodes, NODE), np.empty(edges, EDGE), states, table, np.zeros(1, np.int64))


def graphs_that_fit(game: Game, nodes: int) -> int:
    """How many searches of that size can share a graph, even if all actions are always legal."""
    return MOST_BYTES // (nodes * max(_node_bytes(game), game.actions * EDGE.itemsize))


def _node_bytes(game: Game) -> int:
    return NODE.itemsize + 8 * len(game.start_state)


@kernel
def find_root(graph: Graph, state: State) -> int:
    """The state's most visited node, if there is room to search on from it. The table may have lost it."""
    nodes, edges = divmod(graph.used[0], ONE_NODE)
    has_room, found, most = nodes <= len(graph.nodes) // 2 and edges <= len(graph.edges) // 2, NONE, 0
    for index in range(nodes if has_room else 0):
        if _holds(graph, index, state):
            node = graph.nodes[index]
            if node.visits > most and node.horizon == LONGEST_LINE and node.turn < LONGEST_LINE // 10:
                found, most = index, node.visits
    return found


def prune(graph: Graph, roots: Ints) -> Ints:
    """Keep the roots, and the most visited quarter of the nodes. Gives the roots' new numbers.

    An edge that loses its child keeps its value, its visits and any proof.
    """
    node_count, edge_count = divmod(int(graph.used[0]), ONE_NODE)
    visits, counts = graph.nodes["visits"][:node_count], graph.nodes["count"][:node_count]
    kept = visits > np.quantile(visits, 0.75)
    kept[roots[roots != NONE]] = True
    numbers = np.append(np.where(kept, kept.cumsum() - 1, NONE), NONE).astype(
        np.int32
    )  # NONE picks the last.
    edges = _move_to_front(graph.edges[:edge_count], kept.repeat(counts))
    nodes = _move_to_front(graph.nodes[:node_count], kept)
    _move_to_front(graph.states[:node_count], kept)
    nodes["first"], nodes["parent"] = nodes["count"].cumsum() - nodes["count"], NONE
    edges["child"], graph.table[:] = numbers[edges["child"]], numbers[graph.table]
    graph.used[0] = len(nodes) * ONE_NODE + len(edges)
    return numbers[roots].astype(np.int64)


def _move_to_front(rows: NDArray[Any], kept: Mask) -> NDArray[Any]:
    raw, count = (
        rows.view(np.uint8).reshape(len(rows), -1),
        np.count_nonzero(kept),
    )  # Far quicker than by field.
    raw[:count] = raw.compress(kept, axis=0)
    return rows[:count]


@inlined
def widened(number: int) -> int:
    """As 64 bits. A kernel would be compiled again for each narrower type, and for each constant."""
    return number + 0


@kernel
def follow(rules: Rules, state: State, node: Record, edge: Record, cursor: Cursor, most: int) -> Arrival:
    """Play an edge's action and up to `most` forced ones. If that ends the game, the edge gets its score."""
    after, turn, played, count = cursor.state, widened(node.turn), 1, 0
    play(rules, state, edge.action, after)
    while True:
        ending = outcome(rules, after)
        if ending != ONGOING:
            edge.score = int(score_of(node.mover, ending)) * (WIN - turn)
            break
        turn += not mid_turn(rules, after)
        if turn > node.horizon:
            edge.score = 0
            break
        count = choices(rules, after, cursor.mask) if most else 0
        if count != 1 or played > most:
            break
        copy_row(after, cursor.spare)
        play(rules, cursor.spare, nth_true(cursor.mask, 0), after)
        played += 1
    return Arrival(node.depth + played, turn, widened(node.horizon), count)


@inlined
def slot_of(graph: Graph, state: State, horizon: int) -> int:
    return int(state_hashes(state, horizon)[0] & graph.table.shape[1] - 1)


@inlined
def is_at(graph: Graph, index: int, state: State, arrival: Arrival) -> bool:
    if index == NONE:
        return False
    fence()
    node = graph.nodes[index]
    same = (node.depth == arrival.depth) & (node.turn == arrival.turn) & (node.horizon == arrival.horizon)
    return bool(same and _holds(graph, index, state))


@inlined
def _holds(graph: Graph, index: int, state: State) -> bool:
    word = 0
    while word < len(state) and graph.states[index, word] == state[word]:
        word += 1
    return word == len(state)


@inlined
def add_node(rules: Rules, graph: Graph, state: State, arrival: Arrival) -> int:
    """A node that waits for the network to fill in its edges. The caller sees to it that there is room."""
    index, first = divmod(reserve(graph.used, ONE_NODE + arrival.choices), ONE_NODE)
    node = graph.nodes[index]
    node.first, node.count, node.parent, node.visits = first, arrival.choices, NONE, 1
    node.depth, node.turn, node.horizon = arrival.depth, arrival.turn, arrival.horizon
    node.score, node.estimate, node.mover, node.waiting = OPEN, np.nan, mover(rules, state), True
    copy_row(state, graph.states[index])
    fence()
    return int(index)


@inlined
def is_ready(node: Record) -> bool:
    ready = not node.waiting
    fence()
    return ready
