"""One game between a person and a player, who takes every other seat, with undo and hints."""

from typing import NamedTuple

import numpy as np

from sparring.errors import UserError
from sparring.judge.analyse import Analysis, analyse_position
from sparring.players.base import Player
from sparring.players.levels import unblurred
from sparring.players.turns import Forfeit, after_turn
from sparring.records.record import GameRecord, forfeit_tags, seat_tags
from sparring.rules.kinds import ORDINALS
from sparring.rules.position import Move, Position
from sparring.tasks import Progress


class SeenMove(NamedTuple):
    """A move that the person is told of."""

    name: str
    mover: int
    by_chance: bool


class HumanGame:
    def __init__(
        self, player: Player, side: str, start: Position, seed: int | None = None, sample: bool = False
    ) -> None:
        """`side` is the person's: `first`, `second` and so on, `random`, or the game's own name for it."""
        self.player, self.position, self.sample = player, start, sample
        self.forfeit: Forfeit | None = None
        self.name = "Human"
        self._rng, self._start = np.random.default_rng(seed), start
        # Hints leave the dice as they are. They never go back either, so an undo shows no roll to come.
        (self._dice,) = self._rng.spawn(1)
        seats = range(player.game.players)
        sides = {ORDINALS[seat]: seat for seat in seats} | {str(seat + 1): seat for seat in seats}
        sides["random"] = int(self._rng.integers(len(seats)))
        sides |= {name.lower(): seat for seat, name in enumerate(player.game.sides)}
        if side.lower() not in sides:
            raise UserError(f"Unknown side {side!r}. Choose from: {', '.join(sides)}.")
        self.side = sides[side.lower()]

    @property
    def is_waiting(self) -> bool:
        """Whether chance or the player is to move."""
        return not self.position.result and (self.position.is_chance or self.position.mover != self.side)

    @property
    def is_secret(self) -> bool:
        """Whether the position's moves and state must be kept from the person."""
        return self.position.game.hidden and not self.position.result

    def go_on(self) -> list[SeenMove]:
        """Let chance or the player move, and give what the person sees of that."""
        before = self.position
        if before.is_chance:
            self.position = before.roll(self._dice)
        else:
            self.reply()
        position, seen = self.position, list[SeenMove]()
        while position is not before and position.previous:
            seen[:0] = self._seen(position.previous, str(position.last_move))
            position = position.previous
        return seen

    def reply(self) -> str:
        """Let the player move, and give its move. A Forfeit ends the game."""
        try:
            self.position = after_turn(self.player, self.position, self._rng, self.sample)
        except Forfeit as forfeit:
            self.forfeit = forfeit
            raise
        return str(self.position.last_move)

    def options(self) -> dict[str, Move]:
        return self.position.options()

    def hint(self) -> str:
        return str(after_turn(unblurred(self.player), self.position, self._rng, sample=False).last_move)

    def analysis(self, progress: Progress | None = None) -> Analysis:
        return analyse_position(unblurred(self.player), self.position, progress=progress)

    def play(self, move: str) -> None:
        self.position = self.position.play(move)

    def undo(self) -> None:
        """Go back to before the person's last move."""
        since_start = self.position.history[len(self._start.history) - 1 : -1]
        if not (own := [each for each in since_start if each.mover == self.side and not each.is_chance]):
            raise UserError("You have no move to take back.")
        self.position = own[-1]

    def record(self) -> GameRecord:
        game = self.player.game
        names = [self.name if seat == self.side else self.player.name for seat in range(game.players)]
        tags = {"Event": "sparring play", **seat_tags(game, names)}
        if self.forfeit:
            tags |= forfeit_tags(self.side, str(self.forfeit))
        return GameRecord.from_position(self.position, tags)

    def _seen(self, before: Position, move: str) -> list[SeenMove]:
        return [SeenMove(move, before.mover, before.is_chance)]
