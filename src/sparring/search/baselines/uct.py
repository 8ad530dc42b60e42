"""UCT with uniformly random playouts: a baseline that knows nothing but the rules."""

from math import log, sqrt
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, Mask, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, legal, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import DRAW, ONGOING, score_of
from sparring.tasks import Task, run_tasks

EXPLORATION = 2.0  # For results from -1 to 1.
MOST_PLAYOUTS = 2_000_000
PLAYOUTS_A_SLICE = 250
LONGEST_PLAYOUT = 2000  # A longer one counts as a draw.

# A row for each node. TOTAL sums the results for CHOOSER, who played ACTION. 0 ends a list of children.
Tree = NDArray[np.int32]
PARENT, CHILD, SIBLING, ACTION, CHOOSER, UNTRIED, VISITS, TOTAL = range(8)


def uct(game: Game, states: States, playouts: int, seconds: float, seeds: Ints) -> tuple[Ints, Ints]:
    """For each unfinished state and action: the playouts made, and the sum of their results for the mover."""
    visits, totals = np.zeros((2, len(states), game.actions), np.int64)
    states = np.ascontiguousarray(states)

    def search(row: int) -> Task:
        tree, seed = np.empty((playouts + 1, 8), np.int32), seeds[row : row + 1].copy()
        tree[0] = (0, 0, 0, 0, 0, 1, 0, 0)
        pair, mask = np.empty((2, states.shape[1]), np.int64), np.empty(game.actions, np.bool_)
        deadline = np.inf
        for first in range(0, playouts, PLAYOUTS_A_SLICE):
            last = min(first + PLAYOUTS_A_SLICE, playouts)
            _grow(game.rules, states[row], first, last, tree, seed, pair, mask, visits[row], totals[row])
            deadline = min(deadline, perf_counter() + seconds)  # From here, so that compiling is not counted.
            if perf_counter() > deadline:
                return
            yield

    run_tasks([search(row) for row in range(len(states))])
    return visits, totals


@inlined
def _below(count: int, seed: Ints) -> int:
    """A random number under `count`, from the top bits of a 64-bit linear congruential generator."""
    seed[0] = seed[0] * 6364136223846793005 + 1442695040888963407
    return int((seed[0] >> 33 & 0x7FFFFFFF) * count >> 31)


@inlined
def _most_promising(tree: Tree, node: int) -> int:
    spread = EXPLORATION * sqrt(log(tree[node, VISITS]))
    best, best_bound, child = 0, -np.inf, tree[node, CHILD]
    while child:
        bound = tree[child, TOTAL] / tree[child, VISITS] + spread / sqrt(tree[child, VISITS])
        if bound > best_bound:
            best, best_bound = child, bound
        child = tree[child, SIBLING]
    return best


@kernel
def _grow(
    rules: Rules,
    root: State,
    first: int,
    last: int,
    tree: Tree,
    seed: Ints,
    pair: States,
    mask: Mask,
    visits: Ints,
    totals: Ints,
) -> None:
    """Make playouts `first` to `last`. Playout n adds node n + 1, unless the game ends inside the tree."""
    for new in range(first + 1, last + 1):
        state, spare = pair[0], pair[1]
        copy_row(root, state)
        node, ending, steps = 0, ONGOING, 0
        while ending == ONGOING:
            if node != new and tree[node, UNTRIED] == 0:
                node = _most_promising(tree, node)
                action = tree[node, ACTION]
            else:
                count = legal(rules, state, mask)
                child = 0 if node == new else tree[node, CHILD]
                while child:
                    mask[tree[child, ACTION]] = False
                    count, child = count - 1, tree[child, SIBLING]
                if count == 0:
                    raise ValueError("An unfinished game has no legal move. Run `sparring check` on it.")
                action = nth_true(mask, _below(count, seed))
                if node != new:
                    leaf = tree[new]
                    leaf[PARENT], leaf[SIBLING], leaf[CHILD] = node, tree[node, CHILD], 0
                    leaf[ACTION], leaf[CHOOSER] = action, mover(rules, state)
                    leaf[UNTRIED], leaf[VISITS], leaf[TOTAL] = 1, 0, 0
                    tree[node, CHILD], tree[node, UNTRIED] = new, count - 1
                    node = new
            play(rules, state, action, spare)
            state, spare, steps = spare, state, steps + 1
            ending = outcome(rules, state)
            if ending == ONGOING and steps == LONGEST_PLAYOUT:
                ending = DRAW
        tree[0, VISITS] += 1
        while node:
            result = int(score_of(tree[node, CHOOSER], ending))
            tree[node, VISITS] += 1
            tree[node, TOTAL] += result
            if tree[node, PARENT] == 0:
                visits[tree[node, ACTION]] += 1
                totals[tree[node, ACTION]] += result
            node = tree[node, PARENT]
