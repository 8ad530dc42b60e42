"""The search for games with chance, scores or other than two players: expectimax, grown best first.

A player takes the turn that is best for himself, and chance is averaged over. The next node to be expanded is
the one that play is likeliest to reach, where a turn counts as less likely the further it lies behind the
best. All of a roll's results are expanded together, so that no turn is judged on its lucky rolls alone.

The caller runs the network: it asks `next_leaf` for a node, offers that node's turns, and calls `expand`.
"""

from typing import NamedTuple

from sparring.arrays import Ints, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.calls import Rules, is_chance, legal_actions, play
from sparring.rules.results import seen_by
from sparring.search.guided.turn_tree import (
    CHANCE,
    DEEPEST,
    FEWEST_SAMPLES,
    MOST_SAMPLES,
    MOST_TURNS,
    NONE,
    TurnTree,
    add_rolls,
    add_turns,
    find_holder,
)

HASTE = 1e-10  # The only discount of an exact value: enough to prefer the quicker of two wins.
SURE = 1 - 1e-6  # No estimate lies beyond this.
DECAY = 0.8  # Of urgency with each turn, so that even the likeliest line must wait for its neighbours.
OWN_ERRORS = 3  # Unsearched turns follow their searched siblings half way once there are this many.
WIDENING = 3


class Settings(NamedTuple):
    least_doubt: float
    """How far an estimate is taken to be out, over and above the errors that the search finds."""
    endless: float
    """The worth of play that never ends. A player who expects more is in a hurry."""


@kernel
def next_leaf(rules: Rules, tree: TurnTree, settings: Settings) -> int:
    """The node whose turns are needed next, or NONE if the search is over."""
    cursor, nodes = tree.cursor[0], tree.all.nodes
    while True:
        for node in range(cursor.waiting, cursor.waiting_end):
            cursor.waiting = node
            if nodes[node].holder == NONE and not find_holder(tree, node):
                return node if cursor.used + MOST_TURNS <= len(nodes) else NONE
        _back_up(tree, settings)
        if not (cursor.left and nodes[0].urgency and _descend(rules, tree)):
            return NONE


@kernel
def expand(rules: Rules, tree: TurnTree, settings: Settings, node: int, count: int) -> None:
    add_turns(rules, tree, node, count)
    _choose(tree, settings, node)


@inlined
def _descend(rules: Rules, tree: TurnTree) -> bool:
    """Find the nodes to expand next. False if there is not the budget or the memory for them all."""
    cursor, nodes, node = tree.cursor[0], tree.all.nodes, 0
    cursor.levels, cursor.leaf, cursor.waiting, cursor.waiting_end = 0, NONE, 0, 0
    while nodes[node].holder != NONE:
        node = nodes[node].holder
        tree.path[cursor.levels], cursor.levels = node, cursor.levels + 1
        if not nodes[node].urgency:  # It was finished by way of another parent.
            return True
        if nodes[node].next == NONE:
            return _roll(rules, tree, node, WIDENING * nodes[node].samples)
        node = nodes[node].next
    cursor.leaf = node
    if not is_chance(rules, tree.all.states[node]):
        cursor.waiting, cursor.waiting_end = node, node + 1
    elif not find_holder(tree, node):
        tree.path[cursor.levels], cursor.levels = node, cursor.levels + 1
        return _roll(rules, tree, node, FEWEST_SAMPLES)
    return True


@kernel
def _roll(rules: Rules, tree: TurnTree, node: int, most: int) -> bool:
    cursor, nodes = tree.cursor[0], tree.all.nodes
    if cursor.used + most > len(nodes):
        return False
    add_rolls(rules, tree, node, most)
    cursor.waiting, cursor.waiting_end, needed = nodes[node].first, cursor.used, 0
    for child in range(cursor.waiting, cursor.waiting_end):
        needed += nodes[child].holder == NONE and not find_holder(tree, child)
    return bool(needed <= cursor.left)


@inlined
def _back_up(tree: TurnTree, settings: Settings) -> None:
    cursor, nodes = tree.cursor[0], tree.all.nodes
    for level in range(cursor.levels - 1, -1, -1):
        node = tree.path[level]
        if nodes[node].mover == CHANCE:
            _average(tree, node)
            continue
        if nodes[node].next == cursor.leaf:
            leaf, column = cursor.leaf, min(nodes[node].mover, len(tree.shift) - 1)
            cursor.error_sum += abs(_worth(tree, leaf, column) - tree.all.estimates[leaf, column])
            cursor.errors += 1
        _choose(tree, settings, node)


@inlined
def _worth(tree: TurnTree, node: int, column: int) -> float:
    """As its parent sees it. An unsearched node's estimate is moved by `tree.shift`."""
    own = tree.all.nodes[node]
    if own.holder == NONE:
        return float(min(max(tree.all.estimates[node, column] + tree.shift[column], -SURE), SURE))
    return float(tree.values[own.holder, column] * (1 if _is_exact(tree, node) else own.discount))


@inlined
def _is_exact(tree: TurnTree, node: int) -> bool:
    holder = tree.all.nodes[node].holder
    return bool(holder != NONE and tree.all.nodes[holder].is_exact)


@inlined
def _urgency(tree: TurnTree, node: int) -> float:
    own = tree.all.nodes[node]
    return float(own.depth < DEEPEST if own.holder == NONE else tree.all.nodes[own.holder].urgency)


@inlined
def _find_shift(tree: TurnTree, first: int, end: int) -> None:
    """Siblings share some of their error, so what is learned of the searched also moves the unsearched."""
    for column in range(len(tree.shift)):
        total, count = 0.0, OWN_ERRORS
        for child in range(first, end):
            if tree.all.nodes[child].holder != NONE and not _is_exact(tree, child):
                total += _worth(tree, child, column) - tree.all.estimates[child, column]
                count += 1
        tree.shift[column] = total / count


@kernel
def _choose(tree: TurnTree, settings: Settings, node: int) -> None:
    """Work out a player's node afresh from its children."""
    nodes, own, cursor = tree.all.nodes, tree.all.nodes[node], tree.cursor[0]
    children = range(own.first, own.first + own.count)
    column = min(own.mover, len(tree.shift) - 1)  # With one column, the second player has minus the first's.
    _find_shift(tree, own.first, own.first + own.count)
    own.holder, own.best, own.next, own.is_exact = node, own.first, own.first, not own.is_pruned
    for child in children:
        nodes[child].worth = seen_by(own.mover, column, _worth(tree, child, column))
        nodes[child].merit = nodes[child].worth + (0 if _is_exact(tree, child) else nodes[child].bias)
        own.is_exact &= _is_exact(tree, child)
        if nodes[child].merit > nodes[own.best].merit:
            own.best = child
    for column in range(len(tree.shift)):
        value = _worth(tree, own.best, column)
        tree.values[node, column] = value - HASTE * (value - settings.endless)

    best, total, most = nodes[own.best], 0.0, 0.0
    doubt = settings.least_doubt + cursor.error_sum / max(cursor.errors, 1)
    for child in children:
        likelihood = (doubt / (doubt + best.merit - nodes[child].merit)) ** 2
        nodes[child].probability, total = likelihood, total + likelihood
        if likelihood * _urgency(tree, child) > most:
            most, own.next = likelihood * _urgency(tree, child), child
    # Nothing beats the top score, though the root looks on for a quicker way to it.
    own.is_exact |= (
        best.worth > SURE and _is_exact(tree, own.best) and (node > 0 or not nodes[best.holder].count)
    )
    own.urgency = 0 if own.is_exact else DECAY * most / total


@kernel
def _average(tree: TurnTree, node: int) -> None:
    """Work out a node of chance afresh from its children."""
    nodes, own = tree.all.nodes, tree.all.nodes[node]
    children = range(own.first, own.first + own.count)
    own.holder, own.next, own.is_exact = node, NONE, not own.samples
    own.urgency = FEWEST_SAMPLES / (WIDENING * own.samples) if 0 < own.samples < MOST_SAMPLES else 0
    for child in children:
        own.is_exact &= _is_exact(tree, child)
        if nodes[child].probability * _urgency(tree, child) > own.urgency:
            own.urgency, own.next = nodes[child].probability * _urgency(tree, child), child
    for column in range(len(tree.shift)):
        mean = 0.0
        for child in children:
            mean += nodes[child].probability * _worth(tree, child, column)
        tree.values[node, column] = _shrunk(tree, node, column, mean) if own.samples else mean


@inlined
def _shrunk(tree: TurnTree, node: int, column: int, mean: float) -> float:
    """A sample's mean, drawn back to the network's estimate as far as luck could explain their difference."""
    own, squares = tree.all.nodes[node], 0.0
    for child in range(own.first + 1, own.first + own.count):
        squares += (_worth(tree, child, column) - _worth(tree, child - 1, column)) ** 2
    variance = squares / (2 * (own.count - 1) * own.count)
    difference = mean - tree.all.estimates[node, column] / own.discount
    return float(mean - difference * min(1.0, variance / max(difference**2, 1e-300)))


@kernel
def follow(
    rules: Rules, tree: TurnTree, turn: int, states: States, legal: Ints, line: Ints
) -> tuple[int, int]:
    """Write the actions of one of the root's turns, and of the best play that follows it until chance acts.

    Gives how many actions the turn has, and the whole line. `states` and `legal` are working memory.
    """
    nodes, routes, length, own_length = tree.all.nodes, tree.all.routes, 0, 0
    copy_row(tree.all.states[0], states[0])
    while True:
        step = 0
        while length < len(line):
            is_listed = step < routes.shape[1] and routes[turn, step] != NONE
            if not is_listed and _equal(states[length % 2], tree.all.states[turn]):
                break
            legal_actions(rules, states[length % 2], tree.mask, legal)
            line[length] = legal[routes[turn, step] if is_listed else 0]  # Forced actions are not listed.
            play(rules, states[length % 2], line[length], states[1 - length % 2])
            step, length, own_length = (
                step + 1,
                length + 1,
                own_length + (is_listed and nodes[turn].depth == 1),
            )
        holder = nodes[turn].holder
        if length == len(line) or holder == NONE or not nodes[holder].count or nodes[holder].mover == CHANCE:
            return own_length, length
        turn = nodes[holder].best


@inlined
def _equal(state: Ints, other: Ints) -> bool:
    differing = 0
    for word in range(len(state)):
        differing |= state[word] ^ other[word]
    return not differing
