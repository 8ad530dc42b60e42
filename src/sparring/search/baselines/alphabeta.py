"""Alpha-beta to a fixed number of whole turns, on the game's heuristic.

Its values are exact scores where it finds a forced win or loss, and otherwise the heuristic, scaled to lie
between -1 and 1.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, Records, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.calls import Rules, heuristic, legal_actions, mid_turn, mover, outcome, play, unsettled
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, score_of, seen_by
from sparring.search.hashing import scramble
from sparring.search.ordering import insert_by_key
from sparring.search.scores import UNTIMED, WIN, final_score
from sparring.tasks import TimeLimit, run_tasks

HEURISTIC_SCALE = 2.0**-17  # It takes the largest heuristic under 1, and as a power of 2 it rounds nothing.
DEEPEST = 100
# A timed search gets past DEEPEST only where nearly every move is forced, so from there it doubles.
TIMED_DEPTHS = [*range(2, DEEPEST), *(DEEPEST << doublings for doublings in range(8))]
STATES_A_TASK = 16

FRAME = np.dtype(
    [
        ("alpha", np.float64),
        ("beta", np.float64),
        ("best", np.float64),
        ("best_action", np.int64),
        ("mover", np.int64),
        ("depth", np.int64),  # The turns left to search, the mover's included.
        ("turns", np.int64),  # The turns begun since the root, the mover's included.
        ("next", np.int64),  # The actions left to try are stack.actions[level, next:end].
        ("end", np.int64),
        ("killer", np.int64),  # The last action that refuted a line at this level.
    ]
)


class AlphaBetaStack(NamedTuple):
    """A state, a frame and a row of actions for each level."""

    path: States
    frames: Records
    actions: Ints
    mask: Mask
    keys: Doubles
    history: Doubles  # (2, actions): how often each side's action refuted a line.


def alphabeta(game: Game, states: States, depth: int, seeds: Ints) -> tuple[Ints, Doubles]:
    """The best action and the mover's value of each state. Its seed chooses among equal actions."""
    states, actions, values = np.ascontiguousarray(states), np.zeros(len(states), int), np.zeros(len(states))

    def search(rows: slice) -> None:
        stack = _new_stack(game, states, depth)
        _search_each(game.rules, states[rows], depth, seeds[rows], stack, actions[rows], values[rows])

    run_tasks(search, [slice(row, row + STATES_A_TASK) for row in range(0, len(states), STATES_A_TASK)])
    return actions, values


def timed_alphabeta(game: Game, states: States, seconds: float, seeds: Ints) -> tuple[Ints, Doubles]:
    """Like `alphabeta`, from the deepest search of each state that finishes within `seconds`."""
    states = np.ascontiguousarray(states)
    actions, values = alphabeta(game, states, 1, seeds)

    def deepen(row: slice) -> None:
        with limit.applied():
            for depth in TIMED_DEPTHS:
                stack = _new_stack(game, states, depth)
                guessed = _search_each(
                    game.rules, states[row], depth, seeds[row], stack, actions[row], values[row]
                )
                if abs(values[row]) >= UNTIMED or not guessed:
                    return

    with TimeLimit(seconds) as limit:
        run_tasks(deepen, [slice(row, row + 1) for row in range(len(states))])
    return actions, values


def _new_stack(game: Game, states: States, depth: int) -> AlphaBetaStack:
    levels = 2 * depth + 256  # With room for turns of several actions, and for captures past the depth.
    return AlphaBetaStack(
        np.empty((levels + 1, states.shape[1]), np.int64),
        np.zeros(levels, FRAME),
        np.empty((levels, game.actions), np.int64),
        np.empty(game.actions, np.bool_),
        np.empty(game.actions),
        np.zeros((2, game.actions)),
    )


@kernel
def _search_each(
    rules: Rules,
    states: States,
    depth: int,
    seeds: Ints,
    stack: AlphaBetaStack,
    actions: Ints,
    values: Doubles,
) -> bool:
    """Tells whether any line was cut off before the game's end."""
    guessed, root = False, stack.frames[0]
    for row in range(len(states)):
        state = states[row]
        ending, goes_on = outcome(rules, state), mid_turn(rules, state)
        if ending != ONGOING:
            values[row] = final_score(mover(rules, state), ending)
        elif depth > 0 or goes_on or unsettled(rules, state):
            copy_row(state, stack.path[0])
            root.mover, root.depth, root.turns = mover(rules, state), depth, not goes_on
            root.alpha, root.beta = -np.inf, np.inf
            guessed |= _search(rules, stack, seeds[row])
            actions[row], values[row] = root.best_action, root.best
        else:
            values[row] = HEURISTIC_SCALE * heuristic(rules, state)
    return guessed


@inlined
def _search(rules: Rules, stack: AlphaBetaStack, seed: int) -> bool:
    """Search below the root's frame. Each pass tries one action of the node at `level`."""
    level, guessed = 0, False
    _open(rules, stack, level)
    while level >= 0:
        frame, child = stack.frames[level], stack.path[level + 1]
        action = stack.actions[level, frame.next]
        if level == 0:  # An action that draws a higher lot than the best so far needs only to equal it.
            wins_tie = scramble(seed, action) > scramble(seed, frame.best_action)
            frame.alpha = np.nextafter(frame.best, -np.inf) if wins_tie else frame.best
        play(rules, stack.path[level], action, child)
        side, ending = mover(rules, child), outcome(rules, child)
        if ending != ONGOING:
            level = _hand_up(stack, level, side, score_of(side, ending) * (WIN - frame.turns))
            continue
        begins = 0 if mid_turn(rules, child) else 1
        if level + 1 == len(stack.frames) or (begins and frame.depth <= 1 and not unsettled(rules, child)):
            level, guessed = _hand_up(stack, level, side, HEURISTIC_SCALE * heuristic(rules, child)), True
            continue
        level += 1
        below = stack.frames[level]
        below.mover, below.depth, below.turns = side, frame.depth - begins, frame.turns + begins
        one, other = seen_by(side, frame.mover, frame.alpha), seen_by(side, frame.mover, frame.beta)
        below.alpha, below.beta = min(one, other), max(one, other)
        _open(rules, stack, level)
    return guessed


@inlined
def _open(rules: Rules, stack: AlphaBetaStack, level: int) -> None:
    """List a node's actions, the likeliest first."""
    frame, state, actions = stack.frames[level], stack.path[level], stack.actions[level]
    frame.next, frame.end, frame.best = 0, legal_actions(rules, state, stack.mask, actions), -np.inf
    for index in range(frame.end):
        action = actions[index]
        key = stack.history[frame.mover, action]
        if action == frame.killer and level > 0:
            key = np.inf
        elif frame.depth > 2:  # Here a good order saves more than looking at each child costs.
            child = stack.path[level + 1]
            play(rules, state, action, child)
            key = seen_by(frame.mover, mover(rules, child), heuristic(rules, child))
        insert_by_key(actions, stack.keys, index, action, key)


@inlined
def _hand_up(stack: AlphaBetaStack, level: int, owner: int, value: float) -> int:
    """Pass a child's value up through each node that it completes. Gives the level that has more to try."""
    while level >= 0:
        frame = stack.frames[level]
        value, action = seen_by(frame.mover, owner, value), stack.actions[level, frame.next]
        if value > (frame.best if level else frame.alpha):
            frame.best, frame.best_action, frame.alpha = value, action, max(value, frame.alpha)
        frame.next += 1
        if value >= frame.beta:
            frame.killer = action
            stack.history[frame.mover, action] += 1
        elif frame.next < frame.end and (value < WIN - frame.turns or level == 0):
            break
        level, owner, value = level - 1, frame.mover, frame.best
    return level
