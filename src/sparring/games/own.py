"""Users' own games: from a file, from an installed package, or from a class."""

import traceback
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from sparring.errors import UserError
from sparring.rules.blame import blaming_user, explain
from sparring.rules.contract import Game
from sparring.user_files import check_complete, defined_in, is_subclass, most_derived

ENTRY_POINT_GROUP = "sparring.games"


def installed_games() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


def from_entry_point(entry: EntryPoint) -> Game:
    with blaming_user(f"loading the installed game {entry.name!r}"):
        kind = entry.load()
    if not is_subclass(kind, Game):
        raise UserError(f"The entry point {entry.name} = {entry.value} must be a subclass of sparring.Game.")
    found = from_class(kind)
    # Agent files find their game again by its name.
    if str(getattr(found, "name", "")).lower() != entry.name.lower():
        raise UserError(f'{entry.value} is installed as {entry.name!r}, so it needs `name = "{entry.name}"`.')
    return found


def from_file(path: Path) -> Game:
    """Run a Python file and make the one game that it defines. An edited file is run again."""
    if not path.is_file():
        raise UserError(f"There is no game file at {path}.")
    if path.suffix.lower() != ".py":
        raise UserError(f"A game is a name or a Python file that ends in .py, not {path}.")
    if len(games := most_derived(defined_in(path, Game))) != 1:
        names = ", ".join(sorted(kind.__name__ for kind in games)) or "none"
        raise UserError(f"{path} must define one subclass of sparring.Game, but has: {names}.")
    kind: type = games[0]
    return _the_game_of(kind)


def from_class(kind: type[Game]) -> Game:
    check_complete(kind)
    with blaming_user(f"{kind.__name__}()"):
        return kind()


def fault_of_own_game(error: Exception) -> str | None:
    """The error at the user's own line, if it came through a method that a user's game defines."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        built_in = frame.f_globals.get("__name__", "").startswith("sparring.")
        if isinstance(frame.f_locals.get("self"), Game) and not built_in:
            return explain(error, frame.f_code.co_name)
    return None


@cache
def _the_game_of(kind: type[Game]) -> Game:
    """A file that is named twice gives one game, whose rules are compiled once."""
    return from_class(kind)
