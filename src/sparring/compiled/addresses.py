"""Calling a rule from a kernel, by its address.

Signatures are written as Numba writes them, such as `int64(int64[::1])`. Whenever the code at an address
fails, the rule is run again as plain Python. That finds the line of an exception, which Numba's lack. It is
also how a rule that does not compile is run: its address is that of a function that always fails.
"""

import ctypes
from collections.abc import Callable
from math import nan
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.sigutils import normalize_signature
from numba.extending import intrinsic

IN_PYTHON: dict[int, Callable[[int, int, int, int, int], float]] = {}
"""For each game's number, what runs a rule. It takes the rule's number, the address and length of the state,
the action, and the address of the array to fill. What it raises, the kernel raises."""

_SYMBOL = "sparring_run_in_python"
_WHOLE, _POINTER, _DOUBLE = ir.IntType(64), cgutils.voidptr_t, ir.DoubleType()


def _run_in_python(game: int, *call: int) -> float:
    return IN_PYTHON[game](*call)


def expose_python_api(*names: str) -> None:
    """Cached code loads sooner when every symbol that it needs is known."""
    for name in names:
        binding.add_symbol(name, ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value)


binding.add_symbol(_SYMBOL, id(_run_in_python))
expose_python_api(
    "PyGILState_Ensure", "PyGILState_Release", "PyObject_CallFunction", "PyFloat_AsDouble", "Py_DecRef"
)


def _bridge(context: Any, module: Any) -> Any:
    """The function that calls `_run_in_python`. It gives NaN if that raised, and leaves the exception set.

    A ctypes callback would swallow the exception, and with it Ctrl-C.
    """
    function = cgutils.get_or_insert_function(module, ir.FunctionType(_DOUBLE, [_WHOLE] * 6), "call_python")
    if function.is_declaration:
        function.linkage = "internal"
        function.attributes.add("noinline")
        function.attributes.add("cold")
        builder = ir.IRBuilder(function.append_basic_block())
        python, result = context.get_python_api(builder), cgutils.alloca_once_value(builder, _DOUBLE(nan))
        kind = ir.FunctionType(_POINTER, [_POINTER, _POINTER], var_arg=True)
        callee = cgutils.get_or_insert_function(module, kind, "PyObject_CallFunction")
        target = ir.GlobalVariable(module, ir.IntType(8), _SYMBOL)
        lock = python.gil_ensure()
        formats = context.insert_const_string(module, "L" * 6)
        returned = builder.call(callee, [target, formats, *function.args])
        with builder.if_then(cgutils.is_not_null(builder, returned)):
            builder.store(python.float_as_double(returned), result)
            python.decref(returned)
        python.gil_release(lock)
        builder.ret(builder.load(result))
    return function


def caller(rule: int, signature: str) -> Callable[..., Any]:
    """A compiled `call(game, address, arguments)`.

    `game` and `rule` are numbers for IN_PYTHON. The first argument is a state, and any number is an action.
    """
    kinds, returned = normalize_signature(signature)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        game, address, packed = values
        arguments, arrays, action = list(cgutils.unpack_tuple(builder, packed)), [], _WHOLE(-1)
        for index, kind in enumerate(kinds):
            if isinstance(kind, types.Array):  # Lent without an owner, so the rule counts no references.
                arrays.append(context.make_array(kind)(context, builder, arguments[index]))
                arrays[-1].meminfo = cgutils.get_null_value(arrays[-1].meminfo.type)
                arguments[index] = arrays[-1]._getvalue()
            else:
                action = arguments[index]
        convention = context.call_conv
        function = builder.inttoptr(address, convention.get_function_type(returned, kinds).as_pointer())
        status, compiled_result = convention.call_function(builder, function, returned, kinds, arguments)
        result = cgutils.alloca_once_value(builder, compiled_result)
        with cgutils.if_unlikely(builder, status.is_error):
            state, filled = (builder.ptrtoint(array.data, _WHOLE) for array in (arrays[0], arrays[-1]))
            call = [game, _WHOLE(rule), state, arrays[0].nitems, action, filled]
            number = builder.call(_bridge(context, builder.module), call)
            with builder.if_then(builder.fcmp_unordered("uno", number, number)):
                convention.return_exc(builder)
            if returned != types.none:
                builder.store(context.cast(builder, number, types.float64, returned), result)
        return builder.load(result)

    def call(_context: Any, game: Any, address: Any, arguments: Any) -> Any:
        return returned(types.int64, types.int64, types.Tuple(kinds)), generate

    compiled: Callable[..., Any] = intrinsic(call)
    return compiled
