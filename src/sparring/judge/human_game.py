"""One game between a person and a player, with undo and hints."""

import numpy as np

from sparring.errors import UserError
from sparring.players.base import Player
from sparring.players.turns import Forfeit, after_turn
from sparring.records.record import GameRecord, forfeit_tags, seat_tags
from sparring.rules.position import Position


class HumanGame:
    def __init__(
        self, player: Player, side: str, start: Position, seed: int | None = None, sample: bool = False
    ) -> None:
        """`side` is the person's: `first`, `second`, `random`, or the game's own name for it."""
        self.player, self.position, self.sample = player, start, sample
        self.forfeit: Forfeit | None = None
        self._rng, self._start = np.random.default_rng(seed), start
        sides = {"first": 0, "second": 1, "1": 0, "2": 1, "random": int(self._rng.integers(2))}
        sides |= {name.lower(): index for index, name in enumerate(player.game.sides)}
        if side.lower() not in sides:
            raise UserError(f"Unknown side {side!r}. Choose from: {', '.join(sides)}.")
        self.side = sides[side.lower()]

    def reply(self) -> str:
        """Let the player move, and give its move. A Forfeit ends the game."""
        try:
            self.position = after_turn(self.player, self.position, self._rng, self.sample)
        except Forfeit as forfeit:
            self.forfeit = forfeit
            raise
        return str(self.position.last_move)

    def hint(self) -> str:
        return str(after_turn(self.player, self.position, self._rng, sample=False).last_move)

    def play(self, move: str) -> None:
        self.position = self.position.play(move)

    def undo(self) -> None:
        """Go back to before the person's last move."""
        since_start = self.position.history[len(self._start.history) - 1 : -1]
        if not (own := [position for position in since_start if position.mover == self.side]):
            raise UserError("You have no move to take back.")
        self.position = own[-1]

    def record(self) -> GameRecord:
        names = ("Human", self.player.name)[:: -1 if self.side else 1]
        tags = {"Event": "sparring play", **seat_tags(self.player.game, names)}
        if self.forfeit:
            tags |= forfeit_tags(self.side, str(self.forfeit))
        return GameRecord.from_position(self.position, tags)
