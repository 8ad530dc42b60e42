"""The solver's kernel: can one player, the attacker, force a win within so many turns?

It is alpha-beta with a null window on one number, the distance to the attacker's win, which the attacker
lowers and the other player raises. So double moves and passes need no care. A fastest win repeats no
position, so a distance does not depend on the way to a state and is safe to keep in the table.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, Records, State, States
from sparring.compiled.jit import inlined, kernel
from sparring.errors import UserError
from sparring.rules.calls import Rules, heuristic, legal_actions, mid_turn, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.perft import MOST_ACTIONS_A_MOVE
from sparring.rules.results import ONGOING, seen_by
from sparring.search.exact.transpositions import NEVER, Entry, locate, probe, store
from sparring.search.ordering import insert_by_key

FAR = NEVER - 1  # Stands for every longer distance too, so that none adds up to NEVER.
HORIZON = FAR - 1
OPEN, FULL = -1, -2
CHILDREN_KEPT = 64  # A node's further children are played again to order them.

FRAME = np.dtype(
    [
        ("limit", np.int64),  # The question here: is the distance at most this?
        ("begun", np.int64),  # The turns that an action from here adds: 0 in mid-turn, else 1.
        ("mover", np.int64),
        ("next", np.int64),  # The actions left to try are stack.actions[next:end].
        ("end", np.int64),
        ("best", np.int64),
        ("best_action", np.int64),
        ("bucket", np.int64),
        ("check", np.int64),
        ("nodes_before", np.int64),
    ]
)
CURSOR = np.dtype([("level", np.int64), ("nodes", np.int64)])


class ProofStack(NamedTuple):
    """A search in progress, with a state and a frame for each level, so that it can stop and go on."""

    path: States
    frames: Records
    actions: Ints
    cursor: Records  # (1,)
    children: States
    mask: Mask
    keys: Doubles
    history: Doubles  # (2, actions): how often each side's action refuted a line.
    finishers: Ints  # (2,): each side's last action that ended a game.


class Prover:
    """Asks the question of one unfinished state, a slice of nodes at a time."""

    def __init__(self, game: Game, root: State, table: Ints) -> None:
        self.game, self.table = game, table
        path = np.empty((2 * MOST_ACTIONS_A_MOVE, len(root)), np.int64)
        path[0] = root
        self.stack = ProofStack(
            path,
            np.zeros(len(path), FRAME),
            np.empty(1024 + 2 * game.actions, np.int64),
            np.zeros(1, CURSOR),
            np.empty((CHILDREN_KEPT + 1, len(root)), np.int64),
            np.empty(game.actions, np.bool_),
            np.empty(game.actions),
            np.zeros((2, game.actions)),
            np.zeros(2, np.int64),
        )

    def restart(self) -> None:
        self.stack.cursor["level"] = 0

    def go_on(self, attacker: int, limit: int, nodes: int) -> tuple[int, int]:
        """Search about `nodes` more nodes. Gives an answer, and how many it did search.

        The answer is OPEN if it must be asked again. Otherwise it is a bound on the distance: an upper
        bound if it is at most `limit` (0 to HORIZON), and else a lower bound.
        """
        bound, searched = _prove(self.game.rules, self.table, attacker, limit, nodes, self.stack)
        if bound == FULL:
            self.stack = self._enlarged(self.stack)
        return max(bound, OPEN), searched

    def _enlarged(self, stack: ProofStack) -> ProofStack:
        if stack.cursor["level"][0] + 1 < len(stack.frames):
            return stack._replace(actions=np.tile(stack.actions, 2))
        if not stack.frames["begun"][-2 - MOST_ACTIONS_A_MOVE : -1].any():
            raise UserError(f"A move of {self.game.name} never ends: mid_turn stays true.")
        return stack._replace(path=np.tile(stack.path, (2, 1)), frames=np.tile(stack.frames, 2))


@inlined
def node_weight(children: int, state_size: int, actions: int) -> int:
    """How many nodes one node counts as. A count of nodes then means about the same work in every game."""
    return max(1, (children * (32 + state_size) + actions) >> 8)


@kernel
def _prove(
    rules: Rules, table: Ints, attacker: int, limit: int, nodes: int, stack: ProofStack
) -> tuple[int, int]:
    cursor, frames = stack.cursor[0], stack.frames
    if cursor.level == 0:
        frames[0].limit, frames[0].next = limit, 0
    start = cursor.nodes
    while cursor.nodes - start < nodes:
        level = cursor.level
        if level + 1 == len(frames) or frames[level].next + len(stack.mask) > len(stack.actions):
            return FULL, cursor.nodes - start
        bound = _open(rules, table, attacker, level, stack)
        while bound != OPEN:
            if level == 0:
                return bound, cursor.nodes - start
            level -= 1
            bound = _hand_up(table, attacker, level, stack, bound)
        frame, child = frames[level], frames[level + 1]
        play(rules, stack.path[level], stack.actions[frame.next], stack.path[level + 1])
        child.limit, child.next, cursor.level = frame.limit - frame.begun, frame.end, level + 1
    return OPEN, cursor.nodes - start


@inlined
def _open(rules: Rules, table: Ints, attacker: int, level: int, stack: ProofStack) -> int:
    """A bound that settles the node at `level` at once; else OPEN, with its frame made ready."""
    state, frame, cursor = stack.path[level], stack.frames[level], stack.cursor[0]
    frame.mover, frame.begun = mover(rules, state), not mid_turn(rules, state)
    frame.nodes_before = cursor.nodes
    if frame.limit < frame.begun:
        return 1
    bound = _look_ahead(rules, attacker, level, stack)
    if bound != OPEN:
        return bound
    frame.bucket, frame.check = locate(table, state, attacker)
    known = probe(table, frame.bucket, frame.check)
    if known.lower > frame.limit:
        return known.lower
    if known.upper <= frame.limit:
        return known.upper
    _order(rules, level, stack, known.action)
    frame.best = NEVER if frame.mover == attacker else frame.begun
    frame.best_action = stack.actions[frame.next]
    return OPEN


@inlined
def _look_ahead(rules: Rules, attacker: int, level: int, stack: ProofStack) -> int:
    """A bound that one action shows; else OPEN, with the actions listed after which the game goes on."""
    state, frame = stack.path[level], stack.frames[level]
    side, actions = frame.mover, stack.actions[frame.next :]
    attacking, count = side == attacker, legal_actions(rules, state, stack.mask, actions)
    stack.cursor[0].nodes += node_weight(count, len(state), len(stack.mask))
    at_best, at_worst = (int(frame.begun), NEVER) if attacking else (NEVER, int(frame.begun))
    if stack.mask[stack.finishers[side]]:  # What ended the game next door often does here.
        play(rules, state, stack.finishers[side], stack.children[0])
        if outcome(rules, stack.children[0]) == side:
            return at_best
    going_on, at_horizon = 0, frame.limit == frame.begun
    for index in range(count):
        action, child = actions[index], stack.children[min(going_on, CHILDREN_KEPT)]
        play(rules, state, action, child)
        ending = outcome(rules, child)
        if ending == ONGOING:
            actions[going_on] = action
            at_horizon = at_horizon and not mid_turn(rules, child)
            going_on += 1
        elif (ending == attacker) == attacking:
            stack.finishers[side] = action
            return at_best
    frame.end = frame.next + going_on
    if going_on == 0:
        return at_worst
    return int(frame.begun) + 1 if at_horizon else OPEN


@inlined
def _order(rules: Rules, level: int, stack: ProofStack, table_action: int) -> None:
    """The table's action first, then by the game's heuristic, then by the history of cutoffs."""
    frame = stack.frames[level]
    side, actions = frame.mover, stack.actions[frame.next : frame.end]
    for index in range(len(actions)):
        action, child = actions[index], stack.children[min(index, CHILDREN_KEPT)]
        if index >= CHILDREN_KEPT:
            play(rules, stack.path[level], action, child)
        key = seen_by(side, mover(rules, child), heuristic(rules, child)) + 1e-9 * stack.history[side, action]
        insert_by_key(actions, stack.keys, index, action, np.inf if action == table_action else key)


@inlined
def _hand_up(table: Ints, attacker: int, level: int, stack: ProofStack, bound: int) -> int:
    """Give the node at `level` its child's bound. Gives its own, or OPEN while it has more to try."""
    frame = stack.frames[level]
    action, attacking = stack.actions[frame.next], frame.mover == attacker
    bound = bound if bound >= FAR else bound + frame.begun
    if bound < frame.best if attacking else bound > frame.best:
        frame.best, frame.best_action = bound, action
    frame.next += 1
    wins = frame.best <= frame.limit
    if wins == attacking:
        stack.history[frame.mover, action] += 1
    elif frame.next < frame.end:
        return OPEN
    lower, upper = (0, frame.best) if wins else (frame.best, NEVER)
    cost = stack.cursor[0].nodes - frame.nodes_before
    store(table, frame.bucket, frame.check, Entry(lower, upper, frame.best_action, cost))
    return int(frame.best)
