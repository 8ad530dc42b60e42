"""What happens when a rule gives a forbidden value, deep inside some kernel.

A kernel cannot build a message. So it first reports which rule failed and on what state,
then raises RuleError, which asks that game's explainer for the message.
"""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sparring.arrays import State
from sparring.errors import UserError


class Failure(NamedTuple):
    rule: int
    state: State
    where: int
    """The cell concerned, if any."""
    value: float


EXPLAINERS: list[Callable[[Failure], tuple[str, str]]] = []
"""For each game, by its number: what gives the kind of a failure, and the message."""

_SYMBOL = "sparring_rule_failed"
_last = threading.local()


class RuleError(UserError):
    """A game's rule raised an exception, or broke the contract."""

    kind = "exception"

    def __init__(self, message: str | None = None) -> None:
        if message is None:
            self.kind, message = EXPLAINERS[_last.game](_last.failure)
        super().__init__(message)


def _remember(game: int, rule: int, state: Any, size: int, where: int, value: float) -> None:
    _last.game = game
    _last.failure = Failure(rule, np.array(state[:size], np.int64), where, value)


_INT = ctypes.c_int64
_Callback = ctypes.CFUNCTYPE(None, _INT, _INT, ctypes.POINTER(_INT), _INT, _INT, ctypes.c_double)
_callback = _Callback(_remember)
binding.add_symbol(_SYMBOL, ctypes.cast(_callback, ctypes.c_void_p).value)


def _require(_typing: Any, holds: Any, game: Any, rule: Any, state: Any, where: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        with cgutils.if_unlikely(builder, builder.not_(values[0])):
            row = context.make_array(types.int64[::1])(context, builder, values[3])
            arguments = [*values[1:3], row.data, row.nitems, *values[4:]]
            kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, _SYMBOL), arguments)
            context.call_conv.return_user_exc(builder, RuleError, ())

    whole = types.int64
    return types.none(types.boolean, whole, whole, whole[::1], whole, types.float64), generate


require: Callable[[bool, int, int, State, int, float], None] = intrinsic(_require)
"""For kernels: raise RuleError unless `holds`. After the game's number come the fields of a Failure."""
