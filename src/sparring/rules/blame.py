"""Errors in a user's game, told at the user's own line."""

import linecache
import site
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sparring.cancelling import Cancelled
from sparring.errors import UserError

_LIBRARIES = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    "<frozen",
)


def is_library_file(filename: str) -> bool:
    return filename.startswith(_LIBRARIES)


def at_line(filename: str, line: int, problem: str) -> str:
    linecache.checkcache(filename)
    source = linecache.getline(filename, line).strip()
    return f"{filename}, line {line}: {problem}" + (f"\n    {source}" if source else "")


def at_function(function: Callable[..., Any], problem: str) -> str:
    """Cite the `def` line, which follows the decorators that Python counts as a function's start."""
    filename, line = function.__code__.co_filename, function.__code__.co_firstlineno
    linecache.checkcache(filename)
    while linecache.getline(filename, line).lstrip().startswith("@"):
        line += 1
    return at_line(filename, line, problem)


def explain(error: BaseException, doing: str) -> str:
    """An exception from plain Python, at the innermost line that is no library's."""
    problem = f"{doing} raised {type(error).__name__}"
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return at_line(error.filename, error.lineno, f"{problem}: {error.msg}")
    problem += f": {error}" if str(error) else ""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not is_library_file(frame.filename)]
    return at_line(own[-1].filename, own[-1].lineno or 0, problem) if own else problem


@contextmanager
def blaming_user(doing: str) -> Iterator[None]:
    """Run a user's Python, and turn whatever it raises into a UserError."""
    try:
        yield
    except (UserError, Cancelled):
        raise
    except (Exception, SystemExit) as error:
        raise UserError(explain(error, doing)) from error
