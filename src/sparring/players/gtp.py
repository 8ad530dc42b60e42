"""An outside engine that speaks GTP, as a player."""

import re
import weakref
from functools import partial

from sparring.errors import UserError
from sparring.gtp.controller import Controller
from sparring.gtp.process import EngineFailed
from sparring.players.budget import read_budget
from sparring.players.function import FunctionPlayer
from sparring.players.turns import Forfeit
from sparring.rules.contract import Game
from sparring.rules.position import Position

SECONDS = 60.0


def is_engine(spec: object) -> bool:
    """Whether it is `gtp:COMMAND` or `gtp@LIMIT:COMMAND`. Only a user may name one: it runs a program."""
    return isinstance(spec, str) and bool(re.match(r"\s*gtp(@[^:/]*)?:", spec, re.IGNORECASE))


class GtpPlayer(FunctionPlayer):
    one_game_at_a_time = True

    def __init__(self, game: Game, name: str) -> None:
        kind, _, command = name.partition(":")
        _, at, limit = kind.partition("@")
        if at and not limit.lower().endswith("s"):
            raise UserError(f"Player {name!r} takes only a time limit after @, as in gtp@300s:COMMAND.")
        seconds = read_budget(limit, name, "", 0)[1] if at else None
        self.controller = Controller(game, command, seconds or SECONDS)
        super().__init__(game, name, partial(_move, self.controller, name))
        weakref.finalize(self, self.controller.stop)

    def release(self) -> None:
        self.controller.stop()


def _move(controller: Controller, name: str, position: Position) -> str:
    """Not a method: a player that referred to itself would keep its engine until a garbage collection."""
    try:
        return controller.move(position)
    except EngineFailed as failure:
        raise Forfeit(name, str(failure)) from None
