"""The search that agents play with: PUCT that backs up proven results, several leaves at a time."""

from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, Records, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.calls import Rules
from sparring.rules.contract import Game
from sparring.rules.results import seen_by
from sparring.search.guided.forest import (
    Backup,
    Evaluator,
    Forest,
    Simulations,
    await_network,
    backward,
    descend,
    expand,
    has_room,
)
from sparring.search.scores import LONGEST_LINE, WIN
from sparring.tasks import run_tasks

MOST_NODES = 8_000_000  # 320 MB. A search stops there, whatever its budget.
EXPANSIONS_A_FOREST = 20_000  # Trees that are searched together stay in the processor's cache.
UNTRIED_PENALTY = 0.1
VISIT_BONUS = 0.03  # In the final choice, for each unit of log(visits): a value is surer with more visits.


class PuctSettings(NamedTuple):
    exploration: float
    sharpness: float
    """Priors are softmax(sharpness x logits)."""
    backup: Backup


class PuctOutput(NamedTuple):
    """For each state's mover."""

    actions: Ints
    visits: Floats  # (states, actions)
    action_values: Floats  # (states, actions); NaN where illegal or never tried
    lines: list[list[int]]


def puct_search(
    game: Game, evaluate: Evaluator, states: States, settings: PuctSettings, expansions: int, seconds: float
) -> PuctOutput:
    """Search each state until it is proven, or either budget is spent."""
    together = min(EXPANSIONS_A_FOREST, MOST_NODES // 2 // game.actions) // expansions
    size = max(1, together) if seconds == np.inf else 1  # Alone, each state gets all of its time.
    parts = run_tasks(
        lambda first: _search(game, evaluate, states[first : first + size], settings, expansions, seconds),
        range(0, len(states), size),
    )
    actions, visits, action_values, lines = zip(*parts, strict=True)
    all_lines = [line for part in lines for line in part]
    return PuctOutput(
        np.concatenate(actions), np.concatenate(visits), np.concatenate(action_values), all_lines
    )


def _search(
    game: Game, evaluate: Evaluator, states: States, settings: PuctSettings, expansions: int, seconds: float
) -> PuctOutput:
    grow = partial(_grow, game, evaluate, settings, perf_counter() + seconds)
    rows, budgets = np.arange(len(states)), np.full(len(states), expansions)
    forest, in_time = grow(states, budgets, np.full(len(states), LONGEST_LINE))
    lines = [_line(forest.nodes, tree) for tree in range(len(states))]
    actions = np.array([line[0] for line in lines], np.int64)
    visits, action_values = forest.at_roots("visits", 0), forest.at_roots("value", np.nan)
    # The first win proven may not be the fastest, so what is left of the budget looks for shorter ones.
    while in_time:
        roots = forest.nodes[: len(rows)]
        horizons = WIN - 1 - roots["score"].astype(np.int64)
        hopeful = (roots["score"] > 0) & (horizons >= ~roots["mid_turn"]) & (budgets > 0)
        if not hopeful.any():
            break
        rows, budgets = rows[hopeful], budgets[hopeful]
        forest, in_time = grow(states[rows], budgets, horizons[hopeful])
        for tree in np.flatnonzero(forest.nodes["score"][: len(rows)] > 0).tolist():
            row, line = rows[tree], _line(forest.nodes, tree)
            lines[row], actions[row], action_values[row, line[0]] = line, line[0], 1.0
    return PuctOutput(actions, visits, action_values, lines)


def _grow(
    game: Game,
    evaluate: Evaluator,
    settings: PuctSettings,
    deadline: float,
    states: States,
    budgets: Ints,
    horizons: Ints,
) -> tuple[Forest, bool]:
    """Spends `budgets`, and tells if time is left. A game unfinished after `horizons` turns is drawn."""
    forest, done, fitting = Forest(game, evaluate, states, settings.backup, settings.sharpness), 0, np.inf
    while True:
        # More leaves a round as the tree grows: each call of the network has a fixed cost.
        each, start = int(min(done // 6 + 1, 16 + done // 100, 256, fitting)), perf_counter()
        run = partial(_simulate, game.rules, settings, budgets, horizons, each)
        leaves = forest.simulate(len(states) * each, run)
        done, now = done + each, perf_counter()
        finished = not leaves and (forest.nodes["proven"][: len(states)] | (budgets == 0)).all()
        if finished or forest.used > MOST_NODES or now > deadline:
            return forest, now <= deadline
        fitting = 1 + each * (deadline - now) / max(now - start, 1e-9)  # Leaves that there is time for.


def _line(nodes: Records, root: int) -> list[int]:
    actions = np.empty(64, np.int64)
    line: list[int] = actions[: _follow_best(nodes, root, actions)].tolist()
    return line


@kernel
def _follow_best(nodes: Records, index: int, actions: Ints) -> int:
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
def _most_urgent(nodes: Records, index: int, exploration: float) -> int:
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
def _simulate(
    rules: Rules, settings: PuctSettings, budgets: Ints, horizons: Ints, each: int, batch: Simulations
) -> bool:
    """Up to `each` simulations in each tree. One that expands a node takes 1 off its tree's budget."""
    tally = batch.tally[0]
    while tally.simulations < len(batch.leaves) and has_room(batch):
        tree = tally.simulations // each
        tally.simulations += 1
        if budgets[tree] > 0 and not (batch.nodes[tree].proven or batch.nodes[tree].waiting):
            budgets[tree] -= _walk(rules, settings, batch, tree, horizons[tree])
    return bool(tally.simulations == len(batch.leaves))


@inlined
def _walk(rules: Rules, settings: PuctSettings, batch: Simulations, index: int, horizon: int) -> bool:
    """Go down from a root, and expand a leaf and all forced actions after it. False if no leaf is free."""
    nodes, state, expanded = batch.nodes, batch.leaf_states[batch.tally[0].leaves], 0
    copy_row(batch.roots[index], state)
    nodes[index].visits += 1
    while True:
        node = nodes[index]
        horizon -= not node.mid_turn
        if node.count == 0:
            expand(rules, batch, index, state)
            expanded += 1
            if _is_decided(nodes, index, horizon <= 0):
                backward(nodes, index, settings.backup)
                return True
            if node.count > 1 or expanded == LONGEST_LINE:
                await_network(batch, index)
                return True
        index = _most_urgent(nodes, index, settings.exploration)
        if index < 0:
            return False
        descend(rules, batch, index, state)


@inlined
def _is_decided(nodes: Records, index: int, last_turn: bool) -> bool:
    """Whether a node's new children prove it. On the last turn, those that would begin another are drawn."""
    node, all_proven, won = nodes[index], True, False
    for child in nodes[node.first : node.first + node.count]:
        if last_turn and not (child.proven or child.mid_turn):
            child.proven, child.value = True, 0.0
        all_proven &= child.proven
        won |= child.score > 0
    return all_proven or won
