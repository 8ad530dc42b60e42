"""What a user's function can reach: its helpers, its constants, and the members of its modules."""

from collections.abc import Callable
from functools import _lru_cache_wrapper
from types import CellType, FunctionType, ModuleType
from typing import Any

from numba.extending import is_jitted

from sparring.compiled.rewriting import known_to_numba
from sparring.compiled.syntax import codes_in


def python_function(function: Any) -> Any:
    """The plain function behind a method, a cache, or `njit`. Anything else stays as it is."""
    function = getattr(function, "__func__", function) if callable(function) else function
    if isinstance(function, _lru_cache_wrapper):
        return function.__wrapped__
    return function.py_func if is_jitted(function) else function


def is_own_function(value: Any) -> bool:
    return isinstance(python_function(value), FunctionType) and not known_to_numba(python_function(value))


def names_in(function: FunctionType) -> tuple[str, ...]:
    """The globals and attributes that it mentions."""
    return tuple(dict.fromkeys(name for code in codes_in(function.__code__) for name in code.co_names))


def members(owner: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """Asking a lazy module for just any name would import much, so it is asked only for constants."""
    listed = vars(owner) | vars(owner).get("_member_map_", {})
    return {n: getattr(owner, n) for n in names if (n in listed or n.isupper()) and hasattr(owner, n)}


def copy_of(function: FunctionType) -> FunctionType:
    """A copy with a namespace of its own."""
    closure = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
    twin = FunctionType(function.__code__, dict(function.__globals__), None, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def convert_names(twin: FunctionType, convert: Callable[[Any], Any]) -> None:
    """Convert all that a copied function can reach, through modules too."""
    names = names_in(twin)

    def adopt(value: Any, within: tuple[ModuleType, ...] = ()) -> Any:
        if not isinstance(value, ModuleType):
            return convert(value)
        if known_to_numba(value) or value in within:
            return value
        module = ModuleType(value.__name__)
        module.__getattr__ = lambda name: getattr(value, name)  # type: ignore[method-assign]
        for name, member in members(value, names).items():
            setattr(module, name, adopt(member, (*within, value)))
        return module

    for name in set(names) & set(twin.__globals__):
        twin.__globals__[name] = adopt(twin.__globals__[name])
    for cell in twin.__closure__ or ():
        cell.cell_contents = adopt(cell.cell_contents)


def uncompiled(function: Any) -> Any:
    """The function with Python in place of every compiled helper, since those may check no index."""
    made: dict[Any, FunctionType] = {}

    def convert(value: Any) -> Any:
        if type(value) in (list, tuple) and any(map(callable, value)):
            return type(value)(map(convert, value))
        if not (is_own_function(value) and (is_jitted(value) or isinstance(value, FunctionType))):
            return value
        if value not in made:
            made[value] = copy_of(python_function(value))
            convert_names(made[value], convert)
        return made[value]

    converted = convert(function)
    return converted if any(map(is_jitted, made)) else function
