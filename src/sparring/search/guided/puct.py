"""The search that agents play with: PUCT that backs up proven results, several leaves at a time."""

from collections.abc import Generator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import view
from sparring.rules.calls import Rules, play
from sparring.rules.contract import Game
from sparring.rules.results import seen_by
from sparring.search.guided.forest import WIN, Backup, Evaluator, Forest, Nodes, Walk, add_children, back_up

MOST_NODES = 8_000_000  # 320 MB. A search stops there, whatever its budget.
LONGEST_FORCED_RUN = 64  # One walk adds no more; the next goes on from there.
UNTRIED_PENALTY = 0.1
VISIT_BONUS = 0.03  # In the final choice, for each unit of log(visits): a value is surer with more visits.


class Style(NamedTuple):
    exploration: float
    sharpness: float
    """Priors are softmax(sharpness x logits)."""
    backup: Backup


class Found(NamedTuple):
    """For each state's mover."""

    actions: Ints
    visits: Floats  # (states, actions)
    action_values: Floats  # (states, actions); NaN where illegal or never tried
    lines: list[list[int]]


def search(
    game: Game, evaluate: Evaluator, states: States, style: Style, expansions: int, seconds: float
) -> Generator[None, None, Found]:
    """Search each state until it is proven, or either budget is spent. Yields after each round."""
    deadline = perf_counter() + seconds
    budgets, horizons = np.full(len(states), expansions), np.full(len(states), WIN)
    forest = yield from _grow(game, evaluate, states, style, budgets, horizons, deadline)
    found = _read(forest)
    # The first win proven may not be the fastest, so what is left of the budget looks for shorter ones.
    rows = np.arange(len(states))
    while perf_counter() < deadline:
        horizons = WIN - forest.nodes["score"][: len(rows)] - 1
        hopeful = (horizons >= 2) & (horizons < WIN - 1) & (budgets > 0)
        if not hopeful.any():
            break
        rows, budgets = rows[hopeful], budgets[hopeful]
        forest = yield from _grow(game, evaluate, states[rows], style, budgets, horizons[hopeful], deadline)
        for tree in np.flatnonzero(forest.nodes["score"][: len(rows)] > 0).tolist():
            row, line = rows[tree], _line(forest.nodes, tree)
            found.lines[row], found.actions[row], found.action_values[row, line[0]] = line, line[0], 1.0
    return found


def _grow(
    game: Game,
    evaluate: Evaluator,
    states: States,
    style: Style,
    budgets: Ints,
    horizons: Ints,
    deadline: float,
) -> Generator[None, None, Forest]:
    """Spends `budgets`. A game that is unfinished after `horizons` actions counts as drawn."""
    forest, done = Forest(game, states, style.backup), 0
    while True:
        # More leaves a round as the tree grows: each call of the network has a fixed cost.
        leaves_each = min(done // 6 + 1, 16 + done // 100, 256)
        walk = forest.walk(len(states) * leaves_each, game.actions + LONGEST_FORCED_RUN)
        spent, count = _select(
            game.rules, walk, budgets, horizons, leaves_each, style.exploration, style.backup
        )
        if count:
            leaf_states = walk.leaf_states[:count]
            forest.fill(walk.leaves[:count], evaluate(leaf_states, view(game, leaf_states)), style.sharpness)
        done += leaves_each
        if not spent or forest.used[0] > MOST_NODES or perf_counter() > deadline:
            return forest
        yield


def _read(forest: Forest) -> Found:
    lines = [_line(forest.nodes, tree) for tree in range(len(forest.roots))]
    actions = np.array([line[0] for line in lines], np.int64)
    return Found(actions, forest.at_roots("visits", 0), forest.at_roots("value", np.nan), lines)


def _line(nodes: Nodes, root: int) -> list[int]:
    actions = np.empty(64, np.int64)
    line: list[int] = actions[: _follow_best(nodes, root, actions)].tolist()
    return line


@kernel
def _follow_best(nodes: Nodes, index: int, actions: Ints) -> int:
    length = 0
    while length < len(actions) and nodes[index].count:
        node, best = nodes[index], -np.inf
        for child_index in range(node.first, node.first + node.count):
            child = nodes[child_index]
            if child.proven:  # The fastest win, the slowest loss; a draw is as sure as can be.
                merit = float(child.score) if child.score else 0.0
            elif np.isnan(child.value):
                merit = child.prior - 10.0
            else:
                merit = child.value + VISIT_BONUS * np.log((child.visits + 1) / (node.visits + 1))
            if merit > best:
                best, index = merit, child_index
        actions[length] = nodes[index].action
        length += 1
    return length


@inlined
def _most_urgent(nodes: Nodes, index: int, exploration: float) -> int:
    """The child to walk to; -1 if each is proven or waiting."""
    node, best, chosen = nodes[index], -np.inf, -1
    untried = seen_by(node.mover, node.chooser, 0.0 if np.isnan(node.value) else node.value) - UNTRIED_PENALTY
    scale = exploration * np.sqrt(node.visits)
    for child_index in range(node.first, node.first + node.count):
        child = nodes[child_index]
        if not (child.proven or child.waiting):
            urgency = (untried if np.isnan(child.value) else child.value) + scale * child.prior / (
                1 + child.visits
            )
            if urgency > best:
                best, chosen = urgency, child_index
    return chosen


@kernel
def _select(
    rules: Rules,
    walk: Walk,
    budgets: Ints,
    horizons: Ints,
    leaves_each: int,
    exploration: float,
    backup: Backup,
) -> tuple[int, int]:
    """Expand up to `leaves_each` nodes a tree. Gives how many, and how many of them wait for the network."""
    nodes, spent, count = walk.nodes, 0, 0
    for tree in range(len(walk.roots)):
        for _ in range(leaves_each):
            if budgets[tree] <= 0 or nodes[tree].proven or nodes[tree].waiting:
                break
            index, depth, forced, state = tree, 0, 0, walk.leaf_states[count]
            copy_row(walk.roots[tree], state)
            while True:
                node = nodes[index]
                node.visits += 1
                depth += 1
                if node.count == 0:
                    add_children(rules, walk, index, state)
                    is_decided = True
                    for child in range(node.first, node.first + node.count):
                        nodes[child].proven |= depth >= horizons[tree]
                        is_decided &= nodes[child].proven
                    for child in range(node.first, node.first + node.count):
                        is_decided |= nodes[child].score > 0
                    forced += 1
                    if is_decided or node.count > 1 or forced == LONGEST_FORCED_RUN:
                        budgets[tree] -= 1
                        spent += 1
                        if is_decided:
                            back_up(nodes, index, backup)
                        else:
                            node.waiting, walk.leaves[count] = True, index
                            count += 1
                        break
                index = _most_urgent(nodes, index, exploration)
                if index < 0:
                    break
                play(rules, state, nodes[index].action, walk.spare)
                copy_row(walk.spare, state)
    return spent, count
