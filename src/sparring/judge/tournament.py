"""A round robin of players, or of one run's snapshots."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from os import PathLike
from pathlib import Path

import numpy as np

from sparring.agents.snapshots import snapshots_in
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


@dataclass(frozen=True)
class Tournament:
    """The result of a tournament."""

    game: str
    ratings: list[Rating]
    """Each player's `elo`, `interval` and `score`, in the order of entry. The ratings average 0."""
    cross_table: list[list[float | None]]
    """`cross_table[i][j]` is player i's score against player j."""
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
    also saved in the run as `ratings.json`. The other arguments are as in `match`.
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

    pairs = list(combinations(range(len(entrants)), 2))
    matches: list[Match] = []
    table = np.full((len(entrants), len(entrants)), np.nan)
    for i, j in pairs:
        if progress:
            progress(f"{names[i]} against {names[j]}", len(matches) / len(pairs))
        # The openings are shared, but not the luck: that would tie the matches' errors together.
        played = match(
            rules, entrants[i], entrants[j], games, opening_moves, sample, seed, stream=len(matches)
        )
        table[i, j], table[j, i] = played.score, 1 - played.score
        matches.append(played)

    elos, margins = ratings(len(entrants), {pair: m.evidence for pair, m in zip(pairs, matches, strict=True)})
    rated = [
        Rating(
            name, elo, (elo - margin, elo + margin), float(np.nanmean(table[i])), steps[i] if steps else None
        )
        for i, (name, elo, margin) in enumerate(zip(names, elos.tolist(), margins.tolist(), strict=True))
    ]
    saved_to = run / "ratings.json" if run else None
    if saved_to:
        rows = [{"steps": r.steps, "elo": r.elo, "interval": r.interval} for r in rated]
        write_atomically(saved_to, json.dumps({"game": rules.name, "games": games, "ratings": rows}) + "\n")
    cross_table = [[None if np.isnan(score) else score for score in row] for row in table.tolist()]
    return Tournament(rules.name, rated, cross_table, matches, saved_to)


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
