"""Compiling a function to an address."""

import os
import re
from collections.abc import Collection
from functools import cache
from typing import Any

from numba import types
from numba.core.sigutils import normalize_signature
from numba.extending import is_jitted

from sparring.compiled.jit import kernel
from sparring.compiled.plain import compile_plain

NOTHING, TRUTH, WHOLE, FLOAT = "nothing", "True or False", "a number", "a float"
_IN_WORDS = {types.NoneType: NOTHING, types.Boolean: TRUTH, types.Integer: WHOLE, types.Float: FLOAT}
_IN_WORDS |= {types.Array: "an array", types.List: "a list"}
# How Numba cites a line, in `File "game.py", line 7` and in `During: typing of call at game.py (7)`.
_CITED = re.compile(r'^File "(.+)", line (\d+)|(?:^During: .*? at|Raised from) (.+) \((\d+)\)', re.MULTILINE)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")

_alive: list[object] = []  # An address is good only while its function lives.


class WrongReturn(Exception):
    """What a function does about its result, such as `returns a float`."""


class CompileError(Exception):
    """The gist of Numba's pages of text, and each file and line that they cite."""

    def __init__(self, gist: str, places: list[tuple[str, int]]) -> None:
        super().__init__(gist)
        self.places = places


@kernel
def _fail() -> None:
    raise NotImplementedError


@cache
def failing_address() -> int:
    """The address to give for a rule that is to run as plain Python."""
    return _address(_compile(_fail, ()))


def address_of(function: Any, signature: str, results: Collection[str], *, trusted: bool) -> int:
    """Compile `function`, which must return one of `results`. Unless it is trusted, indices are checked."""
    arguments, wanted = normalize_signature(signature)
    # Numba would cast a wrong type silently, so first see what the function returns when left to itself.
    result = _compile(function if trusted and is_jitted(function) else compile_plain(function), arguments)
    if (returned := types.unliteral(result.signature.return_type)) != wanted:
        returned = returned.type if isinstance(returned, types.Optional) else returned
        words = next((word for kind, word in _IN_WORDS.items() if isinstance(returned, kind)), str(returned))
        if words not in results:
            raise WrongReturn(f"returns {words}")
        result = _compile(compile_plain(function), wanted(*arguments))
    return _address(result)


def _address(result: Any) -> int:
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _compile(compiled: Any, signature: Any) -> Any:
    try:
        compiled.compile(signature)
    except Exception as error:  # Numba raises many kinds that share no other base.
        raise _in_brief(error) from None
    _alive.append(compiled)
    return compiled.overloads[tuple(normalize_signature(signature)[0])]


def _in_brief(error: Exception) -> Exception:
    text = _COLOURS.sub("", str(error))
    lines = (line.strip() for line in text.splitlines())
    gist = next((line for line in lines if line and not line.startswith("Failed in")), type(error).__name__)
    if re.search(r"No conversion from none to .*return_value", gist):
        return WrongReturn("can reach its end without returning a value")
    if call := re.search(r">>> (.+)", text):
        gist = f"No compiled form of {call[1]} exists"
    elif unknown := re.search(r"Untyped global name '(\w+)'", gist):
        gist = f"Compiled rules cannot use {unknown[1]!r}"
    places = [
        (os.path.abspath(found[1] or found[3]), int(found[2] or found[4]))  # noqa: PTH100 (follow no link)
        for found in _CITED.finditer(text)
    ]
    return CompileError(gist.partition("Raised from")[0].rstrip(". "), places)
