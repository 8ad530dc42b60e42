"""A search of every line to a fixed number of turns, for the games in which alpha-beta cannot prune.

A state is worth a score for each player. A player takes the action that is best for that player, as in max^n
(Luckhardt and Irani, 1986), and chance's actions are averaged by their weights, as in expectimax.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, Records, State, States
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import status
from sparring.rules.calls import (
    Rules,
    chances,
    heuristic,
    legal_actions,
    mid_turn,
    mover,
    outcome,
    play,
    scores,
    unsettled,
)
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING

LEAST_REACH = 1e-4  # A run of chance's actions is followed until it is this unlikely.
DELAY = 1e-9  # Each action wears a result down by this share, so that a sooner win is better.

FRAME = np.dtype(
    [
        ("mover", np.int64),
        ("depth", np.int64),  # The turns that may still begin below it.
        ("total", np.float64),  # Of chance's weights; 0 where a player chooses.
        ("reach", np.float64),  # The probability of chance's actions since a player last chose.
        ("next", np.int64),  # The actions left to try are stack.actions[level, next:end].
        ("end", np.int64),
    ]
)


class Horizon(NamedTuple):
    """How an unfinished game is turned into scores."""

    usual: float
    """The score for a heuristic of 0."""
    scale: float
    """A heuristic of this size is worth half the way from `usual` to the highest or the lowest score."""
    others: float
    """The share of the mover's heuristic that each other player has."""


class MaxnStack(NamedTuple):
    """A state, a frame, and rows of actions, weights and scores for each level."""

    path: States
    frames: Records
    actions: Ints
    weights: Doubles
    values: Doubles
    mask: Mask


def maxn(game: Game, afterstates: States, turns: int, horizon: Horizon) -> tuple[Doubles, bool]:
    """Each player's score in states that a player's action led to, and whether any of that is a guess.

    It finishes the turn under way, then looks `turns` further, and averages over the rolls after them.
    """
    levels = 4 * turns + 256  # With room for rolls, and for turns of several actions.
    stack = MaxnStack(
        np.empty((levels, afterstates.shape[1]), np.int64),
        np.zeros(levels, FRAME),
        np.empty((levels, game.actions), np.int64),
        np.empty((levels, game.actions)),
        np.empty((levels, game.players)),
        np.empty(game.actions, np.bool_),
    )
    states, values = np.ascontiguousarray(afterstates), np.empty((len(afterstates), game.players))
    guessed = _search_each(game.rules, states, status(game, states).mid_turn, turns, horizon, stack, values)
    return values, guessed


def heuristics(game: Game, states: States) -> Doubles:
    values = np.empty(len(states))
    _heuristics(game.rules, np.ascontiguousarray(states), values)
    return values


@kernel
def _heuristics(rules: Rules, states: States, values: Doubles) -> None:
    for row in range(len(states)):
        values[row] = heuristic(rules, states[row])


@kernel
def _search_each(
    rules: Rules,
    states: States,
    goes_on: Mask,
    turns: int,
    horizon: Horizon,
    stack: MaxnStack,
    values: Doubles,
) -> bool:
    guessed, root = False, stack.frames[0]
    for row in range(len(states)):
        copy_row(states[row], stack.path[0])
        level, root.depth, root.reach = 0, turns, 1.0
        guessed |= _open(rules, horizon, stack, level, goes_on[row])
        while level or root.next < root.end:
            frame = stack.frames[level]
            if frame.next == frame.end:
                level -= 1
                _hand_up(stack, level)
                continue
            action, child = stack.actions[level, frame.next], stack.path[level + 1]
            play(rules, stack.path[level], action, child)
            below = stack.frames[level + 1]
            below.depth = frame.depth
            below.reach = frame.reach * stack.weights[level, action] / frame.total if frame.total else 1.0
            under_way = not frame.total and outcome(rules, child) == ONGOING and mid_turn(rules, child)
            level += 1
            guessed |= _open(rules, horizon, stack, level, under_way)
        for player in range(rules.players):
            values[row, player] = stack.values[0, player]
    return guessed


@kernel
def _open(rules: Rules, horizon: Horizon, stack: MaxnStack, level: int, under_way: bool) -> bool:
    """List a node's actions, or else give it its scores. Tells whether those are a guess."""
    frame, state, values = stack.frames[level], stack.path[level], stack.values[level]
    frame.next, frame.end, frame.total, ending = 0, 0, 0.0, outcome(rules, state)
    if ending != ONGOING:
        scores(rules, state, ending, values)
        for player in range(rules.players):
            values[player] -= DELAY * level * (values[player] - horizon.usual)
        return False
    if rules.chances:
        stack.weights[level, :] = 0.0
        frame.total = chances(rules, state, stack.weights[level])
    if frame.total:
        stops = frame.reach < LEAST_REACH
    else:
        frame.depth -= not under_way
        stops = frame.depth < 0 and not under_way and not unsettled(rules, state)
    if stops or level + 1 == len(stack.frames):
        _guess(rules, horizon, state, values)
        return True
    frame.mover = mover(rules, state)
    frame.end = legal_actions(rules, state, stack.mask, stack.actions[level])
    values[:] = 0.0
    return False


@inlined
def _guess(rules: Rules, horizon: Horizon, state: State, values: Doubles) -> None:
    value, side = heuristic(rules, state), mover(rules, state)
    for player in range(rules.players):
        share = value / (abs(value) + horizon.scale) * (1.0 if player == side else horizon.others)
        room = rules.highest - horizon.usual if share > 0 else horizon.usual - rules.lowest
        values[player] = horizon.usual + share * room


@inlined
def _hand_up(stack: MaxnStack, level: int) -> None:
    """Take in the scores of the child that has just been searched."""
    frame, values, child = stack.frames[level], stack.values[level], stack.values[level + 1]
    if frame.total:
        probability = stack.weights[level, stack.actions[level, frame.next]] / frame.total
        for player in range(len(values)):
            values[player] += probability * child[player]
    elif frame.next == 0 or child[frame.mover] > values[frame.mover]:
        for player in range(len(values)):
            values[player] = child[player]
    frame.next += 1
