"""What all commands share: the two consoles, the common flags, and JSON output."""

import json
import os
import sys
from io import TextIOWrapper
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

if TYPE_CHECKING:
    from rich.console import Console

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print the result as one JSON object.")]
GameOption = Annotated[
    str | None, Parameter(help="The game's name or .py file. A built-in player or your own game needs it.")
]
NetOption = Annotated[
    list[str] | None,
    Parameter(
        help="The .py file of your own network, for an agent that was trained with it. May be repeated."
    ),
]


def speak_utf8() -> None:
    """Windows would give a pipe or file its old code page, which cannot spell most names."""
    if os.name == "nt" and "PYTHONIOENCODING" not in os.environ:
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper) and stream.encoding != "utf-8":
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def console(*, stderr: bool = False) -> "Console":
    """Markup is off, so users' text stays text. Progress goes to stderr, results to stdout."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_json(result: Any) -> None:
    """Print a dataclass, model or dict. NaN and infinity become null."""
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(result, inf_nan_mode="null"), allow_nan=False))
