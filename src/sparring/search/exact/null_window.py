"""The solver's kernel: can one player, the attacker, force a win within so many turns?

It is alpha-beta with a null window on one number, the distance to the attacker's win, which the attacker
lowers and the other player raises. So double moves and passes need no care. A fastest win repeats no
position, so a distance does not depend on the way to a state and is safe to keep in the table.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, Mask, State, States
from sparring.compiled.jit import inlined, kernel
from sparring.rules.calls import Rules, heuristic, legal_actions, mid_turn, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, seen_by
from sparring.search.baselines.alphabeta import Doubles, insert_by_key

HORIZON = 500
LEVELS = 8 * HORIZON  # A turn may take several actions.
NEVER = 1023  # The distance where the attacker cannot force a win at all.
OPEN = -1

LIMIT, BEGUN, MOVER, COUNT, NEXT, BEST, BEST_ACTION, CHECK, BUCKET, OPENED_AT = range(10)
LEVEL, NODES, DEEPEST, FINISHER = range(4)  # FINISHER + side: that side's last action that ended a game.

# An entry is two words: the data, and the data xor a hash of the state. An entry that two threads wrote at
# once then matches no state, so they share a table with no lock. The data is, from the lowest bit:
# a lower bound (10 bits), an upper bound (10), the best action (20), and the nodes that it cost.
UPPER_SHIFT, ACTION_SHIFT, COST_SHIFT = 10, 20, 40
BLANK = NEVER << UPPER_SHIFT | 0xFFFFF << ACTION_SHIFT


class Stack(NamedTuple):
    """A search in progress, with a row for each level, so that the kernel can stop and go on."""

    path: States
    order: Ints
    frames: Ints
    children: States
    mask: Mask
    keys: Doubles
    cutoffs: Doubles
    cursor: Ints


def new_table(buckets: int) -> Ints:
    """A transposition table. Each bucket holds a costly entry and a recent one; `buckets` is a power of 2."""
    return np.zeros((buckets, 4), np.int64)


def new_stack(game: Game, root: State) -> Stack:
    path = np.empty((LEVELS, len(root)), np.int64)
    path[0] = root
    return Stack(
        path,
        np.empty((LEVELS, game.actions), np.int64),
        np.empty((LEVELS, 10), np.int64),
        np.empty((game.actions, len(root)), np.int64),
        np.empty(game.actions, np.bool_),
        np.empty(game.actions),
        np.zeros((2, game.actions)),
        np.zeros(5, np.int64),
    )


@inlined
def _locate(table: Ints, state: State, attacker: int) -> tuple[int, int]:
    """A bucket and a 64-bit check, from two separate hashes."""
    one = other = attacker + 1
    for word in state:
        one = (one ^ word) * 0x2545F4914F6CDD1D
        other = (other + word) * 0x5851F42D4C957F2D
        one, other = one ^ (one >> 32 & 0xFFFFFFFF), other ^ (other >> 29 & 0x7FFFFFFFF)
    return (other * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1), one


@inlined
def _recall(table: Ints, bucket: int, check: int) -> int:
    for slot in (0, 2):
        data = table[bucket, slot]
        if data != 0 and table[bucket, slot + 1] ^ data == check:
            return int(data)
    return BLANK


@kernel
def _remember(table: Ints, bucket: int, check: int, lower: int, upper: int, action: int, cost: int) -> None:
    old, entries = _recall(table, bucket, check), table[bucket]
    cost = min(cost + (old >> COST_SHIFT), 1 << 22)
    lower, upper = max(lower, old & NEVER), min(upper, old >> UPPER_SHIFT & NEVER)
    data = lower | upper << UPPER_SHIFT | action << ACTION_SHIFT | cost << COST_SHIFT
    if entries[0] ^ entries[1] == check:
        entries[0], entries[1] = data, data ^ check
    elif cost >= entries[0] >> COST_SHIFT:
        entries[0], entries[1], entries[2], entries[3] = data, data ^ check, entries[0], entries[1]
    else:  # The costly entry ages, so that old searches do not fill the table for good.
        entries[0], entries[1] = entries[0] - (1 << COST_SHIFT), entries[1] ^ entries[0]
        entries[1] ^= entries[0]
        entries[2], entries[3] = data, data ^ check


@kernel
def remember_distances(table: Ints, states: States, attacker: int, distances: Ints) -> None:
    """Enter distances that were found some other way."""
    for row in range(len(states)):
        bucket, check = _locate(table, states[row], attacker)
        _remember(table, bucket, check, distances[row], distances[row], 0, 1 << 16)


@inlined
def _open(rules: Rules, table: Ints, attacker: int, level: int, stack: Stack) -> int:
    """A bound that settles the node at `level` at once; else OPEN, with its frame made ready."""
    state, order, frame, cursor = stack.path[level], stack.order[level], stack.frames[level], stack.cursor
    side, children = mover(rules, state), stack.children
    attacking, limit = side == attacker, frame[LIMIT]
    begun = 0 if mid_turn(rules, state) else 1  # The turns that an action from here adds.
    if limit < begun:
        return 1
    count = legal_actions(rules, state, stack.mask, order)
    finisher = cursor[FINISHER + side]
    if stack.mask[finisher]:  # What ended the game next door often does here.
        play(rules, state, finisher, children[0])
        if outcome(rules, children[0]) == side:
            return begun if attacking else NEVER

    going_on, at_horizon = 0, limit == begun
    for index in range(count):
        action = order[index]
        play(rules, state, action, children[going_on])
        ending = outcome(rules, children[going_on])
        if ending == ONGOING:
            order[going_on] = action
            at_horizon = at_horizon and not mid_turn(rules, children[going_on])
            going_on += 1
        elif (ending == attacker) == attacking:
            cursor[FINISHER + side] = action
            return begun if attacking else NEVER
    if going_on == 0:
        return NEVER if attacking or count == 0 else begun
    if at_horizon:
        return begun + 1

    bucket, check = _locate(table, state, attacker)
    known = _recall(table, bucket, check)
    if known & NEVER > limit:
        return known & NEVER
    if known >> UPPER_SHIFT & NEVER <= limit:
        return known >> UPPER_SHIFT & NEVER

    for index in range(going_on):
        action, child = order[index], children[index]
        key = seen_by(side, mover(rules, child), heuristic(rules, child)) + 1e-9 * stack.cutoffs[side, action]
        if action == known >> ACTION_SHIFT & 0xFFFFF:
            key = np.inf
        insert_by_key(order, stack.keys, index, action, key)
    frame[BEGUN], frame[MOVER], frame[COUNT], frame[NEXT] = begun, side, going_on, 0
    frame[BEST] = NEVER if attacking else begun
    frame[BEST_ACTION], frame[CHECK], frame[BUCKET], frame[OPENED_AT] = order[0], check, bucket, cursor[NODES]
    return OPEN


@kernel
def prove(rules: Rules, table: Ints, attacker: int, limit: int, nodes: int, stack: Stack) -> int:
    """Search the unfinished state at the foot of `stack` for up to `nodes` more nodes.

    Gives OPEN if it must be called again. Otherwise it gives a bound on the distance: an upper bound if
    that is at most `limit` (0 to HORIZON), and else a lower bound.
    """
    cursor = stack.cursor
    level, stack.frames[0, LIMIT] = cursor[LEVEL], limit
    for _ in range(nodes):
        cursor[NODES] += 1
        cursor[DEEPEST] = max(cursor[DEEPEST], level + 1)
        bound = _open(rules, table, attacker, level, stack)
        while bound != OPEN:
            if level == 0:
                cursor[LEVEL] = 0
                return bound
            level -= 1
            frame = stack.frames[level]
            bound = min(bound + frame[BEGUN], NEVER)
            action, attacking = stack.order[level, frame[NEXT]], frame[MOVER] == attacker
            if bound < frame[BEST] if attacking else bound > frame[BEST]:
                frame[BEST], frame[BEST_ACTION] = bound, action
            frame[NEXT] += 1
            bound, cost = frame[BEST], cursor[NODES] - frame[OPENED_AT]
            wins = bound <= frame[LIMIT]
            if wins == attacking:
                stack.cutoffs[frame[MOVER], action] += 1
            elif frame[NEXT] < frame[COUNT]:
                break
            lower, upper = (0, bound) if wins else (bound, NEVER)
            _remember(table, frame[BUCKET], frame[CHECK], lower, upper, frame[BEST_ACTION], cost)
        if level + 1 == LEVELS:
            raise ValueError("A move never ends: mid_turn stays true.")
        frame = stack.frames[level]
        play(rules, stack.path[level], stack.order[level, frame[NEXT]], stack.path[level + 1])
        level += 1
        stack.frames[level, LIMIT] = frame[LIMIT] - frame[BEGUN]
    cursor[LEVEL] = level
    return OPEN
