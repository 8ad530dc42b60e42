"""A match between two players, on paired openings."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.arrays import Ints
from sparring.cancelling import Cancelled, saving
from sparring.errors import UserError
from sparring.files import PathName, fresh_path
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.judge.intervals import Evidence, score_interval
from sparring.judge.openings import openings
from sparring.nets import NetLike
from sparring.players import PlayerLike
from sparring.players import player as find_player
from sparring.players.base import check_seed
from sparring.players.turns import Forfeit, play_out
from sparring.public import public
from sparring.records.games import GameRecord, write_games
from sparring.records.record import forfeit_tags, seat_tags
from sparring.rules.game_batch import GameBatch
from sparring.rules.results import ONGOING
from sparring.tasks import Progress

MOST_GAMES = 100_000


@dataclass(frozen=True)
class WinsDrawsLosses:
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class Forfeited:
    number: int
    """The game's, from 1."""
    player: str
    reason: str
    """What the player did, such as `resigned`."""


@dataclass(frozen=True)
class Match:
    """The result of a match. Wins, losses and the score are player A's."""

    game: str
    a: str
    b: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    """From 0 to 1, with a draw counted as half a win."""
    score_interval: tuple[float, float]
    """The 95% confidence interval of the score."""
    as_first: WinsDrawsLosses
    as_second: WinsDrawsLosses
    distinct_games: int
    """How many of the games were different from one another."""
    openings: int
    opening_moves: int
    mean_length: float
    """The mean number of turns in a game, counting both players'."""
    cut_off: int
    """How many games were stopped for going on too long. They count as draws."""
    evidence: Evidence
    forfeits: list[Forfeited]
    """Games that an outside engine gave up. They count as its losses."""


@public
def match(
    game: GameLike,
    a: PlayerLike,
    b: PlayerLike,
    games: int = 100,
    opening_moves: int | None = None,
    sample: bool = False,
    seed: int = 0,
    *,
    a_first: bool = False,
    save: PathName | None = None,
    stream: int = 0,
    net: NetLike | None = None,
    progress: Progress | None = None,
) -> Match:
    """Play `games` games between the players `a` and `b`, and return A's results.

    Games start from random openings of `opening_moves` moves, and each opening is played from both sides.
    With `a_first`, A always has the first player's side. With `sample`, agents draw their moves from their
    policies. `save` names a new file for the games. Changing `stream` keeps the openings of `seed`, but
    changes the players' own random choices.
    """
    if not 1 <= games <= MOST_GAMES:
        raise UserError(f"--games must be from 1 to {MOST_GAMES:,}, not {games}.")
    check_seed(seed)
    path = None if save is None else fresh_path(save)
    rules = find_game(game)
    players = find_player(a, rules, progress, net=net), find_player(b, rules, progress, net=net)
    trials, seats = np.divmod(np.arange(games), 1 if a_first else 2)
    book = openings(rules, int(trials[-1]) + 1, opening_moves, seed)
    batch = GameBatch.from_positions([rules.position()] * games)
    for turns in book.turns:
        batch.replay(turns[trials % book.size])
    names = players[0].name, players[1].name
    rng = np.random.default_rng([seed, stream, 1])
    forfeits: dict[int, Forfeit] = {}
    try:
        cut_off = play_out(players, batch, seats, rng, sample, progress, forfeits)
    except Cancelled:
        if path and len(batch.ongoing) < games:
            _save(path, batch, names, seats, forfeits)
        raise
    finally:
        for player in players:
            player.release()
    if path:
        _save(path, batch, names, seats, forfeits)

    points = (batch.scores[np.arange(games), seats].astype(np.float64) + 1) / 2
    played = [batch.actions_of(row).tobytes() for row in range(games)]
    distinct_trials = set(played) if a_first else set(zip(played[::2], played[1::2], strict=False))
    by_trial = np.bincount(trials, points) / np.bincount(trials)
    evidence = Evidence(float(points.mean()), float(by_trial.var()), max(len(distinct_trials), 1))
    return Match(
        game=rules.name,
        a=names[0],
        b=names[1],
        games=games,
        **vars(_tally(points)),
        score=evidence.mean,
        score_interval=score_interval(evidence),
        as_first=_tally(points[seats == 0]),
        as_second=_tally(points[seats == 1]),
        distinct_games=len(set(played)),
        openings=book.size,
        opening_moves=len(book.turns),
        mean_length=float(batch.turns_played.mean()),
        cut_off=cut_off,
        evidence=evidence,
        forfeits=[Forfeited(row + 1, each.player, each.reason) for row, each in forfeits.items()],
    )


def _tally(points: np.ndarray) -> WinsDrawsLosses:
    return WinsDrawsLosses(*(int((points == worth).sum()) for worth in (1, 0.5, 0)))


def _save(
    path: Path, batch: GameBatch, names: tuple[str, str], seats: Ints, forfeits: dict[int, Forfeit]
) -> None:
    def record(row: int) -> GameRecord:
        seated = seat_tags(batch.game, names[::-1] if seats[row] else names)
        tags = {"Event": "sparring match", "Round": row + 1, **seated}
        if row in forfeits:
            tags |= forfeit_tags(batch.outcomes[row], str(forfeits[row]))
        return GameRecord.from_position(batch.position(row), tags)

    with saving():
        write_games(path, map(record, np.flatnonzero(batch.outcomes != ONGOING).tolist()))
