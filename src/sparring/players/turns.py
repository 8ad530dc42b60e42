"""The one place where a player takes a turn. Every command, the library and the browser come through here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sparring.arrays import Ints, Mask
from sparring.cancelling import interruptible
from sparring.errors import UserError
from sparring.players.dice import Dice
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of
from sparring.rules.perft import MOST_ACTIONS_A_MOVE
from sparring.rules.position import Position
from sparring.rules.results import DRAW, ONGOING
from sparring.tasks import Progress

if TYPE_CHECKING:
    from sparring.players.base import Player

LONGEST_GAME = 10_000  # A game is stopped as a draw after so many turns, or so many rolls in a row.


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
    seating: Ints,
    rng: np.random.Generator,
    sample: bool = False,
    progress: Progress | None = None,
    forfeits: dict[int, Forfeit] | None = None,
    dice: Dice | None = None,
) -> Mask:
    """Finish every game, and mark those that had to be stopped.

    `seating` says which of `players` has each seat: in one row for all the games, or in a row for each.
    `forfeits` receives the games that a player gave up, by row. Without `dice`, each game has its own.
    """
    count = len(games.states)
    seating, stopped = np.broadcast_to(seating, (count, games.game.players)), np.zeros(count, np.bool_)
    at_once = 1 if any(player.one_game_at_a_time for player in players) else count
    if not dice and kind_of(games.game).has_chance:
        dice = Dice(np.arange(count), rng)
    while playing := len(games.ongoing):
        if progress:
            progress("Playing", 1 - playing / count)
        for index, player in enumerate(players):
            if dice:
                endless = roll_on(games, dice)
                games.outcomes[endless], stopped[endless] = DRAW, True
            rows = games.ongoing[:at_once]
            if len(rows := rows[seating[rows, games.movers[rows]] == index]):
                sides = games.movers[rows]
                try:
                    play_turn(player, games, rng, rows, sample)
                except Forfeit as forfeit:
                    if forfeits is None or len(rows) > 1 or games.game.players != 2:
                        raise
                    games.outcomes[rows], forfeits[int(rows[0])] = 1 - sides, forfeit
                endless = rows[(games.turns_played[rows] >= LONGEST_GAME) & (games.outcomes[rows] == ONGOING)]
                games.outcomes[endless], stopped[endless] = DRAW, True
    return stopped


def roll_on(games: GameBatch, dice: Dice) -> Ints:
    """Let chance move in every game until a player is to choose. Gives the rows in which it never stops."""
    rows, run = games.ongoing, 0
    while len(rows := rows[games.by_chance[rows] & (games.outcomes[rows] == ONGOING)]) and run < LONGEST_GAME:
        dice.roll(games, rows)
        run += 1
    return rows
