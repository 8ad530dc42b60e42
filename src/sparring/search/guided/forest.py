"""Search trees for a batch of states, as one array of nodes. `puct` and `gumbel` walk them.

A node's children are side by side. States are not stored: a walk from the root replays the actions.
Equal positions are not merged, so there is no cycle even in a game that repeats.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, Mask, Records, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import View, status, view
from sparring.rules.calls import Rules, legal, mid_turn, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, seen_by
from sparring.search.scores import LONGEST_LINE, WIN, earlier_score, final_score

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
        ("score", np.int16),  # If proven, the exact score for the chooser.
        ("chooser", np.int8),  # Who moved to get here; at a root, the mover.
        ("mover", np.int8),
        ("mid_turn", np.bool_),
        ("proven", np.bool_),
        ("waiting", np.bool_),  # Expanded, and waiting for the network.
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


class Backup(NamedTuple):
    """How a node's value follows from its children's."""

    discount: float = 1.0
    greed: float = 0.0
    """The best child's share. The rest is the mean over all visits."""
    proofs: bool = False
    """Whether exact results pass up the tree."""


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
    def __init__(
        self, game: Game, evaluate: Evaluator, roots: States, backup: Backup, sharpness: float = 1.0
    ) -> None:
        """Priors are softmax(sharpness x logits)."""
        self.game, self.roots = game, np.ascontiguousarray(roots)
        self._evaluate, self._backup, self._sharpness = evaluate, backup, sharpness
        self.nodes, self.used = np.zeros(len(roots), NODE), len(roots)
        self._tally, self._mask = np.array([(self.used, 0, 0)], TALLY), np.empty(game.actions, np.bool_)
        self.nodes["parent"], self.nodes["value"] = -1, np.nan
        movers, _, self.nodes["mid_turn"] = status(game, roots)
        self.nodes["chooser"] = self.nodes["mover"] = movers

    def simulate(self, count: int, run: Callable[[Simulations], bool]) -> int:
        """A round of `count` simulations, whose leaves are then evaluated and backed up. Gives their number.

        `run` gives False when it stops for lack of room, and is then called again with more. So memory
        follows the legal actions that are met, not all that the game has.
        """
        tally, leaves = self._tally, np.empty(count, np.int64)
        states = np.empty((count + 1, self.roots.shape[1]), np.int64)
        while not run(
            Simulations(self.nodes, tally, self.roots, leaves, states[:-1], states[-1], self._mask)
        ):
            used = tally["nodes"][0]
            old, self.nodes = self.nodes, np.empty(3 * used + 2 * (self.game.actions + LONGEST_LINE), NODE)
            self.nodes[:used].view(np.uint8)[:] = old[:used].view(np.uint8)  # Far quicker than by field.
        self.used, _, waiting = tally.item()
        tally[0] = self.used, 0, 0
        if waiting:
            logits, values, action_values = self._evaluate(
                states[:waiting], view(self.game, states[:waiting])
            )
            known = logits[:0] if action_values is None else action_values
            _fill(self.nodes, leaves[:waiting], logits, values, known, self._sharpness, self._backup)
        return int(waiting)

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


@inlined
def has_room(batch: Simulations) -> bool:
    """For one more simulation: a line of forced actions, and the children of the node after it."""
    return bool(batch.tally[0].nodes + LONGEST_LINE + len(batch.mask) <= len(batch.nodes))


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
    batch.nodes[index].waiting, batch.leaves[tally.leaves] = True, index
    tally.leaves += 1


@kernel
def expand(rules: Rules, batch: Simulations, index: int, state: State) -> None:
    """Add a node's children, and prove those that end the game."""
    node, tally, after = batch.nodes[index], batch.tally[0], batch.spare
    node.first, node.count, node.estimate = tally.nodes, legal(rules, state, batch.mask), 0.0
    for action in range(len(batch.mask)):
        if batch.mask[action]:
            play(rules, state, action, after)
            ending, child = outcome(rules, after), batch.nodes[tally.nodes]
            tally.nodes += 1
            child.parent, child.action, child.count, child.visits, child.prior = index, action, 0, 0, 1.0
            child.chooser, child.mover, child.waiting = node.mover, mover(rules, after), False
            child.proven, child.score = ending != ONGOING, final_score(node.mover, ending)
            child.mid_turn = not child.proven and mid_turn(rules, after)
            child.value = np.sign(child.score) if child.proven else np.nan


@inlined
def _prove(nodes: Records, index: int) -> None:
    """A node is proven by one winning child, or by all its children being proven."""
    node, best, all_proven = nodes[index], -WIN, True
    for child in range(node.first, node.first + node.count):
        if nodes[child].proven:
            best = max(best, nodes[child].score)
        else:
            all_proven = False
    if all_proven or best > 0:
        node.proven, node.score = True, earlier_score(node.chooser, node.mid_turn, node.mover, best)
        node.value = np.sign(node.score)


@kernel
def backward(nodes: Records, index: int, backup: Backup) -> None:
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
    nodes: Records,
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
        backward(nodes, leaves[row], backup)
