"""Search trees for a batch of states, as one array of nodes. `tree_search` and `gumbel` walk them.

A node's children are side by side. States are not stored: a walk from the root replays the actions.
Equal positions are not merged, so there is no cycle even in a game that repeats.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Floats, Ints, Mask, State, States
from sparring.compiled.jit import inlined, kernel
from sparring.rules.batch import View, status
from sparring.rules.calls import Rules, legal, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, score_of, seen_by

WIN = 100_000
NODE = np.dtype(
    [
        ("parent", np.int32),  # -1 at a root. Tree t's root is node t.
        ("first", np.int32),  # The children are first to first + count - 1.
        ("count", np.int32),  # 0 until expanded.
        ("action", np.int32),  # From the parent.
        ("visits", np.int32),
        ("score", np.int32),  # If proven, for the chooser: 0, or +-(WIN - actions to the end).
        ("prior", np.float32),
        ("value", np.float32),  # For the chooser; NaN while nothing is known.
        ("estimate", np.float32),  # The network's value, for the mover.
        ("chooser", np.int8),  # Who moved to get here; at a root, the mover.
        ("mover", np.int8),
        ("proven", np.bool_),
        ("waiting", np.bool_),  # Expanded, and waiting for the network.
    ],
    align=True,
)
Nodes = NDArray[Any]


class Evaluation(NamedTuple):
    """A network's view of some states. Values run from -1 to 1, for each state's mover."""

    logits: Floats  # (states, actions); -inf where illegal
    values: Floats  # (states,); 0 from a network that has none
    action_values: Floats | None = None  # (states, actions); -inf where illegal


Evaluator = Callable[[States, View], Evaluation]


class Backup(NamedTuple):
    """How a node's value follows from its children's."""

    discount: float = 1.0
    greed: float = 0.0
    """The best child's share. The rest is the mean over all visits."""
    proofs: bool = False
    """Whether exact results pass up the tree."""


class Walk(NamedTuple):
    """What a round of walks from the roots works on. `leaves` and `leaf_states` take its results."""

    nodes: Nodes
    used: Ints  # (1,): nodes in use
    roots: States
    leaves: Ints
    leaf_states: States
    spare: State
    mask: Mask


class Forest:
    def __init__(self, game: Game, roots: States, backup: Backup) -> None:
        self.game, self.roots, self.backup = game, np.ascontiguousarray(roots), backup
        self.nodes, self.used = np.zeros(len(roots), NODE), np.array([len(roots)])
        self.nodes["parent"], self.nodes["value"] = -1, np.nan
        self.nodes["chooser"] = self.nodes["mover"] = status(game, roots).movers

    def walk(self, count: int, nodes_each: int) -> Walk:
        """Room for `count` walks that each add up to `nodes_each` nodes."""
        used = self.used[0]
        if (needed := used + count * nodes_each) > len(self.nodes):
            old, self.nodes = self.nodes, np.empty(2 * needed, NODE)
            self.nodes[:used].view(np.uint8)[:] = old[:used].view(np.uint8)  # Far quicker than by field.
        states, mask = (
            np.empty((count + 1, self.roots.shape[1]), np.int64),
            np.empty(self.game.actions, np.bool_),
        )
        return Walk(
            self.nodes, self.used, self.roots, np.empty(count, np.int64), states[:-1], states[-1], mask
        )

    def fill(self, leaves: Ints, evaluation: Evaluation, sharpness: float = 1.0) -> None:
        """Give waiting leaves their evaluation, with priors softmax(sharpness x logits), and back it up."""
        logits, values, action_values = evaluation
        known = logits[:0] if action_values is None else action_values
        _fill(self.nodes, leaves, logits, values, known, sharpness, self.backup)

    def at_roots(self, field: str, blank: float) -> Floats:
        """A field of the roots' children (trees, actions); `blank` where illegal."""
        counts = self.nodes["count"][: len(self.roots)]
        trees = np.arange(len(counts)).repeat(counts)
        children = (
            np.arange(len(trees)) + (self.nodes["first"][: len(counts)] - counts.cumsum() + counts)[trees]
        )
        table = np.full((len(counts), self.game.actions), blank, np.float32)
        table[trees, self.nodes["action"][children]] = self.nodes[field][children]
        return table


@kernel
def add_children(rules: Rules, walk: Walk, index: int, state: State) -> None:
    """Expand a node, and prove the children that end the game."""
    node = walk.nodes[index]
    node.first, node.count, node.estimate = walk.used[0], legal(rules, state, walk.mask), 0.0
    for action in range(len(walk.mask)):
        if walk.mask[action]:
            play(rules, state, action, walk.spare)
            ending, child = outcome(rules, walk.spare), walk.nodes[walk.used[0]]
            walk.used[0] += 1
            child.parent, child.action, child.count, child.visits, child.prior = index, action, 0, 0, 1.0
            child.chooser, child.mover = node.mover, mover(rules, walk.spare)
            child.proven, child.waiting, child.value, child.score = ending != ONGOING, False, np.nan, 0
            if child.proven:
                child.value = score_of(node.mover, ending)
                child.score = int(child.value) * WIN


@inlined
def _prove(nodes: Nodes, index: int) -> None:
    """A node is proven by one winning child, or by all its children being proven."""
    node, best, all_proven = nodes[index], -WIN, True
    for child in range(node.first, node.first + node.count):
        if nodes[child].proven:
            best = max(best, nodes[child].score)
        else:
            all_proven = False
    if all_proven or best > 0:
        node.proven, node.score = True, int(seen_by(node.chooser, node.mover, best - np.sign(best)))
        node.value = np.sign(node.score)


@kernel
def back_up(nodes: Nodes, index: int, backup: Backup) -> None:
    """Work out again the value of an expanded node, and of each node above it."""
    while index >= 0:
        node = nodes[index]
        if backup.proofs:
            _prove(nodes, index)
        if not node.proven:
            weight = 1.0 if node.count > 1 or not backup.proofs else 1e-9  # A forced node has no estimate.
            total, best, sure = weight * node.estimate, -2.0, -1.0
            for child_index in range(node.first, node.first + node.count):
                child = nodes[child_index]
                if backup.proofs and child.proven:
                    sure = max(sure, child.value)
                elif not np.isnan(child.value):
                    total, weight = total + child.visits * child.value, weight + child.visits
                    best = max(best, child.value)
            mean = total / weight
            value = max(sure, mean if best < -1 else mean + backup.greed * (best - mean))
            node.value = seen_by(node.chooser, node.mover, backup.discount * value)
        index = node.parent


@kernel
def _fill(
    nodes: Nodes,
    leaves: Ints,
    logits: Floats,
    values: Floats,
    action_values: Floats,
    sharpness: float,
    backup: Backup,
) -> None:
    for row in range(len(leaves)):
        node = nodes[leaves[row]]
        node.estimate, node.waiting = values[row], False
        top, mass = -np.inf, 0.0
        for index in range(node.first, node.first + node.count):
            top = max(top, logits[row, nodes[index].action])
        for index in range(node.first, node.first + node.count):
            child = nodes[index]
            child.prior = max(np.exp(sharpness * (logits[row, child.action] - top)), 1e-30)
            mass += child.prior
            if len(action_values) and not child.proven:
                child.value = action_values[row, child.action]
        for index in range(node.first, node.first + node.count):
            nodes[index].prior /= mass
        back_up(nodes, leaves[row], backup)
