"""Users' own games: from a file, from an installed package, or from a class."""

import hashlib
import inspect
import sys
import traceback
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from sparring.errors import UserError
from sparring.rules.blame import blaming_user, explain
from sparring.rules.contract import Game

ENTRY_POINT_GROUP = "sparring.games"


def installed_games() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


def from_entry_point(entry: EntryPoint) -> Game:
    with blaming_user(f"loading the installed game {entry.name!r}"):
        kind = entry.load()
    if not _is_game_class(kind):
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
    return _from_source(path.resolve(), path.read_bytes())


def from_class(kind: type[Game]) -> Game:
    if inspect.isabstract(kind):
        raise UserError(f"{kind.__name__} must also define: {', '.join(sorted(kind.__abstractmethods__))}.")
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
def _from_source(path: Path, source: bytes) -> Game:
    # Not `import`: its bytecode cache can miss a quick edit, and the file's name may be another module's.
    module = ModuleType("sparring_game_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with blaming_user(f"loading {path.name}"):
        exec(compile(source, path, "exec"), vars(module))
    defined = {
        kind for kind in vars(module).values() if _is_game_class(kind) and kind.__module__ == module.__name__
    }
    games = [kind for kind in defined if not any(kind in other.__mro__[1:] for other in defined)]
    if len(games) != 1:
        names = ", ".join(sorted(kind.__name__ for kind in games)) or "none"
        raise UserError(f"{path} must define one subclass of sparring.Game, but has: {names}.")
    return from_class(games[0])


def _is_game_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Game)
