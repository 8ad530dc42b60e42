"""A match between two players, who take turns in each seat on the same openings and dice."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.arrays import Doubles, Ints, Mask
from sparring.cancelling import Cancelled, saving
from sparring.errors import UserError
from sparring.files import PathName, fresh_path
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.judge.intervals import Evidence, Trials, score_interval
from sparring.judge.openings import openings
from sparring.nets import NetLike
from sparring.players import PlayerLike
from sparring.players import player as find_player
from sparring.players.base import check_seed
from sparring.players.dice import Dice
from sparring.players.turns import Forfeit, play_out
from sparring.public import public
from sparring.records.games import GameRecord, write_games
from sparring.records.record import forfeit_tags, seat_tags
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of
from sparring.rules.results import DRAW, ONGOING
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
    """From 0 to 1: the share of the games won, with each draw shared among the seats."""
    score_interval: tuple[float, float]
    """The 95% confidence interval of the score."""
    as_first: WinsDrawsLosses
    as_second: WinsDrawsLosses
    distinct_games: int
    """How many of the games were different from one another."""
    repeats_count: bool
    """Whether a game that went like another is still fresh evidence, as after a new deal."""
    openings: int
    opening_moves: int
    mean_length: float
    """The mean number of turns in a game, counting both players'."""
    cut_off: int
    """How many games were stopped for going on too long. They count as draws."""
    evidence: Evidence
    """For ratings. Between equals its mean is a half, in any kind of game."""
    forfeits: list[Forfeited]
    """Games that an outside engine gave up. They count as its losses."""
    by_seat: list[WinsDrawsLosses]
    """A's results in each of the game's seats."""
    even_score: float
    """The `score` between equals: a half, or a third with three players, and so on."""
    apart: bool
    """Whether each played games of its own. A win is then a deal on which A scored more than B."""
    has_scores: bool
    """Whether the mean scores say more than the wins do: the game has scores, or has one player."""
    mean_score: float
    """What a game paid A, in the game's own units."""
    mean_score_interval: tuple[float, float]
    b_mean_score: float
    """What a game paid each of B's seats."""
    b_mean_score_interval: tuple[float, float]
    lead: float
    """A's mean score less B's."""
    lead_interval: tuple[float, float]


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
    apart: bool = False,
    save: PathName | None = None,
    stream: int = 0,
    net: NetLike | None = None,
    progress: Progress | None = None,
) -> Match:
    """Play `games` games between the players `a` and `b`, and return A's results.

    A takes each seat in turn, and B has all the others. Those games share their dice, and their opening of
    `opening_moves` random moves. With `a_first`, A always has the first seat. With `apart`, as always in a
    game for one, each plays `games` games alone, on the same deals. With `sample`, agents draw their moves
    from their policies. `save` names a new file for the games. Changing `stream` keeps the openings of
    `seed`, but changes the dice and the players' own random choices.
    """
    if not 1 <= games <= MOST_GAMES:
        raise UserError(f"--games must be from 1 to {MOST_GAMES:,}, not {games}.")
    check_seed(seed)
    path = None if save is None else fresh_path(save)
    rules = find_game(game)
    players = find_player(a, rules, progress, net=net), find_player(b, rules, progress, net=net)
    kind, apart = kind_of(rules), apart or rules.players == 1
    if apart and not kind.has_scores and rules.players > 1:
        raise UserError(f"--apart compares the players' scores, and {rules.name} is only won or lost.")
    deals, seating = _seating(rules.players, games, a_first, apart)
    needs_openings = kind.is_classic or not (kind.has_chance or kind.is_hidden or sample)
    if opening_moves is None and (apart or not needs_openings):
        opening_moves = 0
    book = openings(rules, int(deals[-1]) + 1, opening_moves, seed)
    batch = GameBatch.from_positions([rules.position()] * len(deals))
    for turns in book.turns:
        batch.replay(turns[deals % book.size])
    names = players[0].name, players[1].name
    rng = np.random.default_rng([seed, stream, 1])
    dice = Dice(deals, np.random.default_rng([seed, stream, 2])) if kind.has_chance else None
    forfeits: dict[int, Forfeit] = {}
    try:
        stopped = play_out(players, batch, seating, rng, sample, progress, forfeits, dice)
    except Cancelled:
        if path and len(batch.ongoing) < len(deals):
            _save(path, batch, names, seating, forfeits)
        raise
    finally:
        for player in players:
            player.release()
    if path:
        _save(path, batch, names, seating, forfeits)

    played = [batch.actions_of(row).tobytes() for row in range(len(deals))]
    # Few openings make few trials, however often they are played. A fresh deal is always a new one.
    repeats_count = kind.has_chance or not (kind.is_classic or book.turns)
    independent = int(deals[-1]) + 1 if repeats_count else _distinct_trials(played, deals)
    trials = Trials(deals[::2] if apart else deals, independent)
    return Match(
        game=rules.name,
        a=names[0],
        b=names[1],
        games=games,
        **_figures(batch, seating, stopped, trials, apart),
        distinct_games=len(set(zip(played[::2], played[1::2], strict=True)) if apart else set(played)),
        repeats_count=repeats_count,
        openings=book.size,
        opening_moves=len(book.turns),
        mean_length=float(batch.turns_played.mean()),
        cut_off=int(stopped.sum()),
        forfeits=[Forfeited(row + 1, each.player, each.reason) for row, each in forfeits.items()],
        apart=apart,
        has_scores=kind.has_scores or kind.players == 1,
    )


def _seating(seats: int, games: int, a_first: bool, apart: bool) -> tuple[Ints, Ints]:
    """For each game that is played: the number of its deal, and who has each seat, with 0 for A."""
    if apart:
        deals, owners = np.divmod(np.arange(2 * games), 2)
        return deals, owners[:, None].repeat(seats, axis=1)
    deals, seats_of_a = np.divmod(np.arange(games), 1 if a_first else seats)
    return deals, (np.arange(seats) != seats_of_a[:, None]).astype(np.int64)


def _distinct_trials(played: list[bytes], deals: Ints) -> int:
    """A last one that lacks some of its games is not counted."""
    size = int((deals == 0).sum())
    return len(set(zip(*(played[place::size] for place in range(size)), strict=False)))


def _figures(batch: GameBatch, seating: Ints, stopped: Mask, trials: Trials, apart: bool) -> dict[str, Any]:
    """The fields of a Match that follow from what its games paid."""
    kind, paid = kind_of(batch.game), batch.scores
    if apart:
        paid[stopped] = kind.lowest  # Nobody is there to draw with, and never ending must not pay.
        a_scores, b_scores = paid.mean(axis=1).reshape(-1, 2).T
        seats, even, results = np.zeros(len(a_scores), np.int64), 0.5, np.sign(a_scores - b_scores)
    else:
        seats, even = seating.argmin(axis=1), 1 / kind.players
        a_scores, b_scores = paid[seating == 0], paid[seating == 1].reshape(len(paid), -1).mean(axis=1)
        results = np.select([batch.outcomes == seats, batch.outcomes == DRAW], [1.0, 0.0], -1.0)
    wins = trials.evidence(np.where(results == 0, even, results > 0))
    # A mean of equal scores can be off in its last digit, and that is no lead.
    leads = np.where(np.isclose(a_scores, b_scores, rtol=1e-12, atol=0), 0.0, a_scores - b_scores)
    return {
        **vars(_tally(results)),
        "score": wins.mean,
        "score_interval": score_interval(wins),
        "as_first": _tally(results[seats == 0]),
        "as_second": _tally(results[seats == 1]),
        "by_seat": [_tally(results[seats == seat]) for seat in range(kind.players)],
        "even_score": even,
        "evidence": wins if kind.is_zero_sum else trials.evidence_of_leads(leads),
        "mean_score": float(a_scores.mean()),
        "mean_score_interval": trials.interval(a_scores, kind.lowest, kind.highest),
        "b_mean_score": float(b_scores.mean()),
        "b_mean_score_interval": trials.interval(b_scores, kind.lowest, kind.highest),
        "lead": float(leads.mean()),
        "lead_interval": trials.interval(leads, -2 * kind.spread, 2 * kind.spread),
    }


def _tally(results: Doubles) -> WinsDrawsLosses:
    return WinsDrawsLosses(*(int((results == result).sum()) for result in (1, 0, -1)))


def _save(
    path: Path, batch: GameBatch, names: tuple[str, str], seating: Ints, forfeits: dict[int, Forfeit]
) -> None:
    def record(row: int) -> GameRecord:
        seated = seat_tags(batch.game, [names[owner] for owner in seating[row]])
        tags = {"Event": "sparring match", "Round": row + 1, **seated}
        if row in forfeits:
            tags |= forfeit_tags(batch.outcomes[row], str(forfeits[row]))
        return GameRecord.from_position(batch.position(row), tags)

    with saving():
        write_games(path, map(record, np.flatnonzero(batch.outcomes != ONGOING).tolist()))
