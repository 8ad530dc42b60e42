"""One thread's part in a search: the leaves that it finds, and what the network makes of them."""

from typing import NamedTuple, Protocol

import numpy as np

from sparring.arrays import Doubles, Floats, Ints, Records, State, States
from sparring.compiled.jit import copy_row, inlined
from sparring.compiled.sharing import fence
from sparring.rules.calls import Rules
from sparring.rules.contract import Game
from sparring.search.guided.backup import backward, update
from sparring.search.guided.graph import (
    NONE,
    ONE_NODE,
    OPEN,
    Arrival,
    Cursor,
    Graph,
    add_node,
    follow,
    slot_of,
    widened,
)
from sparring.search.guided.settings import PuctSettings
from sparring.search.ordering import insert_by_key
from sparring.search.scores import LONGEST_LINE

SORTED = 12  # So many of a node's edges are put in order. Few nodes ever try more.

TREE = np.dtype(
    [
        ("root", np.int64),  # NONE until it is expanded.
        ("horizon", np.int64),
        ("budget", np.int64),  # The expansions left.
        ("anchor", np.int64),  # Walks start here, and their values stop here,
        ("stride", np.int64),  # for so many more walks.
    ]
)


class Leaves(NamedTuple):
    """Positions for a guide to value. Position i's legal actions are starts[i] to starts[i + 1]."""

    states: States
    starts: Ints
    actions: Ints
    logits: Floats
    action_values: Floats  # empty if the guide has none
    values: Floats  # from -1 to 1, for the mover


class Guide(Protocol):
    """A network, with the working memory of one thread."""

    def evaluate(self, rules: Rules, leaves: Leaves, count: int) -> None:
        """Fill in the logits and values of the first `count` leaves."""


class Walker(NamedTuple):
    roots: States
    trees: Records  # one for each root
    cursor: Cursor
    leaves: Leaves
    waiting: Ints  # (leaves, 2): the node and the tree of each
    order: Ints
    keys: Doubles
    widest: int  # the most leaves that one tree gives the guide at once
    margin: int  # the most nodes that all threads add in one round


def new_walker(game: Game, leaves: Leaves, roots: States, budget: int, widest: int, threads: int) -> Walker:
    trees, most_leaves = (
        np.array([(NONE, LONGEST_LINE, budget, NONE, 0)] * len(roots), TREE),
        len(roots) * widest,
    )
    cursor = Cursor(np.empty_like(roots[0]), np.empty_like(roots[0]), np.empty(game.actions, np.bool_))
    waiting, order = np.empty((most_leaves, 2), np.int64), np.empty(game.actions, np.int64)
    return Walker(
        np.array(roots),
        trees,
        cursor,
        leaves,
        waiting,
        order,
        np.empty(SORTED),
        widest,
        threads * most_leaves,
    )


@inlined
def has_room(graph: Graph, walker: Walker) -> bool:
    nodes, edges = divmod(graph.used[0], ONE_NODE)
    most_edges = walker.margin * len(walker.cursor.mask)
    return bool(nodes + walker.margin <= len(graph.nodes) and edges + most_edges <= len(graph.edges))


@inlined
def add_leaf(
    rules: Rules, graph: Graph, walker: Walker, row: int, leaf: int, state: State, arrival: Arrival
) -> int:
    """A new node, listed for the guide. The cursor's mask has its legal actions."""
    index, leaves, mask = add_node(rules, graph, state, arrival), walker.leaves, walker.cursor.mask
    graph.table[row, slot_of(graph, state, arrival.horizon)] = index
    walker.waiting[leaf, 0], walker.waiting[leaf, 1] = index, row
    walker.trees[row].budget -= 1
    copy_row(state, leaves.states[leaf])
    option, action = leaves.starts[leaf], 0
    leaves.starts[leaf + 1] = option + arrival.choices
    while option < leaves.starts[leaf + 1]:
        leaves.actions[option] = action
        option, action = option + mask[action], action + 1
    return index


@inlined
def fill(rules: Rules, settings: PuctSettings, graph: Graph, walker: Walker, count: int) -> None:
    """Give each new leaf its edges, and pass its value up."""
    leaves, order = walker.leaves, walker.order
    has_values = len(leaves.action_values) > 0
    for leaf in range(count):
        index, start, mass = walker.waiting[leaf, 0], leaves.starts[leaf], np.float32(0)
        node, logits = graph.nodes[index], leaves.logits[start : leaves.starts[leaf + 1]]
        _order_the_best(logits, order, walker.keys)
        edges = graph.edges[node.first : node.first + node.count]
        for rank in range(len(edges)):
            edge, option = edges[rank], order[rank]
            edge.action, edge.child, edge.visits, edge.score = leaves.actions[start + option], NONE, 0, OPEN
            edge.value = leaves.action_values[start + option] if has_values else np.nan
            edge.prior = np.exp(np.float32(settings.sharpness) * (logits[option] - logits[order[0]]))
            mass += edge.prior
        for rank in range(len(edges)):
            edges[rank].prior /= mass
        # An action that wins at once has the best value, but a policy could overlook it.
        looked_at = 1 if has_values and node.turn < node.horizon else len(edges)
        for rank in range(looked_at):
            follow(rules, leaves.states[leaf], node, edges[rank], walker.cursor, widened(0))
        node.surprise = 0 if np.isnan(node.estimate) else (leaves.values[leaf] - node.estimate) ** 2
        node.reach, node.estimate = max(looked_at, min(2, len(edges))), leaves.values[leaf]
        update(settings, graph.nodes, graph.edges, node)
        fence()
        node.waiting = False
        anchor = walker.trees[walker.waiting[leaf, 1]].anchor
        if index != anchor:
            backward(settings, graph.nodes, graph.edges, widened(node.parent), anchor)


@inlined
def _order_the_best(logits: Floats, order: Ints, keys: Doubles) -> None:
    """List the options, the best SORTED of them first and in order."""
    for option in range(len(logits)):
        order[option] = option
        if option < SORTED:
            insert_by_key(order, keys, option, option, logits[option])
        elif logits[option] > keys[SORTED - 1]:
            order[option] = order[SORTED - 1]
            insert_by_key(order, keys, SORTED - 1, option, logits[option])
