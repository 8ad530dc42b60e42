"""How values and proofs pass up the graph of a search."""

import numpy as np

from sparring.arrays import Records
from sparring.compiled.jit import inlined, kernel
from sparring.search.guided.graph import (
    NONE,
    OPEN,
    Record,
    is_ready,
)
from sparring.search.guided.settings import PuctSettings


@kernel
def backward(settings: PuctSettings, nodes: Records, edges: Records, index: int, last: int) -> None:
    """Work out again the value of a node, and of each above it as far as `last`."""
    while index != NONE:
        update(settings, nodes, edges, nodes[index])
        index = NONE if index == last else nodes[index].parent


@inlined
def update(settings: PuctSettings, nodes: Records, edges: Records, node: Record) -> None:
    """A node is proven by one winning edge, or by all its edges being proven."""
    total, surprise, weight, best = node.estimate, node.surprise, np.float32(1), np.float32(-2)
    sure, unproven = OPEN, node.count
    for place in range(node.first, node.first + node.reach):
        edge, visits = edges[place], np.float32(edges[place].visits)
        if edge.child != NONE and edge.score == OPEN and is_ready(nodes[edge.child]):
            child = nodes[edge.child]
            if child.score == OPEN:
                edge.value, surprise = edge.factor * child.value, surprise + visits * child.mean_surprise
            else:
                edge.score = child.score if child.mover == node.mover else -child.score
        if edge.score != OPEN:
            sure, unproven = max(sure, edge.score), unproven - 1
        elif not np.isnan(edge.value):
            total, weight, best = total + visits * edge.value, weight + visits, max(best, edge.value)
    if sure > 0 or unproven == 0:
        node.score = sure
    mean, node.mean_surprise = total / weight, surprise / weight
    value = mean if best < -1 else mean + np.float32(settings.greed) * (best - mean)
    node.value = np.float32(settings.discount) * max(value, np.float32(np.sign(sure)))
