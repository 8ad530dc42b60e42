"""Gumbel search (Danihelka et al., 2022): sequential halving at the root, and an improved policy to learn."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import view
from sparring.rules.calls import Rules, play
from sparring.rules.contract import Game
from sparring.search.guided.forest import Backup, Evaluator, Forest, Nodes, Walk, add_children, back_up

VISIT_OFFSET = 50  # The paper's c_visit.


class Improved(NamedTuple):
    actions: Ints
    logits: Floats  # (states, actions): of the policy target; -inf where illegal
    values: Floats  # (states,): the mean over the search, for the mover


@cache
def halving_schedule(most_considered: int, simulations: int) -> Ints:
    """[m, s]: with m actions considered, simulation s goes to one that has been visited this often."""
    table = np.zeros((most_considered + 1, simulations), np.int64)
    table[:2] = np.arange(simulations)
    for considered in range(2, most_considered + 1):
        phases, left, visits, row = math.ceil(math.log2(considered)), considered, 0, list[int]()
        while len(row) < simulations:
            for _ in range(max(1, simulations // (phases * left))):
                row += [visits] * left
                visits += 1
            left = max(2, left // 2)
        table[considered] = row[:simulations]
    return table


def gumbel_search(
    game: Game,
    evaluate: Evaluator,
    states: States,
    noise: Floats,
    simulations: int,
    considered: int,
    scale: float,
) -> Improved:
    """`noise` (states, actions) is the Gumbel draw. `scale` is the paper's c_scale."""
    forest, schedule = Forest(game, states, Backup()), halving_schedule(considered, simulations)
    merits = np.empty(game.actions, np.float32)
    for simulation in range(-1, simulations):  # The first round expands the roots.
        walk = forest.walk(len(states), game.actions)
        due = np.ascontiguousarray(schedule[:, simulation])
        if count := _simulate(game.rules, walk, noise, due, scale, merits, forest.backup):
            leaf_states = walk.leaf_states[:count]
            forest.fill(walk.leaves[:count], evaluate(leaf_states, view(game, leaf_states)))
    actions, logits = np.empty(len(states), np.int64), np.full(noise.shape, -np.inf, np.float32)
    _conclude(forest.nodes, noise, scale, merits, actions, logits)
    return Improved(actions, logits, forest.nodes["value"][: len(states)].copy())


@kernel
def _improve(nodes: Nodes, index: int, scale: float, logits: Floats) -> tuple[int, int]:
    """For each child, log prior + sigma(completed q). Gives the children's total and largest visits."""
    node, visits, most, mass, weighted = nodes[index], 0, 0, 0.0, 0.0
    for child in nodes[node.first : node.first + node.count]:
        if child.visits:
            visits, most = visits + child.visits, max(most, child.visits)
            mass, weighted = mass + child.prior, weighted + child.prior * child.value
    mixed = (node.estimate + visits * weighted / max(mass, 1e-300)) / (visits + 1)
    low, high = np.inf, -np.inf
    for place in range(node.count):
        child = nodes[node.first + place]
        logits[place] = child.value if child.visits else mixed
        low, high = min(low, logits[place]), max(high, logits[place])
    stretch = (VISIT_OFFSET + most) * scale / max(high - low, 1e-8)
    for place in range(node.count):
        logits[place] = np.log(nodes[node.first + place].prior) + (logits[place] - low) * stretch
    return visits, most


@inlined
def _best_at_root(nodes: Nodes, root: int, logits: Floats, noise: Floats, visits: int) -> int:
    """Among the children with exactly these visits."""
    best, chosen = -np.inf, -1
    for place in range(nodes[root].count):
        index = nodes[root].first + place
        merit = logits[place] + noise[nodes[index].action]
        if nodes[index].visits == visits and (merit > best or chosen < 0):
            best, chosen = merit, index
    return chosen


@inlined
def _most_owed(nodes: Nodes, index: int, logits: Floats, visits: int) -> int:
    """The child whose share of the visits is furthest below its share of the improved policy."""
    node, top, mass = nodes[index], -np.inf, 0.0
    for place in range(node.count):
        top = max(top, logits[place])
    for place in range(node.count):
        logits[place] = np.exp(logits[place] - top)
        mass += logits[place]
    best, chosen = -np.inf, node.first
    for place in range(node.count):
        owed = logits[place] / mass - nodes[node.first + place].visits / (1 + visits)
        if owed > best:
            best, chosen = owed, node.first + place
    return int(chosen)


@kernel
def _simulate(
    rules: Rules, walk: Walk, noise: Floats, due: Ints, scale: float, logits: Floats, backup: Backup
) -> int:
    nodes, count = walk.nodes, 0
    for tree in range(len(walk.roots)):
        index, state = tree, walk.leaf_states[count]
        copy_row(walk.roots[tree], state)
        nodes[index].visits += 1
        while nodes[index].count:
            visits, _ = _improve(nodes, index, scale, logits)
            if index == tree:
                index = _best_at_root(
                    nodes, tree, logits, noise[tree], due[min(nodes[tree].count, len(due) - 1)]
                )
            else:
                index = _most_owed(nodes, index, logits, visits)
            nodes[index].visits += 1
            play(rules, state, nodes[index].action, walk.spare)
            copy_row(walk.spare, state)
        if nodes[index].proven:
            back_up(nodes, nodes[index].parent + 0, backup)  # Widened, to share one compiled version.
        else:
            add_children(rules, walk, index, state)
            walk.leaves[count] = index
            count += 1
    return count


@kernel
def _conclude(
    nodes: Nodes, noise: Floats, scale: float, logits: Floats, actions: Ints, targets: Floats
) -> None:
    for tree in range(len(actions)):
        _, most = _improve(nodes, tree, scale, logits)
        actions[tree] = nodes[_best_at_root(nodes, tree, logits, noise[tree], most)].action
        for place in range(nodes[tree].count):
            targets[tree, nodes[nodes[tree].first + place].action] = logits[place]
