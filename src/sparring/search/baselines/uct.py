"""UCT with uniformly random playouts: a baseline that knows nothing but the rules.

Each player seeks its own score. Where chance decides, each playout draws afresh.
"""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, Records, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, choices, drawn_by_chance, mover, outcome, play, scores
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING
from sparring.search.scores import LONGEST_LINE
from sparring.tasks import TimeLimit, run_tasks

EXPLORATION = 2.0  # For results from -1 to 1. With scores, it grows with the range of those seen so far.
MOST_PLAYOUTS = 2_000_000

NODE = np.dtype(
    [
        ("parent", np.int32),
        ("child", np.int32),  # The newest. The root is node 0, so 0 also ends a list of children.
        ("sibling", np.int32),
        ("action", np.int32),
        ("chooser", np.int16),  # Who played the action.
        ("untried", np.int16),  # Whether some action has no child yet.
        ("visits", np.int32),
        ("total", np.float64),  # The sum of the results, for the chooser.
    ]
)


class UctTree(NamedTuple):
    nodes: Records
    seed: Ints  # (1,)
    pair: States  # The state that a playout has reached, and a spare.
    mask: Mask
    paid: Doubles  # To each player, by the latest playout.
    visits: Ints  # For each of the root's actions.
    totals: Doubles


def uct(game: Game, states: States, playouts: int, seconds: float, seeds: Ints) -> tuple[Ints, Doubles]:
    """For each unfinished state and action: the playouts made, and the sum of their results for the mover."""
    visits, totals = np.zeros((len(states), game.actions), np.int64), np.zeros((len(states), game.actions))
    states = np.ascontiguousarray(states)

    def search(row: int) -> None:
        nodes, seed = np.empty(playouts + 1, NODE), seeds[row : row + 1].copy()
        pair, mask = np.empty((2, states.shape[1]), np.int64), np.empty(game.actions, np.bool_)
        tree = UctTree(nodes, seed, pair, mask, np.empty(game.players), visits[row], totals[row])
        _grow(game.rules, states[row], 0, tree)  # So that compiling is not timed.
        with limit.applied():
            _grow(game.rules, states[row], playouts, tree)

    with TimeLimit(seconds) as limit:
        run_tasks(search, range(len(states)))
    return visits, totals


@kernel
def _grow(rules: Rules, root: State, playouts: int, tree: UctTree) -> None:
    """Playout n adds node n, unless the game ends inside the tree."""
    nodes, least, most = tree.nodes, np.inf, -np.inf
    nodes[0].child, nodes[0].untried, nodes[0].visits = 0, 1, 0
    for new in range(1, playouts + 1):
        state, spare = tree.pair[0], tree.pair[1]
        copy_row(root, state)
        index, ending, steps = 0, ONGOING, 0
        width = most - least if rules.scores and most > least else rules.highest - rules.lowest
        while ending == ONGOING and steps < LONGEST_LINE:
            action = drawn_by_chance(rules, state, _random_bits(tree) / 2**31) if rules.chances else -1
            if action >= 0:
                index = new if index == new else _child_for(tree, index, action, mover(rules, state), new)
            elif index == new:
                action = _random_action(tree, choices(rules, state, tree.mask))
            elif nodes[index].untried:
                index, action = new, _expand(rules, state, tree, index, new)
            else:
                index = _select(nodes, index, EXPLORATION * width / 2)
                action = nodes[index].action
            play(rules, state, action, spare)
            state, spare, steps = spare, state, steps + 1
            ending = outcome(rules, state)
        if ending != ONGOING:
            scores(rules, state, ending, tree.paid)
        else:  # A draw, which for a player who is alone is the worst result.
            tree.paid[:] = min(max(0.0, rules.lowest), rules.highest) if rules.players > 1 else rules.lowest
        for score in tree.paid:
            least, most = min(least, score), max(most, score)
        _back_up(tree, index)


@inlined
def _random_bits(tree: UctTree) -> int:
    """The top 31 of a 64-bit linear congruential generator."""
    tree.seed[0] = tree.seed[0] * 6364136223846793005 + 1442695040888963407
    return int(tree.seed[0] >> 33 & 0x7FFFFFFF)


@inlined
def _random_action(tree: UctTree, count: int) -> int:
    """One of the `count` in the mask."""
    return nth_true(tree.mask, _random_bits(tree) * count >> 31)


@inlined
def _select(nodes: Records, parent: int, exploration: float) -> int:
    """The child with the highest upper confidence bound."""
    spread = exploration * sqrt(log(nodes[parent].visits))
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
    untried, index = choices(rules, state, tree.mask), tree.nodes[parent].child
    while index:
        tree.mask[tree.nodes[index].action] = False
        untried, index = untried - 1, tree.nodes[index].sibling
    action = _random_action(tree, untried)
    _add(tree, parent, action, mover(rules, state), new)
    tree.nodes[parent].untried = untried > 1
    return action


@inlined
def _child_for(tree: UctTree, parent: int, action: int, roller: int, new: int) -> int:
    """The child for an action that chance drew. If there is none, `new` becomes it."""
    index = tree.nodes[parent].child
    while index and tree.nodes[index].action != action:
        index = tree.nodes[index].sibling
    if index:
        return int(index)
    _add(tree, parent, action, roller, new)
    return new


@inlined
def _add(tree: UctTree, parent: int, action: int, chooser: int, new: int) -> None:
    leaf = tree.nodes[new]
    leaf.parent, leaf.sibling, leaf.child = parent, tree.nodes[parent].child, 0
    leaf.action, leaf.chooser = action, chooser
    leaf.untried, leaf.visits, leaf.total = 1, 0, 0.0
    tree.nodes[parent].child = new


@inlined
def _back_up(tree: UctTree, index: int) -> None:
    tree.nodes[0].visits += 1
    while index:
        node = tree.nodes[index]
        node.visits += 1
        node.total += tree.paid[node.chooser]
        if node.parent == 0:
            tree.visits[node.action], tree.totals[node.action] = node.visits, node.total
        index = node.parent
