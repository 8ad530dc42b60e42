"""Gumbel search (Danihelka et al., 2022): sequential halving at the root, and an improved policy to learn."""

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, Records, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.calls import Rules
from sparring.rules.contract import Game
from sparring.search.guided.forest import (
    Evaluator,
    Forest,
    Simulations,
    await_network,
    backward,
    descend,
    expand,
    has_room,
)

VISIT_OFFSET = 50  # The paper's c_visit.


class PolicyOutput(NamedTuple):
    actions: Ints
    logits: Floats  # (states, actions): of the policy target; -inf where illegal
    values: Floats  # (states,): the mean over the search, for the mover
    priors: Floats  # the network's own policy: for each state in turn, an entry for each legal action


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
) -> PolicyOutput:
    """`noise` (states, actions) is the Gumbel draw. `scale` is the paper's c_scale."""
    forest, schedule = Forest(game, evaluate, states), halving_schedule(considered, simulations)
    merits = np.empty(game.actions, np.float32)
    for simulation in range(-1, simulations):  # The first round expands the roots.
        due = np.ascontiguousarray(schedule[:, simulation])
        forest.simulate(partial(_simulate, game.rules, noise, due, scale, merits))
    actions, logits = np.empty(len(states), np.int64), np.full(noise.shape, -np.inf, np.float32)
    _conclude(forest.nodes, noise, scale, merits, actions, logits)
    roots, children = np.split(forest.nodes, [len(states)])
    return PolicyOutput(actions, logits, roots["value"].copy(), children["prior"][: roots["count"].sum()])


@kernel
def _improved_logits(nodes: Records, index: int, scale: float, logits: Floats) -> tuple[int, int]:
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
def _root_action(nodes: Records, root: int, logits: Floats, noise: Floats, visits: int) -> int:
    """Among the children with exactly these visits."""
    best, chosen = -np.inf, -1
    for place in range(nodes[root].count):
        index = nodes[root].first + place
        merit = logits[place] + noise[nodes[index].action]
        if nodes[index].visits == visits and (merit > best or chosen < 0):
            best, chosen = merit, index
    return chosen


@inlined
def _interior_action(nodes: Records, index: int, logits: Floats, visits: int) -> int:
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
    rules: Rules, noise: Floats, due: Ints, scale: float, logits: Floats, batch: Simulations
) -> bool:
    """One simulation in each tree."""
    nodes, tally = batch.nodes, batch.tally[0]
    while tally.simulations < len(batch.roots) and has_room(batch):
        tree = index = tally.simulations
        tally.simulations += 1
        state = batch.leaf_states[tally.leaves]
        copy_row(batch.roots[tree], state)
        nodes[tree].visits += 1
        while nodes[index].count:
            visits, _ = _improved_logits(nodes, index, scale, logits)
            if index == tree:
                considered = min(nodes[tree].count, len(due) - 1)
                index = _root_action(nodes, tree, logits, noise[tree], due[considered])
            else:
                index = _interior_action(nodes, index, logits, visits)
            descend(rules, batch, index, state)
        if nodes[index].finished:
            backward(nodes, nodes[index].parent + 0)  # Widened, to share one compiled version.
        else:
            expand(rules, batch, index, state)
            await_network(batch, index)
    return bool(tally.simulations == len(batch.roots))


@kernel
def _conclude(
    nodes: Records, noise: Floats, scale: float, logits: Floats, actions: Ints, targets: Floats
) -> None:
    for tree in range(len(actions)):
        _, most = _improved_logits(nodes, tree, scale, logits)
        actions[tree] = nodes[_root_action(nodes, tree, logits, noise[tree], most)].action
        for place in range(nodes[tree].count):
            targets[tree, nodes[nodes[tree].first + place].action] = logits[place]
