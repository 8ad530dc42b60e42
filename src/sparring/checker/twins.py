"""Pairs of games that differ in one action which some player does not get to see.

A count of moves, or any other past that a player watched, never sets such twins apart. Only a secret does.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, Mask, States
from sparring.checker.sample import Sample
from sparring.rules.batch import random_actions, step, view
from sparring.rules.chance import by_chance
from sparring.rules.contract import Game

LONGEST_FOLLOWED = 300  # actions


class Twins(NamedTuple):
    """Two positions in which one player is to choose, who has seen the same cells in both games all along."""

    number: int
    """Of the pair of games."""
    states: States
    masks: Mask
    lines: Ints
    """A row of actions from the start for each."""
    another_knows: bool
    """Whether another player was shown the difference since this one last chose."""


def blind_choices(sample: Sample, pairs: int) -> list[Twins]:
    """The first and the last that each of so many pairs of games comes to, the nearest to the start first."""
    nodes, rng = sample.nodes, np.random.default_rng(0)
    forks = nodes.masks.sum(axis=1) > 1
    if not forks.any():
        return []
    origins = np.concatenate([sample.spread(forks, pairs // 2, rng, early) for early in (True, False)])
    met: dict[int, list[Twins]] = {}
    for twins in _followed(sample, origins, rng):
        met.setdefault(twins.number, [])[1:] = [twins]
    found = []
    for number, first_and_last in met.items():
        before = np.array([nodes.actions_to(int(origins[number]))] * 2, np.int64)
        found += [twins._replace(lines=np.hstack([before, twins.lines])) for twins in first_and_last]
    return sorted(found, key=lambda twins: twins.lines.shape[1])


def _followed(sample: Sample, origins: Ints, rng: np.random.Generator) -> Iterator[Twins]:
    """Each pair parts at its origin, and then takes the same actions. The lines start at the origin."""
    nodes, pairs = sample.nodes, np.arange(len(origins))
    states = np.stack([nodes.states[origins]] * 2)
    played = np.zeros((2, len(pairs), LONGEST_FOLLOWED), np.int64)
    played[:, :, 0] = _two_actions(nodes.masks[origins], rng)
    # For each pair and player: he cannot tell the two apart; he has chosen so; another has seen more since.
    is_blind = np.ones((len(pairs), sample.game.players), np.bool_)
    has_chosen, is_outseen = ~is_blind, ~is_blind
    is_blind[pairs, nodes.movers[origins]] = nodes.by_chance[origins]
    for length in range(1, LONGEST_FOLLOWED):
        states, cells, masks, movers, rolls = _advanced(sample.game, states, played[:, pairs, length - 1])
        in_step = (movers[0] == movers[1]) & (rolls[0] == rolls[1]) & masks.any(axis=2).all(axis=0)
        in_step &= (states[0] != states[1]).any(axis=1)
        mover, sees = movers[0], (cells[0] != cells[1]).any(axis=1)
        is_blind[pairs[sees], mover[sees]] = False
        is_outseen[pairs[sees]] |= has_chosen[pairs[sees]]
        chooses = in_step & ~rolls[0] & is_blind[pairs, mover]
        has_chosen[pairs[chooses], mover[chooses]] = True
        for row in np.flatnonzero(chooses & ((masks[0] | masks[1]).sum(axis=1) > 1)).tolist():
            pair, lines = int(pairs[row]), played[:, pairs[row], :length]
            yield Twins(
                pair, states[:, row].copy(), masks[:, row].copy(), lines, is_outseen[pair, mover[row]]
            )
        shared = random_actions(masks[0] & masks[1], rng)
        own = [random_actions(mask, rng) for mask in masks]  # A deal ends with the two cards that it swapped.
        played[:, pairs, length] = np.where(shared >= 0, shared, own)
        goes_on = in_step & is_blind[pairs].any(axis=1) & ((shared >= 0) | rolls[0])
        goes_on &= ~chooses | (masks[0] == masks[1]).all(axis=1)
        pairs, states = pairs[goes_on], states[:, goes_on]
        if not len(pairs):
            return


def _two_actions(masks: Mask, rng: np.random.Generator) -> tuple[Ints, Ints]:
    first = random_actions(masks, rng)
    return first, random_actions(masks & (np.arange(masks.shape[1]) != first[:, None]), rng)


def _advanced(game: Game, states: States, actions: Ints) -> list[NDArray[Any]]:
    """The next states, and their cells, masks, movers and turns of chance, all indexed by twin and pair."""
    after = step(game, np.vstack(list(states)), actions.ravel())[0]
    return [np.stack(np.split(rows, 2)) for rows in (after, *view(game, after), by_chance(game, after))]
