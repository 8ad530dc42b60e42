"""Errors in a user's game, told at the user's own line."""

import dis
import linecache
import os
import re
import site
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sparring.errors import UserError

_LIBRARIES = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    "<frozen",
)
# How Numba cites a line, in `File "game.py", line 7` and in `During: typing of call at game.py (7)`.
_CITED = re.compile(r'^File "(.+)", line (\d+)|(?:^During: .*? at|Raised from) (.+) \((\d+)\)', re.MULTILINE)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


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


def explain_compiling(error: Exception, rule: Callable[..., Any], name: str) -> str:
    """The gist of Numba's pages of text, at the first line of the user's that they cite."""
    text = _COLOURS.sub("", str(error))
    lines = (line.strip() for line in text.splitlines())
    gist = next((line for line in lines if line and not line.startswith("Failed in")), type(error).__name__)
    if re.search(r"No conversion from none to .*return_value", gist):
        return at_function(rule, f"{name} can reach its end without returning a value.")
    if call := re.search(r">>> (.+)", text):
        gist = f"No compiled form of {call[1]} exists"
    elif unknown := re.search(r"Untyped global name '(\w+)'", gist):
        gist = f"Compiled rules cannot use {unknown[1]!r}"
    problem = (
        f"{name} does not compile. {gist.partition('Raised from')[0].rstrip('. ')}. Rules can use numbers, "
        "tuples, NumPy arrays, loops, and the functions and constants at the top level of the file."
    )
    for found in _CITED.finditer(text):
        filename = os.path.abspath(found[1] or found[3])  # noqa: PTH100 (it must not follow links)
        if not is_library_file(filename) and linecache.getlines(filename):
            return at_line(filename, int(found[2] or found[4]), problem)
    if isinstance(error, AttributeError):  # Numba cites no line for a module's missing attribute.
        for step in dis.get_instructions(rule):
            if step.argval == error.name and step.positions and step.positions.lineno:
                return at_line(rule.__code__.co_filename, step.positions.lineno, problem)
    return at_function(rule, problem)


@contextmanager
def blaming_user(doing: str) -> Iterator[None]:
    """Run a user's Python, and turn whatever it raises into a UserError."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        raise UserError(explain(error, doing)) from error
