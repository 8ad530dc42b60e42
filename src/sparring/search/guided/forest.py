"""Search trees for a batch of states, as one array of nodes, which `gumbel` walks.

A node's children are side by side. States are not stored: a walk from the root replays the actions.
Equal positions are not merged, so there is no cycle even in a game that repeats.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, Mask, Records, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import View, status, view
from sparring.rules.calls import Rules, legal, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, score_of, seen_by

NODE = np.dtype(
    [
        ("parent", np.int32),  # -1 at a root. Tree t's root is node t.
        ("first", np.int32),  # The children are first to first + count - 1.
        ("count", np.int32),  # 0 until expanded.
        ("action", np.int32),  # From the parent.
        ("visits", np.int32),
        ("prior", np.float32),
        ("value", np.float32),  # For the chooser; NaN while nothing is known.
        ("estimate", np.float32),  # The network's value, for the mover.
        ("chooser", np.int8),  # Who moved to get here; at a root, the mover.
        ("mover", np.int8),
        ("finished", np.bool_),
    ],
    align=True,
)
TALLY = np.dtype([("nodes", np.int64), ("simulations", np.int64), ("leaves", np.int64)])


class Evaluation(NamedTuple):
    """A network's view of some states. Values run from -1 to 1, for each state's mover."""

    logits: Floats  # (states, actions); -inf where illegal
    values: Floats  # (states,); 0 from a network that has none
    action_values: Floats | None = None  # (states, actions); -inf where illegal


Evaluator = Callable[[States, View], Evaluation]


class Simulations(NamedTuple):
    """What a round of simulations works on. Each walks down from a root, and may leave a leaf to evaluate."""

    nodes: Records
    tally: Records  # (1,)
    roots: States
    leaves: Ints
    leaf_states: States
    spare: State
    mask: Mask


class Forest:
    def __init__(self, game: Game, evaluate: Evaluator, roots: States) -> None:
        self.game, self.roots, self._evaluate = game, np.ascontiguousarray(roots), evaluate
        self.nodes, self.used = np.zeros(len(roots), NODE), len(roots)
        self._tally, self._mask = np.array([(self.used, 0, 0)], TALLY), np.empty(game.actions, np.bool_)
        self.nodes["parent"], self.nodes["value"] = -1, np.nan
        self.nodes["chooser"] = self.nodes["mover"] = status(game, roots).movers

    def simulate(self, run: Callable[[Simulations], bool]) -> None:
        """One simulation in each tree. Their leaves are then evaluated and backed up.

        `run` gives False when it stops for lack of room, and is then called again with more. So memory
        follows the legal actions that are met, not all that the game has.
        """
        tally, leaves = self._tally, np.empty(len(self.roots), np.int64)
        states = np.empty((len(leaves) + 1, self.roots.shape[1]), np.int64)
        while not run(
            Simulations(self.nodes, tally, self.roots, leaves, states[:-1], states[-1], self._mask)
        ):
            used = tally["nodes"][0]
            old, self.nodes = self.nodes, np.empty(3 * used + 16 * self.game.actions, NODE)
            self.nodes[:used].view(np.uint8)[:] = old[:used].view(np.uint8)  # Far quicker than by field.
        self.used, _, waiting = tally.item()
        tally[0] = self.used, 0, 0
        if waiting:
            logits, values, _ = self._evaluate(states[:waiting], view(self.game, states[:waiting]))
            _fill(self.nodes, leaves[:waiting], logits, values)


@inlined
def has_room(batch: Simulations) -> bool:
    """For one more simulation: the children of its leaf."""
    return bool(batch.tally[0].nodes + len(batch.mask) <= len(batch.nodes))


@inlined
def descend(rules: Rules, batch: Simulations, index: int, state: State) -> None:
    """Visit a node, and turn `state` from its parent's into its own."""
    batch.nodes[index].visits += 1
    play(rules, state, batch.nodes[index].action, batch.spare)
    copy_row(batch.spare, state)


@inlined
def await_network(batch: Simulations, index: int) -> None:
    """List a new leaf. Its state must be in the next free row of `leaf_states`."""
    tally = batch.tally[0]
    batch.leaves[tally.leaves] = index
    tally.leaves += 1


@kernel
def expand(rules: Rules, batch: Simulations, index: int, state: State) -> None:
    """Add a node's children, and value those that end the game."""
    node, tally, after = batch.nodes[index], batch.tally[0], batch.spare
    node.first, node.count, node.estimate = tally.nodes, legal(rules, state, batch.mask), 0.0
    for action in range(len(batch.mask)):
        if batch.mask[action]:
            play(rules, state, action, after)
            ending, child = outcome(rules, after), batch.nodes[tally.nodes]
            tally.nodes += 1
            child.parent, child.action, child.count, child.visits, child.prior = index, action, 0, 0, 1.0
            child.chooser, child.mover, child.finished = node.mover, mover(rules, after), ending != ONGOING
            child.value = score_of(node.mover, ending) if child.finished else np.nan


@kernel
def backward(nodes: Records, index: int) -> None:
    """Work out again the mean value of an expanded node, and of each node above it."""
    while index >= 0:
        node = nodes[index]
        total, weight = np.float64(node.estimate), 1
        for child in nodes[node.first : node.first + node.count]:
            if child.visits:
                total, weight = total + child.visits * child.value, weight + child.visits
        node.value, index = seen_by(node.chooser, node.mover, total / weight), node.parent


@kernel
def _fill(nodes: Records, leaves: Ints, logits: Floats, values: Floats) -> None:
    for row in range(len(leaves)):
        node = nodes[leaves[row]]
        children = nodes[node.first : node.first + node.count]
        node.estimate, top, mass = values[row], -np.inf, 0.0
        for child in children:
            top = max(top, logits[row, child.action])
        for child in children:
            child.prior = max(np.exp(np.float64(logits[row, child.action]) - top), 1e-30)
            mass += child.prior
        for child in children:
            child.prior /= mass
        backward(nodes, leaves[row])
