"""Code that is written once, and runs as one kernel when all its parts are compiled.

A record is a NamedTuple of arrays and numbers. With `kernel_methods`, kernels can call its methods, so a
loop can say `network.infer(...)` and be compiled for each kind of network. A `fused` function does just
that, and runs as plain Python when it is handed a part that has no compiled form, such as a PyTorch network.
"""

from functools import cache, wraps
from typing import Any, TypeVar, cast

from numba import typeof, types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import is_jitted

from sparring.compiled.jit import Function, compile_lazily, kernel

Record = TypeVar("Record", bound=type)


class NeedsPython:
    """Marks an object that stands in for a record, but that kernels cannot take."""


def fused(function: Function) -> Function:
    """A kernel, unless an argument is `NeedsPython`. It should only loop, slice and call other kernels."""
    compiled = kernel(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, NeedsPython):
                return function(*arguments)
        return compiled(*arguments)

    vars(call)["compiled"] = compiled
    return cast(Function, call)


def returns_a_view(function: Function) -> Function:
    """A helper that gives part of an array. A kernel may not, so its code is pasted into each caller."""
    return compile_lazily(function, inline="always")


def kernel_methods(record: Record) -> Record:
    """Let kernels call those methods of a NamedTuple that are kernels or fused."""
    for name, method in vars(record).items():
        if _compiled(method):
            _teach_numba(name)
    return record


def _compiled(method: Any) -> Any:
    return method if is_jitted(method) else getattr(method, "compiled", None)


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    """Types `record.method(...)`. Numba's `overload_method` would compile each method a second time."""

    key = types.BaseNamedTuple

    def generic_resolve(self, record: Any, name: str) -> Any:
        if (method := _compiled(getattr(record.instance_class, name, None))) is None:
            return None

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = (types.BaseNamedTuple, name)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                kinds = record, *map(types.unliteral, arguments)
                return self.context.resolve_function_type(typeof(method), kinds, keywords).as_method()

        return types.BoundFunction(Call, record)


@cache
def _teach_numba(name: str) -> None:
    @lower_builtin((types.BaseNamedTuple, name), types.BaseNamedTuple, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        method = typeof(_compiled(getattr(signature.args[0].instance_class, name)))
        function = context.get_function(method, signature)
        context.add_linking_libs(getattr(function, "libs", ()))
        return function(builder, arguments)
