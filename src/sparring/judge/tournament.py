"""A round robin of players, or of one run's snapshots."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from os import PathLike
from pathlib import Path

import numpy as np

from sparring.agents.snapshots import snapshots_in
from sparring.arrays import Doubles
from sparring.errors import UserError
from sparring.files import write_atomically
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.judge.match import Match, match
from sparring.judge.ratings import ratings
from sparring.nets import NetLike
from sparring.players import PlayerLike, agent_path, is_built_in
from sparring.players import player as find_player
from sparring.players.gtp import is_engine
from sparring.players.simple import is_cooperative
from sparring.public import public
from sparring.tasks import Progress

MOST_PLAYERS = 100


@dataclass(frozen=True)
class Rating:
    player: str
    elo: float
    interval: tuple[float, float]
    score: float
    """Over all of its games."""
    steps: int | None
    """For a snapshot."""
    mean_score: float
    """What a game paid it, in the game's own units."""
    mean_score_interval: tuple[float, float]


@dataclass(frozen=True)
class Tournament:
    """The result of a tournament."""

    game: str
    ratings: list[Rating]
    """Each player's `elo`, `interval` and `score`, in the order of entry. The ratings average 0."""
    cross_table: list[list[float | None]]
    """`cross_table[i][j]` is player i's score against player j, who has all the other seats."""
    mean_scores: list[list[float | None]]
    """The same for player i's mean score."""
    matches: list[Match]
    saved_to: Path | None


@public
def tournament(
    game: GameLike,
    players: Sequence[PlayerLike] | str | PathLike[str],
    games: int = 100,
    opening_moves: int | None = None,
    sample: bool = False,
    seed: int = 0,
    *,
    snapshots: int = 12,
    net: NetLike | None = None,
    progress: Progress | None = None,
) -> Tournament:
    """Play a match of `games` games between every two players, and give each player an Elo rating.

    If `players` is one run folder, up to `snapshots` of its snapshots play each other, and the ratings are
    also saved in the run as `ratings.json`. With three or more seats, two players have two matches, so that
    each is once the player who is outnumbered. In a game for one, or a cooperative one, all play apart, on
    the same deals. The other arguments are as in `match`.
    """
    rules = find_game(game)
    specs: list[PlayerLike] = [players] if isinstance(players, str | PathLike) else list(players)
    run, steps = None, []
    only = specs[0] if len(specs) == 1 else None
    if isinstance(only, str | PathLike) and not (is_built_in(only) or is_engine(only)):
        run, budget = agent_path(str(only))
        chosen = _snapshots(run, snapshots)
        steps, specs = [int(path.stem) for path in chosen], [f"{p}@{budget}" if budget else p for p in chosen]
    if not 2 <= len(specs) <= MOST_PLAYERS:
        raise UserError(f"A tournament takes 2 to {MOST_PLAYERS} players, or one run folder with snapshots.")
    entrants = [find_player(spec, rules, progress, net=net) for spec in specs]
    names = [f"{count:,} steps" for count in steps] or [entrant.name for entrant in entrants]
    names = [
        f"{name} #{names[:i].count(name) + 1}" if name in names[:i] else name for i, name in enumerate(names)
    ]

    count, apart = len(entrants), is_cooperative(rules)
    both_ways = rules.players > 2 and not apart
    matches: dict[tuple[int, int], Match] = {}
    for i, j in (pairs := list((permutations if both_ways else combinations)(range(count), 2))):
        if progress:
            progress(f"{names[i]} against {names[j]}", len(matches) / len(pairs))
        # The openings are shared, but not the luck: that would tie the matches' errors together.
        stream = 0 if apart else len(matches)
        matches[i, j] = match(
            rules, entrants[i], entrants[j], games, opening_moves, sample, seed, apart=apart, stream=stream
        )

    elos, margins = ratings(count, {pair: played.evidence for pair, played in matches.items()})
    if apart:  # Two matches of one player then share its luck, which makes a correlation of about a third.
        margins *= np.sqrt((count + 1) / 3)
    table = _table(count, matches, both_ways)
    rated = [
        Rating(
            names[i],
            elo,
            (elo - margin, elo + margin),
            float(np.nanmean(table[i, :, 0])),
            steps[i] if steps else None,
            *_pooled(np.delete(table[i, :, 1:], i, axis=0)[: 1 if apart else None]),
        )
        for i, (elo, margin) in enumerate(zip(elos.tolist(), margins.tolist(), strict=True))
    ]
    saved_to = run / "ratings.json" if run else None
    if saved_to:
        rows = [{"steps": r.steps, "elo": r.elo, "interval": r.interval} for r in rated]
        write_atomically(saved_to, json.dumps({"game": rules.name, "games": games, "ratings": rows}) + "\n")
    scores, mean_scores = (
        [[None if np.isnan(entry) else entry for entry in row] for row in table[..., layer].tolist()]
        for layer in (0, 1)
    )
    return Tournament(rules.name, rated, scores, mean_scores, list(matches.values()), saved_to)


def _table(count: int, matches: dict[tuple[int, int], Match], both_ways: bool) -> Doubles:
    """For each player and opponent: the score, the mean score, and the ends of that one's interval."""
    table = np.full((count, count, 4), np.nan)
    for (i, j), played in matches.items():
        table[i, j] = played.score, played.mean_score, *played.mean_score_interval
        if not both_ways:
            table[j, i] = 1 - played.score, played.b_mean_score, *played.b_mean_score_interval
    return table


def _pooled(rows: Doubles) -> tuple[float, tuple[float, float]]:
    """The mean of independent means, and its interval, from a row for each: the mean and its own ends."""
    mean = float(rows[:, 0].mean())
    below, above = (np.linalg.norm(rows[:, 1:] - rows[:, :1], axis=0) / len(rows)).tolist()
    return mean, (mean - below, mean + above)


def _snapshots(run: Path, most: int) -> list[Path]:
    """Evenly spread among those that the run has, with the first and the last."""
    if most < 2:
        raise UserError(f"--snapshots must be at least 2, not {most}.")
    found = list(snapshots_in(run).values())
    if len(found) < 2:
        raise UserError(
            f"{run} has {len(found)} snapshots. A tournament takes a run with 2, or more players."
        )
    return [found[round(index)] for index in np.linspace(0, len(found) - 1, min(most, len(found)))]
