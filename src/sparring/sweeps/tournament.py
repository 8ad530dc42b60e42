"""Rating runs by games between their final agents.

A score against a fixed opponent soon reaches 100%, and the rating that a run logs rests on opponents that
depend on its spare time. Games between the agents put all of them on one scale, however strong they are.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations
from pathlib import Path

import numpy as np

from sparring.judge.intervals import Z
from sparring.judge.match import match
from sparring.judge.ratings import ratings
from sparring.players.base import Player
from sparring.players.simple import is_cooperative
from sparring.sweeps.statistics import Rated
from sparring.sweeps.trials import Trial
from sparring.tasks import Progress

MOST_IN_A_ROUND_ROBIN = 16
# Each agent plays this share of the games that a run trained on, so a slow game gets a short tournament.
SHARE_OF_TRAINING, GAMES_AN_AGENT = 0.2, (100, 2000)


def pairings(count: int) -> list[tuple[int, int]]:
    """Every pair. In a large field, those that sit a power of 2 apart round a table."""
    return [
        (i, j)
        for i, j in combinations(range(count), 2)
        if count <= MOST_IN_A_ROUND_ROBIN or min(j - i, count - (j - i)).bit_count() == 1
    ]


def play_tournament(
    trials: Sequence[Trial], player_of: Callable[[Trial], Player], progress: Progress | None
) -> dict[Path, Rated]:
    pairs, loaded = pairings(len(trials)), lru_cache(MOST_IN_A_ROUND_ROBIN)(player_of)
    trained = np.median([trial.values("games")[-1] for trial in trials])
    each = np.clip(SHARE_OF_TRAINING * np.nan_to_num(trained), *GAMES_AN_AGENT)
    openings = int(np.ceil(each * len(trials) / len(pairs) / 4))  # Two games each, which two agents share.
    results = {}
    for number, (i, j) in enumerate(pairs):
        if progress:
            progress("Playing the agents against each other", number / len(pairs))
        a, b = loaded(trials[i]), loaded(trials[j])
        game, apart = a.game, is_cooperative(a.game)
        if game.players > 2 and not apart:  # Each is once the one who is outnumbered.
            games = openings + -openings % game.players
            results[i, j] = match(game, a, b, games, seed=number).evidence
            results[j, i] = match(game, b, a, games, seed=number, stream=1).evidence
        else:
            results[i, j] = match(game, a, b, 2 * openings, seed=number, apart=apart).evidence
    elos, margins = ratings(len(trials), results)
    return {
        trial.run.folder: Rated(elo, margin / Z)
        for trial, elo, margin in zip(trials, elos.tolist(), margins.tolist(), strict=True)
    }
