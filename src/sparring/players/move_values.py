"""What a move is worth to its maker, by a player that only values states for whoever chooses in them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import Doubles, Floats, Ints, States
from sparring.rules.batch import final_scores, status, step
from sparring.rules.chance import by_chance, probabilities, rolled
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.results import ONGOING

if TYPE_CHECKING:
    from sparring.players.base import Player

MOST_BRANCHES = 4096  # For each state. Past this, chance's further actions are drawn and not listed.
MOST_ACTIONS = 1000


def worth_to(
    viewers: Ints, states: States, player: "Player", state_values: Callable[[States], Floats | None]
) -> Doubles:
    """Each state's worth to its viewer. What the player cannot estimate counts as the middle of the range.

    Chance is averaged over. Another player's value says nothing of the viewer's unless the game is zero-sum,
    so the others are otherwise taken to move as `player` would, until it is the viewer's turn.
    """
    game, kind, rng = player.game, kind_of(player.game), np.random.default_rng(0)
    gains = np.zeros(len(states))  # Over the middle.
    origins, weights = np.arange(len(states)), np.ones(len(states))
    for _ in range(MOST_ACTIONS):
        (movers, outcomes, _), rolling = status(game, states), by_chance(game, states)
        is_over, is_own = outcomes != ONGOING, movers == viewers[origins]
        worth = final_scores(game, states, outcomes)[np.arange(len(states)), viewers[origins]]
        choosing = ~is_over & ~rolling
        found = state_values(states[choosing]) if choosing.any() else None
        if found is not None:
            worth[choosing] = np.where(is_own[choosing], found, -found if kind.is_zero_sum else np.nan)
        np.add.at(gains, origins, weights * np.nan_to_num(worth - kind.middle))

        rows, actions, shares = _branches(game, states, np.flatnonzero(rolling), origins, rng)
        if found is not None and not kind.is_zero_sum and len(others := np.flatnonzero(choosing & ~is_own)):
            rows, actions = np.append(rows, others), np.append(actions, player.act(states[others], rng))
            shares = np.append(shares, np.ones(len(others)))
        if not len(rows):
            break
        states, origins, weights = step(game, states[rows], actions)[0], origins[rows], weights[rows] * shares
    return gains + kind.middle


def _branches(
    game: Game, states: States, rows: Ints, origins: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints, Doubles]:
    """For the `rows` in which chance decides: each branch's row, action and probability."""
    odds = probabilities(game, states[rows])
    places, actions = odds.nonzero()
    if np.bincount(origins[rows[places]]).max(initial=0) <= MOST_BRANCHES:
        return rows[places], actions, odds[places, actions]
    return rows, rolled(game, states[rows], rng.random(len(rows))), np.ones(len(rows))
