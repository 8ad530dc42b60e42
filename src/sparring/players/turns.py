"""The one place where a player takes a turn. Every command, the library and the browser come through here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import Ints
from sparring.cancelling import interruptible
from sparring.errors import UserError
from sparring.rules.game_batch import GameBatch
from sparring.rules.perft import MOST_ACTIONS_A_MOVE
from sparring.rules.position import Position
from sparring.rules.results import DRAW, ONGOING
from sparring.tasks import Progress

if TYPE_CHECKING:
    from sparring.players.base import Player

LONGEST_GAME = 10_000  # In turns. A game that goes on after so many is stopped, and counts as a draw.


class Forfeit(UserError):
    """A player resigned or broke down. In a match that loses it the game, and elsewhere it is an error."""

    def __init__(self, player: str, reason: str) -> None:
        super().__init__(player, reason)
        self.player, self.reason = player, reason

    def __str__(self) -> str:
        return f"{self.player} forfeits: it {self.reason}."


def play_turn(
    player: "Player",
    games: GameBatch,
    rng: np.random.Generator,
    rows: Ints | None = None,
    sample: bool = False,
) -> None:
    """The player makes one whole move in each of `rows`; by default, in every unfinished game."""
    rows = games.ongoing if rows is None else rows
    for _ in range(MOST_ACTIONS_A_MOVE):
        games.play(rows, player.act_in_games(games, rows, rng, sample))
        if not len(rows := rows[games.mid_turn[rows]]):
            return
    raise UserError(f"A move of {games.game.name} never ends: mid_turn stays true.")


@interruptible
def after_turn(player: "Player", position: Position, rng: np.random.Generator, sample: bool) -> Position:
    """One game after the player's move."""
    games = GameBatch.from_positions([position])
    play_turn(player, games, rng, sample=sample)
    return games.position(0)


def play_out(
    players: Sequence["Player"],
    games: GameBatch,
    seats: Ints,
    rng: np.random.Generator,
    sample: bool = False,
    progress: Progress | None = None,
    forfeits: dict[int, Forfeit] | None = None,
) -> int:
    """Finish every game, and count those that had to be stopped.

    `seats` gives the side that the first of `players` has in each game. The others follow in order.
    `forfeits` receives the games that a player gave up, by row.
    """
    sides, stopped = [(seats + index) % len(players) for index in range(len(players))], 0
    at_once = 1 if any(player.one_game_at_a_time for player in players) else len(seats)
    while playing := len(games.ongoing):
        if progress:
            progress("Playing", 1 - playing / len(seats))
        for player, side in zip(players, sides, strict=True):
            while len(rows := np.flatnonzero(games.by_chance & (games.outcomes == ONGOING))):
                games.roll(rows, rng.random(len(rows)))
            rows = games.ongoing[:at_once]
            if len(rows := rows[games.movers[rows] == side[rows]]):
                try:
                    play_turn(player, games, rng, rows, sample)
                except Forfeit as forfeit:
                    if forfeits is None or len(rows) > 1:
                        raise
                    games.outcomes[rows], forfeits[int(rows[0])] = 1 - side[rows], forfeit
                if games.turns_played.max() >= LONGEST_GAME:
                    endless = (games.turns_played >= LONGEST_GAME) & (games.outcomes == ONGOING)
                    games.outcomes[endless], stopped = DRAW, stopped + int(endless.sum())
    return stopped
