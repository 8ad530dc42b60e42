"""Finding a game: built in, installed, or in a user's file."""

from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from weakref import WeakSet

from sparring.errors import UserError, unknown
from sparring.files import user_path
from sparring.games.own import from_class, from_entry_point, from_file, installed_games
from sparring.public import type_checked
from sparring.rules.contract import Game
from sparring.rules.declarations import check_declarations

BUILT_IN = {"connect4": "Connect4", "checkers": "Checkers", "othello": "Othello", "backgammon": "Backgammon"}
GAME_OF_PLAIN_FILES = "checkers"  # PDN is the one format whose files never name their game.

GameLike = Game | type[Game] | str | PathLike[str]

_accepted: WeakSet[Game] = WeakSet()


@type_checked
def game(name: GameLike) -> Game:
    """Find a game by its name, such as `connect4:6x5`, its Python file, its class or an instance.

    A file is run as Python, so pass only a name that you trust.
    """
    if isinstance(name, Game):
        return _accept(name)
    if isinstance(name, type) and issubclass(name, Game):
        return _accept(from_class(name))
    path = Path(str(name))
    if path.suffix.lower() == ".py" or len(path.parts) > 1:
        return _accept(from_file(user_path(path)))
    return named_game(str(name))


@cache
def named_game(name: str) -> Game:
    """A built-in or installed game. It never imports a path, so the name may come from anywhere."""
    wanted = name.strip().lower()
    family, colon, variant = wanted.partition(":")
    if family in BUILT_IN:
        kind = getattr(import_module(f"sparring.games.{family}"), BUILT_IN[family])
        if not colon or hasattr(kind, "variant"):
            found: Game = kind.variant(variant) if colon else kind()
            return found
    elif wanted in installed_games():
        return _accept(from_entry_point(installed_games()[wanted]))
    error = unknown("game", name, {*BUILT_IN, *installed_games()})
    raise UserError(f"{error} For a game of your own, give its .py file.")


def built_in_games() -> list[Game]:
    return [named_game(name) for name in BUILT_IN]


def _accept(own: Game) -> Game:
    """Agents and positions know their game by name, so only a built-in game may have a built-in name."""
    if own not in _accepted and not type(own).__module__.startswith(f"{__name__}."):
        check_declarations(own)
        if own.name.lower().partition(":")[0] in BUILT_IN:
            raise UserError(
                f"{type(own).__name__}: the name {own.name!r} belongs to a built-in game. "
                f'Choose another, such as `name = "my-{own.name}"`.'
            )
        _accepted.add(own)
    return own
