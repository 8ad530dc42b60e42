"""Compiling rules that are written as plain Python functions."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba.extending import is_jitted

from sparring.rules.jit import compile_lazily


def compile_rule(rule: Callable[..., Any]) -> Callable[..., Any]:
    """The rule compiled, along with the plain functions of its own file that it calls.

    Indices are checked, so a slip raises IndexError and corrupts nothing.
    """
    if is_jitted(rule):
        return rule
    namespace = dict(rule.__globals__)

    def twin(function: Any) -> Callable[..., Any]:
        copy = FunctionType(function.__code__, namespace, None, function.__defaults__, function.__closure__)
        return compile_lazily(copy, boundscheck=True)

    for name, value in rule.__globals__.items():
        if isinstance(value, FunctionType) and value.__globals__ is rule.__globals__:
            namespace[name] = twin(value)
    return twin(rule)
