"""The tree that `expectimax` grows, and how a node gets its children: a player's turns, or chance's rolls.

A state that is reached twice at one depth is searched once: its first node holds the children for both.
Values are rows of worth, as in `rules/worth.py`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Doubles, Ints, Mask, Records, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.errors import UserError
from sparring.rules.calls import Rules, chances, drawn_by_chance, is_chance, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.position import LONGEST_CHANCE_RUN
from sparring.rules.results import ONGOING
from sparring.rules.worth import worth_columns, worth_to, write_result
from sparring.search.hashing import state_hashes

NONE = CHANCE = -1
MOST_BYTES = 2**28
MOST_TURNS = 32  # A node below the root keeps only so many of its best.
FEWEST_SAMPLES, MOST_SAMPLES = 36, 2916
DEEPEST = 500
UNIFORMS = np.random.default_rng(0).random(65_521)  # A prime, so that no two steps of a sample share one.

Routes = NDArray[np.int16]
"""A row for each turn, padded with NONE: the place of each of its actions among the legal ones."""

NODE = np.dtype(
    [
        # Of the way here:
        ("holder", np.int32),  # The node that has this one's value and children. NONE while it is unsearched.
        ("depth", np.int32),
        ("probability", np.float64),  # Of a roll. For a turn, how likely it is beside the best one.
        ("discount", np.float32),
        ("bias", np.float32),  # What a policy adds to a turn's merit: 0 for its favourite, and else less.
        ("worth", np.float64),  # To the player who chooses it.
        ("merit", np.float64),
        # Of a holder:
        ("key", np.int64),
        ("urgency", np.float64),  # How likely play is to reach the likeliest unsearched node from here.
        ("place", np.int32),  # In the hash table.
        ("first", np.int32),
        ("count", np.int32),  # 0 in a finished game.
        ("best", np.int32),
        ("next", np.int32),  # The child that leads to that unsearched node. NONE to take more samples.
        ("samples", np.int16),  # 0 if the children are all of chance's rolls.
        ("mover", np.int8),
        ("is_pruned", np.bool_),
        ("is_exact", np.bool_),
    ],
    align=True,
)
CURSOR = np.dtype(
    [
        ("used", np.int64),  # Nodes.
        ("left", np.int64),  # Expansions.
        ("levels", np.int64),  # Of `path`, which leads to the nodes that are being expanded.
        ("leaf", np.int64),  # The unsearched turn at its end.
        ("waiting", np.int64),  # Those nodes are `waiting` to `waiting_end`.
        ("waiting_end", np.int64),
        ("error_sum", np.float64),  # Of how far searching moved the estimates.
        ("errors", np.int64),
    ]
)


class Turns(NamedTuple):
    """Where some turns lead, before any roll, and what the network thinks of that."""

    states: States
    estimates: Doubles
    routes: Routes
    nodes: Records


class TurnTree(NamedTuple):
    """Node 0 is the root, and a node's children are side by side."""

    all: Turns
    values: Doubles
    offered: Turns
    """The turns of the node that is being expanded. Whoever fills it sets each `discount` and `bias`."""
    table: NDArray[np.int32]
    path: Ints
    cursor: Records
    uniforms: Doubles
    spare: State
    mask: Mask
    weights: Doubles
    paid: Doubles
    shift: Doubles


def new_tree(game: Game, expansions: int, most_turns: int, longest_route: int) -> TurnTree:
    """Memory for one search at a time. It is only touched as it fills."""
    size, columns = len(game.start_state), worth_columns(kind_of(game))

    def turns(rows: int) -> Turns:
        states, routes = np.empty((rows, size), np.int64), np.empty((rows, longest_route), np.int16)
        return Turns(states, np.empty((rows, columns)), routes, np.zeros(rows, NODE))

    fitting = MOST_BYTES // (NODE.itemsize + 8 * size + 16 * columns + 2 * longest_route + 16)
    rows = max(min(fitting, 4 * MOST_SAMPLES + 2 * MOST_TURNS * expansions), 2 * most_turns + 2 * MOST_TURNS)
    return TurnTree(
        all=turns(rows),
        values=np.empty((rows, columns)),
        offered=turns(most_turns),
        table=np.zeros(2 << rows.bit_length(), np.int32),
        path=np.empty(DEEPEST + 2, np.int64),
        cursor=np.zeros(1, CURSOR),
        uniforms=UNIFORMS,
        spare=np.empty(size, np.int64),
        mask=np.empty(game.actions, np.bool_),
        weights=np.empty(game.actions),
        paid=np.empty(game.players),
        shift=np.empty(columns),
    )


def plant(tree: TurnTree, root: State, expansions: int) -> None:
    tree.all.states[0], tree.all.estimates[0], tree.all.nodes[0] = root, 0, 0
    tree.all.nodes[0]["holder"], tree.cursor[0] = NONE, (1, expansions, 0, NONE, 0, 1, 0, 0)


@inlined
def find_holder(tree: TurnTree, node: int) -> bool:
    """Let the node share the search of an equal one. If there is none, enter it for others to find."""
    nodes, own = tree.all.nodes, tree.all.nodes[node]
    own.key = state_hashes(tree.all.states[node], own.depth)[0]
    own.place = own.key & len(tree.table) - 1
    while node:
        other = tree.table[own.place]
        # The table is never cleared: an entry counts only if its node points back to it.
        if other in (0, node) or other >= tree.cursor[0].used or nodes[other].place != own.place:
            tree.table[own.place] = node
            break
        if nodes[other].key == own.key:
            own.holder, own.place = other, NONE
            return True
        own.place = own.place + 1 & len(tree.table) - 1
    return False


@kernel
def add_turns(rules: Rules, tree: TurnTree, node: int, count: int) -> None:
    """Make the first `count` of the offered turns the node's children."""
    own, offered, cursor = tree.all.nodes[node], tree.offered, tree.cursor[0]
    own.mover, own.is_pruned = mover(rules, tree.all.states[node]), node > 0 and count > MOST_TURNS
    own.first, own.count, own.samples = cursor.used, MOST_TURNS if own.is_pruned else count, 0
    for turn in range(count if own.is_pruned else 0):
        is_over = _is_over(rules, tree, offered.states[turn], offered.estimates[turn])
        bias = 0.0 if is_over else offered.nodes[turn].bias
        offered.nodes[turn].merit = worth_to(own.mover, offered.estimates[turn]) + bias
    for index in range(own.count):
        child, turn = own.first + index, _take_best(offered.nodes[:count]) if own.is_pruned else index
        copy_row(offered.states[turn], tree.all.states[child])
        copy_row(offered.estimates[turn], tree.all.estimates[child])
        copy_row(offered.routes[turn], tree.all.routes[child])
        tree.all.nodes[child].discount = offered.nodes[turn].discount
        tree.all.nodes[child].bias = offered.nodes[turn].bias
        _begin(rules, tree, child, own.depth + 1)
    cursor.used, cursor.left = cursor.used + own.count, cursor.left - 1


@kernel
def add_rolls(rules: Rules, tree: TurnTree, node: int, most: int) -> None:
    """Its children are where chance's actions lead: all such states, or a sample if there are over `most`."""
    own, cursor = tree.all.nodes[node], tree.cursor[0]
    own.mover, own.first, own.is_pruned, own.samples = CHANCE, cursor.used, False, 0
    own.count = _list_rolls(rules, tree, node, most)
    if not own.count:
        own.count = own.samples = most
        for sample in range(most):
            _draw_roll(rules, tree, node, sample)
    for child in range(own.first, own.first + own.count):
        copy_row(tree.all.estimates[node], tree.all.estimates[child])
        tree.all.nodes[child].discount = 1
        _begin(rules, tree, child, own.depth + 1)
    cursor.used += own.count


@inlined
def _is_over(rules: Rules, tree: TurnTree, state: State, worth: Doubles) -> bool:
    """If it is, its result is written to `worth`."""
    ending = outcome(rules, state)
    if ending != ONGOING:
        write_result(rules, state, ending, tree.paid, worth)
    return ending != ONGOING


@inlined
def _begin(rules: Rules, tree: TurnTree, node: int, depth: int) -> None:
    own = tree.all.nodes[node]
    own.is_exact = _is_over(rules, tree, tree.all.states[node], tree.values[node])
    own.holder = node if own.is_exact else NONE
    own.depth, own.place, own.count, own.urgency = depth, NONE, 0, 0


@inlined
def _take_best(nodes: Records) -> int:
    best = 0
    for index in range(len(nodes)):
        if nodes[index].merit > nodes[best].merit:
            best = index
    nodes[best].merit = -np.inf
    return best


@inlined
def _rolls_on(rules: Rules, state: State) -> bool:
    return outcome(rules, state) == ONGOING and is_chance(rules, state)


@inlined
def _list_rolls(rules: Rules, tree: TurnTree, node: int, most: int) -> int:
    """Replace each state in which chance acts by its successors. Gives their count, or 0 if too high."""
    states, nodes, weights, first = tree.all.states, tree.all.nodes, tree.weights, tree.cursor[0].used
    copy_row(states[node], states[first])
    nodes[first].probability, row, end = 1.0, first, first + 1
    for _ in range(8 * most):
        if not _rolls_on(rules, states[row]):
            row += 1
            if row == end:
                return int(end - first)
            continue
        copy_row(states[row], tree.spare)
        for action in range(len(weights)):
            weights[action] = 0
        share, target = nodes[row].probability / chances(rules, tree.spare, weights), row
        for action in range(len(weights)):
            if weights[action]:
                if target == first + most:
                    return 0
                play(rules, tree.spare, action, states[target])
                nodes[target].probability = share * weights[action]
                end = max(end, target + 1)
                target = end
    return 0


@inlined
def _draw_roll(rules: Rules, tree: TurnTree, node: int, sample: int) -> None:
    """Samples spread evenly over the first action. All nodes use the same numbers, to compare fairly."""
    own = tree.all.nodes[node]
    state, tree.all.nodes[own.first + sample].probability = tree.all.states[own.first + sample], 1 / own.count
    copy_row(tree.all.states[node], state)
    for step in range(LONGEST_CHANCE_RUN):
        if not _rolls_on(rules, state):
            return
        uniform = tree.uniforms[(sample + step * MOST_SAMPLES) % len(tree.uniforms)]
        copy_row(state, tree.spare)
        action = drawn_by_chance(rules, state, uniform if step else (sample + uniform) / own.count)
        play(rules, tree.spare, action, state)
    raise UserError("Chance never stops moving: chances always gives weights.")
