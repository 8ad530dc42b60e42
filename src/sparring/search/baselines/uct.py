"""UCT with uniformly random playouts: a baseline that knows nothing but the rules."""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, Mask, Records, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, legal, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import DRAW, ONGOING, score_of
from sparring.search.scores import LONGEST_LINE
from sparring.tasks import TimeLimit, run_tasks

EXPLORATION = 2.0  # For results from -1 to 1.
MOST_PLAYOUTS = 2_000_000

NODE = np.dtype(
    [
        ("parent", np.int32),
        ("child", np.int32),  # The newest. The root is node 0, so 0 also ends a list of children.
        ("sibling", np.int32),
        ("action", np.int32),
        ("chooser", np.int32),  # Who played the action.
        ("untried", np.int32),  # Whether some action has no child yet.
        ("visits", np.int32),
        ("total", np.int32),  # The sum of the results, for the chooser.
    ]
)


class UctTree(NamedTuple):
    nodes: Records
    seed: Ints  # (1,)
    pair: States  # The state that a playout has reached, and a spare.
    mask: Mask
    visits: Ints  # For each of the root's actions.
    totals: Ints


def uct(game: Game, states: States, playouts: int, seconds: float, seeds: Ints) -> tuple[Ints, Ints]:
    """For each unfinished state and action: the playouts made, and the sum of their results for the mover."""
    visits, totals = np.zeros((2, len(states), game.actions), np.int64)
    states = np.ascontiguousarray(states)

    def search(row: int) -> None:
        nodes, seed = np.empty(playouts + 1, NODE), seeds[row : row + 1].copy()
        pair, mask = np.empty((2, states.shape[1]), np.int64), np.empty(game.actions, np.bool_)
        tree = UctTree(nodes, seed, pair, mask, visits[row], totals[row])
        _grow(game.rules, states[row], 0, tree)  # So that compiling is not timed.
        with limit.applied():
            _grow(game.rules, states[row], playouts, tree)

    with TimeLimit(seconds) as limit:
        run_tasks(search, range(len(states)))
    return visits, totals


@kernel
def _grow(rules: Rules, root: State, playouts: int, tree: UctTree) -> None:
    """Playout n adds node n, unless the game ends inside the tree."""
    nodes = tree.nodes
    nodes[0].child, nodes[0].untried, nodes[0].visits = 0, 1, 0
    for new in range(1, playouts + 1):
        state, spare = tree.pair[0], tree.pair[1]
        copy_row(root, state)
        index, ending, steps = 0, ONGOING, 0
        while ending == ONGOING and steps < LONGEST_LINE:
            if index == new:
                action = _random_action(tree, legal(rules, state, tree.mask))
            elif nodes[index].untried:
                index, action = new, _expand(rules, state, tree, index, new)
            else:
                index = _select(nodes, index)
                action = nodes[index].action
            play(rules, state, action, spare)
            state, spare, steps = spare, state, steps + 1
            ending = outcome(rules, state)
        _back_up(tree, index, DRAW if ending == ONGOING else ending)


@inlined
def _random_action(tree: UctTree, count: int) -> int:
    """One of the `count` in the mask, by the top bits of a 64-bit linear congruential generator."""
    tree.seed[0] = tree.seed[0] * 6364136223846793005 + 1442695040888963407
    return nth_true(tree.mask, (tree.seed[0] >> 33 & 0x7FFFFFFF) * count >> 31)


@inlined
def _select(nodes: Records, parent: int) -> int:
    """The child with the highest upper confidence bound."""
    spread = EXPLORATION * sqrt(log(nodes[parent].visits))
    best, best_bound, index = 0, -np.inf, nodes[parent].child
    while index:
        child = nodes[index]
        bound = child.total / child.visits + spread / sqrt(child.visits)
        if bound > best_bound:
            best, best_bound = index, bound
        index = child.sibling
    return best


@inlined
def _expand(rules: Rules, state: State, tree: UctTree, parent: int, new: int) -> int:
    """Make `new` the child for a random action that has none, and give that action."""
    node, leaf = tree.nodes[parent], tree.nodes[new]
    untried, index = legal(rules, state, tree.mask), node.child
    while index:
        tree.mask[tree.nodes[index].action] = False
        untried, index = untried - 1, tree.nodes[index].sibling
    leaf.parent, leaf.sibling, leaf.child = parent, node.child, 0
    leaf.action, leaf.chooser = _random_action(tree, untried), mover(rules, state)
    leaf.untried, leaf.visits, leaf.total = 1, 0, 0
    node.child, node.untried = new, untried > 1
    return int(leaf.action)


@inlined
def _back_up(tree: UctTree, index: int, ending: int) -> None:
    tree.nodes[0].visits += 1
    while index:
        node = tree.nodes[index]
        result = int(score_of(node.chooser, ending))
        node.visits += 1
        node.total += result
        if node.parent == 0:
            tree.visits[node.action], tree.totals[node.action] = node.visits, node.total
        index = node.parent
