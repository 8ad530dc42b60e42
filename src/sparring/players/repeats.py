"""Not throwing a won game away by repetition. A state has no history, so no network can see that coming."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from sparring.arrays import Floats, Ints, States
from sparring.rules.batch import step
from sparring.rules.contract import Game
from sparring.rules.position import Position

TimesSeen = Callable[[Ints, States], Ints]
"""Given rows of a batch and a state for each: how often that row's game has already been in that state."""


def times_seen_in(positions: Sequence[Position]) -> TimesSeen:
    game = positions[0].game
    met = [Counter(earlier.repetition_key for earlier in position.history) for position in positions]
    return lambda rows, states: np.array(
        [met[row][game.repetition_key(state)] for row, state in zip(rows, states, strict=True)]
    )


def minding_repeats(
    game: Game, states: States, actions: Ints, action_values: Floats, seen: TimesSeen
) -> Ints:
    """Where an action repeats a position, choose again, with each repeat valued nearer to a draw."""
    rows = np.arange(len(states))
    rows = rows[(seen(rows, step(game, states, actions)[0]) > 0) & (action_values[rows, actions] > 0)]
    if not len(rows):
        return actions
    values = action_values[rows]
    places, options = np.nonzero(~np.isnan(values))
    repeats = seen(rows[places], step(game, states[rows[places]], options)[0])
    values[places, options] *= (1 - repeats / max(game.repetitions_to_draw - 1, 1)).clip(min=0)
    wiser = actions.copy()
    wiser[rows] = np.nanargmax(values, axis=1)
    return wiser
