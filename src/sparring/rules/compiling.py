"""Compiling one of a game's rules to the signature that kernels call, and saying what is wrong with it."""

import inspect
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import types
from numba.extending import is_jitted

from sparring.arrays import State
from sparring.compiled.failures import EXPLAINERS
from sparring.compiled.plain import compile_plain
from sparring.errors import UserError
from sparring.rules.blame import at_function, explain, explain_compiling
from sparring.rules.calls import SIGNATURES

if TYPE_CHECKING:
    from sparring.rules.contract import Game

PARAMETERS = {"legal": "state, mask", "play": "state, action, after", "observe": "state, cells"}
_NUMBERS = (types.Integer, types.Boolean)
# For each rule, the types that it may return and what it is to do.
_RETURNS: dict[str, tuple[tuple[Any, ...], str]] = {
    "mover": (_NUMBERS, "return the whole number 0 or 1"),
    "outcome": ((types.Integer,), "return a whole number: ONGOING, the winner (0 or 1), or DRAW"),
    "legal": ((types.NoneType,), "set mask[action] = True for each legal action, and return nothing"),
    "play": ((types.NoneType,), "write the next state into its third argument, after, and return nothing"),
    "observe": ((types.NoneType,), "write into its second argument, cells, and return nothing"),
    "mid_turn": (_NUMBERS, "return True or False"),
    "unsettled": (_NUMBERS, "return True or False"),
    "heuristic": ((*_NUMBERS, types.Float), "return a number"),
}

_alive: list[object] = []  # An address is good only while its function lives.


def compile_rule(game: "Game", name: str) -> int:
    """The address of the game's rule `name`, compiled."""
    rule, wanted = getattr(game, name), SIGNATURES[name]
    function = _plain_function(rule, name)

    def compile_as(compiled: Any, signature: Any) -> Any:
        try:
            compiled.compile(signature)
        except OSError:
            raise
        except Exception as error:  # Numba raises many kinds that share no other base.
            raise UserError(explain_compiling(error, function, name)) from None
        _alive.append(compiled)
        return compiled.overloads[wanted.args]

    # Numba would cast a wrong type silently, so first see what the rule returns when left to itself.
    result = compile_as(rule if is_jitted(rule) else compile_plain(function), wanted.args)
    if (returned := types.unliteral(result.signature.return_type)) != wanted.return_type:
        allowed, duty = _RETURNS[name]
        returned = returned.type if isinstance(returned, types.Optional) else returned
        if not isinstance(returned, allowed):
            raise UserError(at_function(function, f"{name} returns {_in_words(returned)}. It must {duty}."))
        result = compile_as(compile_plain(function), wanted)
    address = int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
    EXPLAINERS[address] = partial(_explain_failure, game, name, function)
    return address


def _plain_function(rule: Any, name: str) -> FunctionType:
    parameters = PARAMETERS.get(name, "state")
    advice = f"Write @staticmethod above `def {name}({parameters})`, with no `self`."
    function = getattr(rule, "__func__", rule)
    function = function.py_func if is_jitted(function) else function
    if not isinstance(function, FunctionType):
        raise UserError(f"The game's {name} must be a function, not {rule!r}. {advice}")
    if inspect.ismethod(rule):
        raise UserError(at_function(function, f"{name} must be a static method. {advice}"))
    if (count := function.__code__.co_argcount) != len(SIGNATURES[name].args):
        raise UserError(at_function(function, f"{name} cannot take {count} arguments. {advice}"))
    return function


def _in_words(kind: Any) -> str:
    words = {types.NoneType: "nothing", types.Boolean: "True or False", types.Float: "a float"}
    words |= {types.Array: "an array", types.List: "a list", types.Integer: "a number"}
    return next((word for family, word in words.items() if isinstance(kind, family)), str(kind))


def _explain_failure(game: "Game", name: str, function: Callable[..., Any], state: State, action: int) -> str:
    """Run the rule again as plain Python, whose traceback has the line that Numba's lacks."""
    doing = f"on the state {state.tolist()}" + (f" and action {action}" if name == "play" else "")
    others = {
        "legal": (np.zeros(game.actions, np.bool_),),
        "play": (action, state.copy()),
        "observe": (np.zeros(game.cell_count, np.uint8),),
    }
    try:
        with np.errstate(all="ignore", divide="raise"):
            returned = function(state.copy(), *others.get(name, ()))
    except Exception as error:
        return explain(error, f"{doing}, {name}")
    if returned is None and name not in others:
        return at_function(function, f"{doing}, {name} returned nothing. It must {_RETURNS[name][1]}.")
    return at_function(function, f"{doing}, {name} raised an exception when compiled, but not in Python.")
