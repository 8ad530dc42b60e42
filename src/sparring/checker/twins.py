"""Pairs of games that differ in one action which some player does not get to see.

A count of moves, or any other past that a player watched, never sets such twins apart. Only a secret does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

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
    """Those that so many pairs of games come to, the nearest to the start first."""
    nodes, rng = sample.nodes, np.random.default_rng(0)
    forks = nodes.masks.sum(axis=1) > 1
    if not forks.any():
        return []
    origins = np.concatenate([sample.spread(forks, pairs // 2, rng, early) for early in (True, False)])
    return sorted(_followed(sample, origins, rng), key=lambda twins: twins.lines.shape[1])


def _followed(sample: Sample, origins: Ints, rng: np.random.Generator) -> Iterator[Twins]:
    """Each pair parts at its origin, and then takes the same actions. It gives its first and last choice."""
    game, nodes, pairs = sample.game, sample.nodes, np.arange(len(origins))
    played = np.zeros((2, len(pairs), LONGEST_FOLLOWED), np.int64)
    masks = nodes.masks[origins]
    played[0, :, 0] = random_actions(masks, rng)
    masks[pairs, played[0, :, 0]] = False
    played[1, :, 0] = random_actions(masks, rng)
    # For each pair and player: he cannot tell the two apart; he has chosen so; another has seen more since.
    is_blind, has_chosen, is_outseen = (
        np.full((len(pairs), game.players), flag) for flag in (True, False, False)
    )
    is_blind[pairs, nodes.movers[origins]] = nodes.by_chance[origins]
    states = np.stack([nodes.states[origins]] * 2)
    first: dict[int, Twins] = {}
    last: dict[int, Twins] = {}
    for length in range(1, LONGEST_FOLLOWED):
        states, cells, masks, movers, rolls = _advanced(game, states, played[:, pairs, length - 1])
        in_step = (movers[0] == movers[1]) & (rolls[0] == rolls[1]) & masks.any(axis=2).all(axis=0)
        in_step &= (states[0] != states[1]).any(axis=1)
        mover, sees = movers[0], (cells[0] != cells[1]).any(axis=1)
        is_blind[pairs[sees], mover[sees]] = False
        is_outseen[pairs[sees]] |= has_chosen[pairs[sees]]
        chooses = in_step & ~rolls[0] & is_blind[pairs, mover]
        has_chosen[pairs[chooses], mover[chooses]] = True
        for row in np.flatnonzero(chooses & (masks.any(axis=0).sum(axis=1) > 1)).tolist():
            pair = int(pairs[row])
            found = Twins(
                pair, states[:, row], masks[:, row], played[:, pair, :length], is_outseen[pair, mover[row]]
            )
            last[pair] = found
            first.setdefault(pair, found)
        # The last cards of a deal are the two that were swapped.
        shared = masks.all(axis=0)
        has_shared = shared.any(axis=1)
        played[:, pairs, length] = np.where(
            has_shared, random_actions(shared, rng), [random_actions(mask, rng) for mask in masks]
        )
        goes_on = in_step & is_blind[pairs].any(axis=1) & (has_shared | rolls[0])
        goes_on &= ~chooses | (masks[0] == masks[1]).all(axis=1)
        pairs, states = pairs[goes_on], states[:, goes_on]
        if not len(pairs):
            break
    for twins in [*first.values(), *(twins for twins in last.values() if twins is not first[twins.number])]:
        before = np.array([nodes.actions_to(int(origins[twins.number]))] * 2, np.int64)
        yield twins._replace(lines=np.hstack([before, twins.lines]))


def _advanced(game: Game, states: States, actions: Ints) -> list[States]:
    """The next states, and their cells, masks, movers and turns of chance, all indexed by twin and pair."""
    after = step(game, np.vstack(list(states)), actions.ravel())[0]
    return [np.stack(np.split(rows, 2)) for rows in (after, *view(game, after), by_chance(game, after))]
