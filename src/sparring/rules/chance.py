"""Chance, for many states at once: where it decides, how likely each action is, and drawing one."""

from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import Doubles, Ints, Mask, States
from sparring.compiled.jit import kernel
from sparring.rules.batch import random_actions
from sparring.rules.calls import Rules, chances, drawn_by_chance, is_chance, outcome
from sparring.rules.kinds import kind_of
from sparring.rules.results import ONGOING

if TYPE_CHECKING:
    from sparring.rules.contract import Game


def by_chance(game: "Game", states: States) -> Mask:
    """True where the game goes on, and chance takes the next action."""
    found = np.zeros(len(states), np.bool_)
    if kind_of(game).has_chance:
        _by_chance(game.rules, np.ascontiguousarray(states), found)
    return found


def probabilities(game: "Game", states: States) -> Doubles:
    """Of each action, for unfinished states. A row is all 0 where a player chooses."""
    weights = np.zeros((len(states), game.actions))
    if kind_of(game).has_chance:
        _weights(game.rules, np.ascontiguousarray(states), weights)
    totals = weights.sum(axis=1, keepdims=True)
    np.divide(weights, totals, out=weights, where=totals > 0)
    return weights


def rolled(game: "Game", states: States, uniforms: Doubles) -> Ints:
    """The action that each number from 0 up to 1 draws, in unfinished states; -1 where a player chooses."""
    actions = np.empty(len(states), np.int64)
    _rolled(game.rules, np.ascontiguousarray(states), np.ascontiguousarray(uniforms, np.float64), actions)
    return actions


def random_play(game: "Game", states: States, masks: Mask, rng: np.random.Generator) -> Ints:
    """An action in each unfinished state: a player's is uniform, and chance keeps to its weights."""
    actions = random_actions(masks, rng)
    if not kind_of(game).has_chance:
        return actions
    rolls = rolled(game, states, rng.random(len(states)))
    return np.where(rolls >= 0, rolls, actions)


@kernel
def _by_chance(rules: Rules, states: States, found: Mask) -> None:
    for row in range(len(states)):
        found[row] = outcome(rules, states[row]) == ONGOING and is_chance(rules, states[row])


@kernel
def _weights(rules: Rules, states: States, weights: Doubles) -> None:
    for row in range(len(states)):
        chances(rules, states[row], weights[row])


@kernel
def _rolled(rules: Rules, states: States, uniforms: Doubles, actions: Ints) -> None:
    for row in range(len(states)):
        actions[row] = drawn_by_chance(rules, states[row], uniforms[row])
