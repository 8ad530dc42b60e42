"""What happens when a compiled rule raises, deep inside some kernel.

Numba's exceptions carry no line number. So the kernel first reports which rule failed and on what state,
then raises RuleError, which asks that rule's explainer for the message.
"""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils

from sparring.arrays import State
from sparring.errors import UserError

EXPLAINERS: dict[int, Callable[[State, int], str]] = {}
"""For the rule at each address: what went wrong, given the state and the action."""

_SYMBOL = "sparring_rule_failed"
_last = threading.local()


class RuleError(UserError):
    """A game's rule raised an exception."""

    def __init__(self, message: str | None = None) -> None:
        if message is None:
            address, state, action = _last.failure
            message = EXPLAINERS[address](state, action)
        super().__init__(message)


def _remember(address: int, state: Any, size: int, action: int) -> None:
    _last.failure = address, np.array(state[:size], np.int64), action


_INT = ctypes.c_int64
_callback = ctypes.CFUNCTYPE(None, _INT, ctypes.POINTER(_INT), _INT, _INT)(_remember)
binding.add_symbol(_SYMBOL, ctypes.cast(_callback, ctypes.c_void_p).value)


def emit_failure(context: Any, builder: Any, address: Any, state: Any, action: Any) -> None:
    """Generate the code that reports a failure and leaves the kernel."""
    arguments = [address, state.data, state.nitems, action]
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, _SYMBOL), arguments)
    context.call_conv.return_user_exc(builder, RuleError, ())
