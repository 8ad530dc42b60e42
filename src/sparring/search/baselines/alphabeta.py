"""Alpha-beta to a fixed number of whole turns, on the game's heuristic."""

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, Mask, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.calls import Rules, heuristic, legal_actions, mid_turn, mover, outcome, play, unsettled
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING, score_of, seen_by
from sparring.tasks import Task, run_tasks

Doubles = NDArray[np.float64]

WIN = 1e6  # Less one for each action that the win takes.
PROVEN = WIN / 2
LEVELS = 256
DEEPEST = 100
NODES_A_SLICE = 10_000
STATES_A_TASK = 16

MOVER, TURNS, COUNT, NEXT, KILLER = range(5)
ALPHA, BETA, BEST = range(3)
ROW, LEVEL, CUT_SHORT = range(3)


class _Stack(NamedTuple):
    """A search in progress, with a row for each level, so that the kernel can stop and go on."""

    path: States
    order: Ints
    frames: Ints
    windows: Doubles
    mask: Mask
    keys: Doubles
    cutoffs: Doubles  # (2, actions): how often each side's action refuted a line.
    cursor: Ints


def alphabeta(game: Game, states: States, turns: int, ties: Doubles) -> tuple[Ints, Doubles]:
    """The best action and the mover's value of each unfinished state.

    Among equal actions, the one with the largest entry in `ties` (states, actions) is chosen.
    """
    states, actions, values = np.ascontiguousarray(states), np.zeros(len(states), int), np.zeros(len(states))

    def search(rows: slice) -> Task:
        for _ in _slices(game, states[rows], turns, ties[rows], actions[rows], values[rows]):
            yield

    run_tasks([search(slice(row, row + STATES_A_TASK)) for row in range(0, len(states), STATES_A_TASK)])
    return actions, values


def timed_alphabeta(game: Game, states: States, seconds: float, ties: Doubles) -> tuple[Ints, Doubles]:
    """Like `alphabeta`, from the deepest search of each state that finishes within `seconds`."""
    states = np.ascontiguousarray(states)
    actions, values = alphabeta(game, states, 1, ties)

    def deepen(row: slice) -> Task:
        deadline, action, value = perf_counter() + seconds, actions[row].copy(), values[row].copy()
        for turns in range(2, DEEPEST + 1):
            for cursor in _slices(game, states[row], turns, ties[row], action, value):
                if cursor[ROW] == 0 and perf_counter() > deadline:
                    return
                yield
            actions[row], values[row] = action, value
            if abs(value[0]) > PROVEN or not cursor[CUT_SHORT] or perf_counter() > deadline:
                return

    run_tasks([deepen(slice(row, row + 1)) for row in range(len(states))])
    return actions, values


def _slices(
    game: Game, states: States, turns: int, ties: Doubles, actions: Ints, values: Doubles
) -> Iterator[Ints]:
    stack = _Stack(
        np.empty((LEVELS + 1, states.shape[1]), np.int64),
        np.empty((LEVELS, game.actions), np.int64),
        np.zeros((LEVELS, 5), np.int64),
        np.empty((LEVELS, 3)),
        np.empty(game.actions, np.bool_),
        np.empty(game.actions),
        np.zeros((2, game.actions)),
        np.array([0, -1, 0]),
    )
    while stack.cursor[ROW] < len(states):
        _search(game.rules, states, turns, ties, actions, values, *stack)
        yield stack.cursor


@inlined
def insert_by_key(order: Ints, keys: Doubles, count: int, action: int, key: float) -> None:
    """Add an action to the `count` that are already sorted, largest key first."""
    while count > 0 and keys[count - 1] < key:
        order[count], keys[count] = order[count - 1], keys[count - 1]
        count -= 1
    order[count], keys[count] = action, key


@kernel
def _search(
    rules: Rules,
    states: States,
    turns: int,
    ties: Doubles,
    actions: Ints,
    values: Doubles,
    path: States,
    order: Ints,
    frames: Ints,
    windows: Doubles,
    mask: Mask,
    keys: Doubles,
    cutoffs: Doubles,
    cursor: Ints,
) -> None:
    """Visit a slice of nodes. Each pass takes one action from the node at `level`; -1 is above the root."""
    row, level = cursor[ROW], cursor[LEVEL]
    for _ in range(NODES_A_SLICE):
        state = path[level + 1]
        if level < 0:
            copy_row(states[row], state)
            left = turns
        else:
            play(rules, path[level], order[level, frames[level, NEXT]], state)
            left = frames[level, TURNS]
        side, ending = mover(rules, state), outcome(rules, state)
        goes_on = ending == ONGOING and mid_turn(rules, state)
        left -= level >= 0 and not goes_on

        if ending != ONGOING:
            value = score_of(side, ending) * (WIN - level - 1)
        elif level + 1 == LEVELS or not (left > 0 or goes_on or unsettled(rules, state)):
            value = heuristic(rules, state)
            cursor[CUT_SHORT] = 1
        else:
            alpha, beta = -2 * WIN, 2 * WIN
            if level >= 0:
                one = seen_by(side, frames[level, MOVER], windows[level, ALPHA])
                other = seen_by(side, frames[level, MOVER], windows[level, BETA])
                alpha, beta = min(one, other), max(one, other)
            level += 1
            count = legal_actions(rules, state, mask, order[level])
            if count == 0:
                raise ValueError("An unfinished game has no legal move. Run `sparring check` on it.")
            for index in range(count):
                action = order[level, index]
                key = cutoffs[side, action]
                if level == 0:
                    key = ties[row, action]
                elif action == frames[level, KILLER]:
                    key = np.inf
                elif left > 2:  # Here a good order saves more than looking at each child costs.
                    child = path[level + 1]
                    play(rules, state, action, child)
                    key = seen_by(side, mover(rules, child), heuristic(rules, child))
                insert_by_key(order[level], keys, index, action, key)
            frames[level, MOVER], frames[level, TURNS] = side, left
            frames[level, COUNT], frames[level, NEXT] = count, 0
            windows[level, ALPHA], windows[level, BETA], windows[level, BEST] = alpha, beta, -2 * WIN
            continue

        while level >= 0:  # Hand `side`'s value up, through every node that it completes.
            frame, window = frames[level], windows[level]
            value, side = seen_by(frame[MOVER], side, value), frame[MOVER]
            action = order[level, frame[NEXT]]
            if value > window[BEST]:
                window[BEST], window[ALPHA] = value, max(value, window[ALPHA])
                if level == 0:
                    actions[row] = action
            frame[NEXT] += 1
            if value >= window[BETA]:
                frame[KILLER] = action
                cutoffs[side, action] += 1
            elif frame[NEXT] < frame[COUNT] and value < WIN - level - 1:
                break
            value = window[BEST]
            level -= 1
        if level < 0:
            values[row] = value
            row += 1
            if row == len(states):
                break
    cursor[ROW], cursor[LEVEL] = row, level
