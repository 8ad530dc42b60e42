"""The built-in games, and finding a game by name."""

from functools import cache
from importlib import import_module
from os import PathLike

from sparring.errors import unknown
from sparring.rules.contract import Game

BUILT_IN = {"connect4": "Connect4", "checkers": "Checkers", "othello": "Othello"}

GameLike = Game | str | PathLike[str]


def game(name: GameLike) -> Game:
    """The game called `name`, such as `connect4` or `connect4:6x5`."""
    return name if isinstance(name, Game) else named_game(str(name))


@cache
def named_game(name: str) -> Game:
    """A built-in game. It never imports a path, so the name may come from a file or a request."""
    family, colon, variant = name.strip().lower().partition(":")
    if family not in BUILT_IN:
        raise unknown("game", name, BUILT_IN)
    kind = getattr(import_module(f"sparring.games.{family}"), BUILT_IN[family])
    if colon and not hasattr(kind, "variant"):
        raise unknown("game", name, BUILT_IN)
    found: Game = kind.variant(variant) if colon else kind()
    return found
