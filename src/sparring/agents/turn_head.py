"""The value head for turns of several actions, such as moving a checker for each die.

Only the ends of a turn are valued, and each only once, in whatever order its actions can be played. An action
is worth the best end that can follow it.
"""

from typing import NamedTuple

import numpy as np

from sparring.agents.options import Afterstates, Options, Query, TurnGraph
from sparring.agents.sampling import BARRED
from sparring.agents.value_head import ValueHead, arrive, conclude
from sparring.arrays import State
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.compiled.records import fused, kernel_methods
from sparring.nets.base import Runner
from sparring.rules.calls import Rules, choices, mid_turn, mover, outcome, play
from sparring.rules.results import ONGOING
from sparring.rules.worth import worth_to
from sparring.search.hashing import state_hashes

UNFINISHED = -2  # The input row of a node from which the turn goes on.
DETOUR = np.float32(1e-6)  # The cost of an action, so that a turn that can go in circles still ends.


class Used(NamedTuple):
    """How much of a `TurnGraph` is filled."""

    nodes: int
    edges: int
    inputs: int


@kernel_methods
class TurnHead(ValueHead):
    """An option's afterstate is the best end of the turn that it begins."""

    __slots__ = ()

    @fused
    def evaluate(self, network: Runner, query: Query, options: Options) -> None:
        graph: TurnGraph = options.turns  # type: ignore[assignment]
        first = 0
        while first < len(query.states):
            last, used = _find_ends(self, query, options, graph, first)
            self.appraise(network, query.images, options, graph.nodes, last - first, used.nodes, used.inputs)
            _choose_ends(query, options, graph, first, last)
            first = last
        conclude(options, len(query.states), self.alpha)


@kernel
def _find_ends(
    head: ValueHead, query: Query, options: Options, graph: TurnGraph, first: int
) -> tuple[int, Used]:
    """Follow the turns of some positions from `first` on. Gives the first position that is left for later."""
    row, used = first, Used(0, 0, 0)
    while row < len(query.states) and used.nodes <= len(graph.keys) // 8:
        graph.roots[row] = used.nodes
        used = _follow_turn(head, query, options, graph, row, used)
        row += 1
        options.families[row - first] = used.inputs
    graph.roots[row], graph.first_edges[used.nodes] = used.nodes, used.edges
    return row, used


@inlined
def _follow_turn(
    head: ValueHead, query: Query, options: Options, graph: TurnGraph, row: int, used: Used
) -> Used:
    """Breadth first. If the graph has no room to go on from a node, the network values that node itself."""
    rules, found, mask = query.rules, graph.nodes, options.mask
    root, edges, inputs = used
    copy_row(query.states[row], found.states[root])
    node, nodes, found.lengths[root], found.input_rows[root] = root, root + 1, 0, UNFINISHED
    graph.first_edges[root] = edges
    for action in options.actions[options.starts[row] : options.starts[row + 1]]:
        nodes, edges = _add_edge(rules, graph, root, action, nodes, edges), edges + 1
    while node + 1 < nodes:
        node += 1
        graph.first_edges[node] = edges
        has_room = nodes + len(mask) < len(graph.keys) and edges + len(mask) < len(graph.edges)
        if not (has_room and _goes_on(rules, found.states[node])):
            inputs = arrive(head, rules, options, found, node, inputs)
            continue
        found.input_rows[node] = UNFINISHED
        choices(rules, found.states[node], mask)
        for action in range(len(mask)):
            if mask[action]:
                nodes, edges = _add_edge(rules, graph, node, action, nodes, edges), edges + 1
    for node in range(root + 1, nodes):
        graph.table[graph.places[node]] = 0
    return Used(nodes, edges, inputs)


@inlined
def _goes_on(rules: Rules, state: State) -> bool:
    return outcome(rules, state) == ONGOING and mid_turn(rules, state)


@kernel
def _add_edge(rules: Rules, graph: TurnGraph, parent: int, action: int, new: int, edge: int) -> int:
    """To the node that `action` leads to, which is `new` unless its state is known. Gives the next new."""
    found, last_place = graph.nodes, len(graph.table) - 1
    play(rules, found.states[parent], action, found.states[new])
    key = state_hashes(found.states[new], 0)[0]
    place = key & last_place
    while graph.table[place]:  # Node 0 is a root, and so never in the table.
        if graph.keys[graph.table[place]] == key:
            graph.edges[edge] = graph.table[place]
            return new
        place = (place + 1) & last_place
    graph.table[place] = graph.edges[edge] = new
    graph.keys[new], graph.places[new], found.lengths[new] = key, place, found.lengths[parent] + 1
    return new + 1


@kernel
def _choose_ends(query: Query, options: Options, graph: TurnGraph, first: int, last: int) -> None:
    for row in range(first, last):
        root = graph.roots[row]
        _back_up(graph, root, graph.roots[row + 1], mover(query.rules, query.states[row]))
        for index, option in enumerate(range(options.starts[row], options.starts[row + 1])):
            child = graph.edges[graph.first_edges[root] + index]
            if graph.merits[child] == BARRED:
                raise ValueError("A move never ends: mid_turn stays true.")
            options.action_values[option] = graph.merits[child]
            _copy_afterstate(graph.nodes, graph.best_ends[child], options.after, option)


@inlined
def _back_up(graph: TurnGraph, root: int, stop: int, me: int) -> None:
    """Find each node's best end. One sweep is enough, unless some edge leads back to an earlier node."""
    found, merits = graph.nodes, graph.merits
    for node in range(root, stop):
        is_end = found.input_rows[node] != UNFINISHED
        merits[node], graph.best_ends[node] = worth_to(me, found.worth[node]) if is_end else BARRED, node
    again = True
    while again:
        changed = leads_back = False
        for node in range(stop - 1, root, -1):
            for child in graph.edges[graph.first_edges[node] : graph.first_edges[node + 1]]:
                leads_back |= child < node
                if merits[child] - DETOUR > merits[node]:
                    merits[node], graph.best_ends[node] = merits[child] - DETOUR, graph.best_ends[child]
                    changed = True
        again = changed and leads_back


@inlined
def _copy_afterstate(found: Afterstates, node: int, after: Afterstates, option: int) -> None:
    copy_row(found.states[node], after.states[option])
    copy_row(found.worth[node], after.worth[option])
    after.outcomes[option], after.lengths[option] = found.outcomes[node], found.lengths[node]
    after.viewers[option], after.input_rows[option] = found.viewers[node], -1
    if found.input_rows[node] >= 0:
        copy_row(found.cells[found.input_rows[node]], after.cells[option])
        after.input_rows[option] = option
