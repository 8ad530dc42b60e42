"""Fitting a run to the size of its game. All of it is counted and none timed, so a seeded run repeats."""

from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparring.methods.settings import Settings
from sparring.rules.batch import random_actions, starts, step, view
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING

SAMPLE_GAMES, LONGEST_SAMPLE = 8, 10_000
USUAL_LENGTH = 200  # The methods' own discounts suit games of up to this many actions.
MOST_WORK_A_BATCH, LEAST_STEPS_A_BATCH, LEAST_WORK_A_TASK = 2e8, 8192, 2e5
MOST_BYTES_A_BATCH = 2**30


class TypicalGame(NamedTuple):
    length: float
    step_bytes: int
    """What self-play records of each step."""
    work: float
    """Roughly the cells and state words that looking ahead from each of its steps touches."""

    @property
    def least_games_a_task(self) -> int:
        """Fewer would cost more to hand to a thread than to play."""
        return int(1 + LEAST_WORK_A_TASK // self.work)


@lru_cache(maxsize=8)
def typical_game(game: Game) -> TypicalGame:
    """From a few seeded random games."""
    rng, states, steps, options = np.random.default_rng(0), starts(game, SAMPLE_GAMES), 0, 0
    size = game.cell_count + states.shape[1]
    while len(states) and steps < SAMPLE_GAMES * LONGEST_SAMPLE:
        masks = view(game, states).masks
        steps, options = steps + len(states), options + int(masks.sum())
        states, outcomes = step(game, states, random_actions(masks, rng))
        states = states[outcomes == ONGOING]
    step_bytes = 8 * states.shape[1] + game.cell_count + game.actions + 64
    return TypicalGame(
        steps / SAMPLE_GAMES, step_bytes, (options * size + steps * game.actions) / SAMPLE_GAMES
    )


def fitted(settings: Settings, game: Game, given: Container[str]) -> Settings:
    """Smaller batches for a costly game, and a gentler discount for a long one, unless they are `given`."""
    typical = typical_game(game)
    affordable = max(MOST_WORK_A_BATCH / typical.work, LEAST_STEPS_A_BATCH / typical.length, 16)
    defaults = {
        "games": min(settings.games, int(affordable)),
        "discount": settings.discount ** min(USUAL_LENGTH / typical.length, 1),
    }
    return settings.model_copy(update={name: value for name, value in defaults.items() if name not in given})


def games_in_batch(most: int, typical: TypicalGame, games_so_far: int, steps_so_far: int) -> int:
    """Small at first: the early weights go stale fastest, and a short run ends near its budget."""
    growing = max(min(max(games_so_far, 8), 64), games_so_far // 32)
    length = steps_so_far / games_so_far if games_so_far else typical.length
    return max(1, min(most, growing, int(MOST_BYTES_A_BATCH / (length * typical.step_bytes))))
