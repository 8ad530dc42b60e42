"""Looking one whole move ahead for each side: win at once, or else block a threat to win at once.

It never looks past a roll, so a win that needs one is neither taken nor blocked.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, Mask, Records, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.errors import UserError
from sparring.rules.calls import Rules, is_chance, legal_actions, mid_turn, mover, outcome, play
from sparring.rules.contract import Game
from sparring.rules.perft import MOST_ACTIONS_A_MOVE
from sparring.rules.results import ONGOING

PROBES = 16
"""A standing threat shows after nearly any move, so only this many are tried, and the random one."""

FRAME = np.dtype(
    [
        ("next", np.int64),  # The actions left to try are stack.actions[level, next:end].
        ("end", np.int64),
        ("action", np.int64),  # The last one tried, and its outcome.
        ("outcome", np.int64),
    ]
)


class ReplyStack(NamedTuple):
    """A state, a frame and a row of actions for each action of a move and of its reply."""

    path: States
    frames: Records
    actions: Ints
    mask: Mask
    threats: Mask  # The first actions of the replies that win.


def punish(game: Game, states: States, actions: Ints) -> None:
    """Replace each state's action by the first that wins at once, or else by the first that blocks."""
    levels = 2 * MOST_ACTIONS_A_MOVE
    stack = ReplyStack(
        np.empty((levels + 1, states.shape[1]), np.int64),
        np.empty(levels, FRAME),
        np.empty((levels, game.actions), np.int64),
        *np.empty((2, game.actions), np.bool_),
    )
    _punish(game.rules, np.ascontiguousarray(states), stack, actions)


@kernel
def _punish(rules: Rules, states: States, stack: ReplyStack, actions: Ints) -> None:
    for row in range(len(states)):
        copy_row(states[row], stack.path[0])
        _open(rules, stack, 0)
        options = stack.actions[0, : stack.frames[0].end]
        if _next_win(rules, stack, 0, 0) >= 0:
            actions[row] = stack.frames[0].action
        else:
            actions[row] = _block(rules, stack, options, actions[row])


@inlined
def _block(rules: Rules, stack: ReplyStack, options: Ints, usual: int) -> int:
    """`usual` where nothing is threatened."""
    stack.threats[:] = False
    stride, threatened = (len(options) + PROBES - 1) // PROBES, False
    for index in range(len(options)):
        if index % stride == 0 or options[index] == usual:
            _is_safe(rules, stack, index, True)
    for threat in stack.threats:
        threatened |= threat
    if not threatened:
        return usual
    for index in range(len(options)):
        if _is_safe(rules, stack, index, False):
            return int(options[index])
    for action in options:  # Where nothing saves the game, it still takes the place of one threat.
        if stack.threats[action]:
            return int(action)
    return usual


@kernel
def _is_safe(rules: Rules, stack: ReplyStack, index: int, mark_threats: bool) -> bool:
    """Whether some move that starts with the root's action `index` neither loses nor lets a reply win."""
    root, side, safe = stack.frames[0], mover(rules, stack.path[0]), False
    root.next, root.end = index, index + 1
    level = _next_move(rules, stack, 0, 0)
    while level >= 0:
        reply, ending = level + 1, stack.frames[level].outcome
        win, after = -1, stack.path[reply]
        if ending == ONGOING and mover(rules, after) != side and not is_chance(rules, after):
            _open(rules, stack, reply)
            win = _next_win(rules, stack, reply, reply)
        safe |= (ending < 0 or ending == side) and win < 0
        while mark_threats and win >= 0:
            # A win on the spot just played, as above a stone in Connect 4, is a gift rather than a threat.
            stack.threats[stack.frames[reply].action] |= stack.frames[reply].action != root.action
            win = _next_win(rules, stack, reply, win)
        level = _next_move(rules, stack, 0, level)
    return safe


@inlined
def _open(rules: Rules, stack: ReplyStack, level: int) -> None:
    frame = stack.frames[level]
    frame.next, frame.end = 0, legal_actions(rules, stack.path[level], stack.mask, stack.actions[level])


@inlined
def _next_move(rules: Rules, stack: ReplyStack, base: int, level: int) -> int:
    """Go on from `level` to the next whole move at `base`. Gives its last action's level, or -1."""
    while level >= base:
        frame, after = stack.frames[level], stack.path[level + 1]
        if frame.next == frame.end:
            level -= 1
            continue
        frame.action, frame.next = stack.actions[level, frame.next], frame.next + 1
        play(rules, stack.path[level], frame.action, after)
        frame.outcome = outcome(rules, after)
        if frame.outcome != ONGOING or not mid_turn(rules, after):
            return level
        level += 1
        if level - base == MOST_ACTIONS_A_MOVE:
            raise UserError("A move never ends: mid_turn stays true.")
        _open(rules, stack, level)
    return -1


@inlined
def _next_win(rules: Rules, stack: ReplyStack, base: int, level: int) -> int:
    """Like `_next_move`, for the moves that win."""
    side = mover(rules, stack.path[base])
    while True:
        level = _next_move(rules, stack, base, level)
        if level < 0 or stack.frames[level].outcome == side:
            return level
