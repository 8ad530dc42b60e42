"""The search that agents play with: PUCT on a graph of merged positions, which backs up proven results.

With a compiled network it is one kernel, and each leaf is valued before the next is chosen.
"""

import numpy as np

from sparring.arrays import Records
from sparring.compiled.jit import inlined
from sparring.compiled.records import fused
from sparring.compiled.sharing import fence
from sparring.rules.batch import LONGEST_FORCED_RUN
from sparring.rules.calls import Rules, choices, mid_turn
from sparring.rules.results import seen_by
from sparring.search.guided.backup import backward
from sparring.search.guided.graph import (
    NONE,
    OPEN,
    Arrival,
    Graph,
    Record,
    follow,
    is_at,
    is_ready,
    slot_of,
    widened,
)
from sparring.search.guided.settings import PuctSettings
from sparring.search.guided.walker import SORTED, Guide, Walker, add_leaf, fill, has_room

UNTRIED_PENALTY = 0.1
MOST_STRIDE = 16
MOST_VISITS = 2_000_000_000  # They are counted in 32 bits.


@fused
def grow(
    rules: Rules, guide: Guide, settings: PuctSettings, graph: Graph, walker: Walker, walks: int
) -> bool:
    """Take up to `walks` walks in each tree. Tells whether there is more to do, and room to do it in."""
    taken = 1
    while taken and walks > 0:
        taken, count = _select(rules, settings, graph, walker, walks)
        if count:
            guide.evaluate(rules, walker.leaves, count)
            fill(rules, settings, graph, walker, count)
        walks -= taken
    _settle(settings, graph, walker.trees)
    return taken > 0


@inlined
def _select(
    rules: Rules, settings: PuctSettings, graph: Graph, walker: Walker, walks: int
) -> tuple[int, int]:
    """A round of walks. Gives the most that one tree took, and the number of new leaves."""
    taken = count = 0
    for row in range(len(walker.trees) if has_room(graph, walker) else 0):
        tree = walker.trees[row]
        if tree.root == NONE:
            state = walker.roots[row]
            legal, turn = choices(rules, state, walker.cursor.mask), widened(not mid_turn(rules, state))
            tree.root = tree.anchor = add_leaf(
                rules, graph, walker, row, count, state, Arrival(0, turn, tree.horizon, legal)
            )
            taken, count = max(taken, 1), count + 1
            continue
        # More leaves a round as the tree grows: a network that runs in Python has a fixed cost for each call.
        root = graph.nodes[tree.root]
        for walk in range(min(walker.widest, walks, 1 + root.visits // 6, 16 + root.visits // 100)):
            if tree.budget > 0 and root.score == OPEN and root.visits < MOST_VISITS:
                taken = max(taken, walk + 1)
                count += _walk(rules, settings, graph, walker, row, count)
    return taken, count


@inlined
def _walk(rules: Rules, settings: PuctSettings, graph: Graph, walker: Walker, row: int, leaf: int) -> bool:
    """Go down to an edge that leads to no node yet. Tells whether it made a new leaf."""
    nodes, tree, cursor = graph.nodes, walker.trees[row], walker.cursor
    if tree.stride == 0 or nodes[tree.anchor].score != OPEN:
        _choose_anchor(settings, graph, tree)
    tree.stride -= 1
    index = tree.anchor
    while True:
        node = nodes[index]
        place = _most_urgent(settings, graph, node)
        if place == NONE:
            break
        edge = graph.edges[place]
        node.visits += 1
        edge.visits += 1
        if edge.child == NONE:
            arrival = follow(rules, graph.states[index], node, edge, cursor, widened(LONGEST_FORCED_RUN))
            if edge.score != OPEN:
                break
            child = widened(graph.table[row, slot_of(graph, cursor.state, arrival.horizon)])
            is_new = not is_at(graph, child, cursor.state, arrival)
            if is_new:
                child = add_leaf(rules, graph, walker, row, leaf, cursor.state, arrival)
            shrink = settings.discount ** (arrival.depth - node.depth - 1)
            edge.factor = seen_by(node.mover, nodes[child].mover, shrink)
            if is_new:
                nodes[child].estimate = edge.value * edge.factor
            fence()
            edge.child, nodes[child].parent = child, index
            if is_new:
                return True
            break
        child = widened(edge.child)
        if not is_ready(nodes[child]) or nodes[child].score != OPEN:
            break
        nodes[child].parent, index = index, child
    backward(settings, graph.nodes, graph.edges, index, tree.anchor)
    return False


@inlined
def _choose_anchor(settings: PuctSettings, graph: Graph, tree: Record) -> None:
    """Take several walks at once through the nodes near the root, which one more visit would hardly change.

    That saves time, and keeps threads from writing to the same few nodes.
    """
    nodes, index = graph.nodes, tree.root
    backward(settings, nodes, graph.edges, tree.anchor, tree.root)
    tree.stride = min(1 + nodes[index].visits // 256, MOST_STRIDE)
    while tree.stride > 1:
        place = _most_urgent(settings, graph, nodes[index])
        edge = graph.edges[max(place, 0)]
        child = widened(edge.child)
        if place == NONE or edge.visits < 16 * tree.stride or child == NONE or not is_ready(nodes[child]):
            break
        nodes[index].visits += tree.stride
        edge.visits += tree.stride
        nodes[child].parent, index = index, child
    tree.anchor = index


@inlined
def _most_urgent(settings: PuctSettings, graph: Graph, node: Record) -> int:
    """The edge to walk down; NONE if each is proven or waiting.

    The search is wide where the network has often been wrong, and deep where it has not.
    """
    best, chosen, untried = np.float32(-np.inf), NONE, np.float32(node.value - UNTRIED_PENALTY)
    scale = np.float32(settings.exploration * np.sqrt(node.visits * (settings.doubt**2 + node.mean_surprise)))
    for place in range(node.first, node.first + node.reach if node.score == OPEN else 0):
        edge = graph.edges[place]
        value = untried if np.isnan(edge.value) else edge.value
        urgency = value + scale * edge.prior / np.float32(1 + edge.visits)
        is_better = urgency > best or chosen == NONE  # Even a network that gives NaN must let walks go on.
        if is_better and edge.score == OPEN and (edge.child == NONE or is_ready(graph.nodes[edge.child])):
            best, chosen = urgency, place
    if chosen in (NONE, node.first + node.reach - 1):
        node.reach = min(node.reach + 1, node.count) if node.reach < SORTED else node.count
    return chosen


@inlined
def _settle(settings: PuctSettings, graph: Graph, trees: Records) -> None:
    for row in range(len(trees)):
        backward(settings, graph.nodes, graph.edges, trees[row].anchor, trees[row].root)
