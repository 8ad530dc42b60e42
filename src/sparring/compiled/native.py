"""Compiling a rule to an address, or finding out why it cannot be."""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from numba import types
from numba.core.sigutils import normalize_signature
from numba.extending import is_jitted

from sparring.compiled.cache import recall, remember
from sparring.compiled.findings import Blocker, from_error
from sparring.compiled.jit import kernel
from sparring.compiled.program import Program
from sparring.compiled.reach import python_function
from sparring.compiled.words import WORD, WORD_OR_NUMBER

NOTHING, TRUTH, WHOLE, FLOAT = "nothing", "True or False", "a number", "a float"
_IN_WORDS = {types.NoneType: NOTHING, types.Boolean: TRUTH, types.Integer: WHOLE, types.Float: FLOAT}
_IN_WORDS |= {types.Array: "an array", types.List: "a list"}

_alive: list[object] = []  # An address is good only while its function lives.


class WrongReturn(Exception):
    """What a function does about its result, such as `returns a float`."""


class Native(NamedTuple):
    address: int
    blockers: list[Blocker]
    allocations: list[tuple[str, int]]
    """The files and lines that allocate."""
    in_python: bool = False


@kernel
def _fail() -> None:
    raise NotImplementedError


@cache
def failing_address() -> int:
    """The address to give for a rule that is to run as plain Python."""
    return _kernel_address(_fail, ())


def compile_rule(rule: Any, signature: str, results: Collection[str], *, trusted: bool) -> Native:
    """`rule` must return one of `results`. Unless it is a trusted kernel, its indices are checked."""
    if trusted and is_jitted(rule):
        arguments, wanted = normalize_signature(signature)
        address = _kernel_address(rule, arguments)
        if rule.overloads[arguments].signature.return_type == wanted:
            return Native(address, [], [])
    program = Program(rule)
    identity = program.identity + signature
    known = recall(identity)
    if not known or ((known["blockers"] or known["allocations"]) and known["places"] != program.places):
        address, known = _first_compile(rule, program, signature, results)
        remember(identity, known)
    elif known["blockers"]:
        address = failing_address()
    else:
        address = _compile(
            rule, Program(rule, lists_as_arrays=True) if known["arrays"] else program, signature, results
        )
    blockers = [Blocker(*blocker) for blocker in known["blockers"]]
    return Native(address, blockers, [(file, line) for file, line in known["allocations"]], bool(blockers))


def _first_compile(
    rule: Any, first: Program, signature: str, results: Collection[str]
) -> tuple[int, dict[str, Any]]:
    """The address, and the facts to remember."""
    blockers = list(first.blockers())
    facts: dict[str, Any] = {"places": first.places, "blockers": [], "allocations": []}
    is_hopeless = bool(blockers)  # Numba is still asked, for the lines that only it can find fault with.
    for program in (first,) if is_hopeless else (first, Program(rule, lists_as_arrays=True)):
        try:
            address = _compile(rule, program, signature, results, afresh=True)
        except WrongReturn:
            if not is_hopeless:
                raise
        except Exception as error:  # Numba raises many kinds that share no other base.
            if program is first:
                found = [blocker for twin in first.twins() for blocker in twin.errors]
                blockers += found or [from_error(error, python_function(rule))]
        else:
            if not is_hopeless:
                lines = {
                    (twin.__code__.co_filename, line) for twin in program.twins() for line in twin.allocations
                }
                return address, facts | {"arrays": program.lists_as_arrays, "allocations": sorted(lines)}
    one_a_line = {blocker[:2]: blocker for blocker in reversed(blockers)}
    return failing_address(), facts | {"blockers": sorted(one_a_line.values())}


def _compile(
    rule: Any, program: Program, signature: str, results: Collection[str], *, afresh: bool = False
) -> int:
    arguments, wanted = normalize_signature(signature)
    # Numba would cast a wrong type silently, so first see what the function returns when left to itself.
    result = program.compile(arguments, afresh=afresh)
    if (returned := types.unliteral(result.signature.return_type)) != wanted:
        returned = returned.type if isinstance(returned, types.Optional) else returned
        words = next((word for kind, word in _IN_WORDS.items() if isinstance(returned, kind)), str(returned))
        words = {WORD: "a string", WORD_OR_NUMBER: WHOLE}.get(returned, words)
        if words not in results:
            raise WrongReturn(f"returns {words}")

        def cast(state: Any) -> Any:  # A result that is None or a string then fails only when it comes.
            return rule(state)

        result = Program(cast, lists_as_arrays=program.lists_as_arrays).compile(wanted(*arguments))
    return _address(result)


def _kernel_address(compiled: Any, arguments: Any) -> int:
    compiled.compile(arguments)
    return _address(compiled.overloads[arguments])


def _address(result: Any) -> int:
    _alive.append(result)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
