"""Compiling a function to an address, and calling an address from a kernel.

Signatures are written as Numba writes them, such as `int64(int64[::1])`.
"""

import dis
import os
import re
from collections.abc import Callable, Collection
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.sigutils import normalize_signature
from numba.extending import intrinsic, is_jitted

from sparring.compiled.failures import emit_failure
from sparring.compiled.plain import compile_plain, python_function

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
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _compile(compiled: Any, signature: Any) -> Any:
    try:
        compiled.compile(signature)
    except Exception as error:  # Numba raises many kinds that share no other base.
        raise _in_brief(error, python_function(compiled)) from None
    _alive.append(compiled)
    return compiled.overloads[tuple(normalize_signature(signature)[0])]


def _in_brief(error: Exception, function: Any) -> Exception:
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
    if isinstance(error, AttributeError):  # Numba cites no line for a module's missing attribute.
        for step in dis.get_instructions(function):
            if step.argval == error.name and step.positions and step.positions.lineno:
                places.append((function.__code__.co_filename, step.positions.lineno))
    return CompileError(gist.partition("Raised from")[0].rstrip(". "), places)


def caller(rule: int, signature: str) -> Callable[..., Any]:
    """A compiled `call(game, address, arguments)`, whose exceptions become RuleError.

    `game` and `rule` are the numbers to report. The first argument is a state, and any number is an action.
    """
    kinds, returned = normalize_signature(signature)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        game, address, packed = values
        arguments, action = list(cgutils.unpack_tuple(builder, packed)), ir.IntType(64)(-1)
        for index, kind in enumerate(kinds):
            if isinstance(kind, types.Array):  # Lent without an owner, so the rule counts no references.
                array = context.make_array(kind)(context, builder, arguments[index])
                array.meminfo = cgutils.get_null_value(array.meminfo.type)
                arguments[index] = array._getvalue()
            else:
                action = arguments[index]
        convention = context.call_conv
        function = builder.inttoptr(address, convention.get_function_type(returned, kinds).as_pointer())
        status, result = convention.call_function(builder, function, returned, kinds, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            emit_failure(context, builder, game, ir.IntType(64)(rule), arguments[0], action)
        return result

    def call(_context: Any, game: Any, address: Any, arguments: Any) -> Any:
        return returned(types.int64, types.int64, types.Tuple(kinds)), generate

    compiled: Callable[..., Any] = intrinsic(call)
    return compiled
