"""Turning a user's functions into compiled ones that check their indices, never from a stale cache.

Numba freezes the helpers and constants that a function uses into its code. It also finds loaded code by
name, so two functions of one name can be mixed up. So each function is copied, with all that it calls, and
is compiled and cached under a name that holds a hash of everything it uses.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import numba
import numpy as np
from numba.extending import is_jitted

from sparring.compiled.arena import ArenaCompiler
from sparring.compiled.bounds import check_all_bounds
from sparring.compiled.cache import DiskCache
from sparring.compiled.sources import stamp

_KNOWN_TO_NUMBA = {"numba", "numpy", *sys.stdlib_module_names}
# Whatever a user gave to `njit`, these hold. Parallel loops would check no index.
_OPTIONS = {"boundscheck": True, "parallel": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_STAMP = stamp(Path(__file__))

_helpers: dict[tuple[Any, str], Any] = {}
check_all_bounds()


def python_function(function: Any) -> Any:
    """The plain function behind one that Numba compiles. Anything else is given back as it is."""
    return function.py_func if is_jitted(function) else function


def unwrapped(function: Any) -> Any:
    """The plain function behind a method, or behind one that Numba compiles."""
    return python_function(getattr(function, "__func__", function))


def compile_plain(function: Any) -> Any:
    """The function, to be compiled with the functions that it calls. A slip in an index raises IndexError."""
    digest = _Digest(function)
    compiled = _checked(function, f"rule_{digest.name}", pipeline_class=ArenaCompiler)
    _adopt_names(compiled.py_func, _compilable)
    if digest.cacheable:
        compiled._cache = DiskCache(_STAMP + digest.name)
    return compiled


def uncompiled(function: Any) -> Any:
    """The function with Python in place of every compiled helper, since those may check no index."""
    made: dict[Any, FunctionType] = {}

    def convert(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(convert, value))
        if not _is_own_function(value):
            return value
        if value not in made:
            made[value] = _copy(python_function(value))
            _adopt_names(made[value], convert)
        return made[value]

    return convert(function)


class _Digest:
    """A hash of a function's code and of every value that it can reach, but not of comments or lines."""

    def __init__(self, function: Any) -> None:
        self._hash, self.cacheable = hashlib.sha256(), True
        self._add(function, (), [])
        self.name = f"{function.__name__.strip('<>')}_{self._hash.hexdigest()[:20]}"

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _add(self, value: Any, names: tuple[str, ...], within: list[Any]) -> None:
        """`names` are the attributes that might be read from `value`."""
        if any(value is outer for outer in within):
            # Recursive functions do not always load from Numba's cache.
            self.cacheable &= not _is_own_function(value)
        elif _is_own_function(value):
            function = python_function(value)
            self._note(_code_facts(function.__code__), _own_options(value), _fixed_signatures(value))
            if (function.__module__ or "").startswith("sparring."):
                self._note(stamp(Path(function.__code__.co_filename)))
                return
            names = tuple(_names_in(function.__code__))
            used = [function.__globals__[name] for name in names if name in function.__globals__]
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            for part in (*used, *enclosed, function.__defaults__):
                self._add(part, names, [*within, value])
        elif isinstance(value, ModuleType | type):
            self._note(value.__name__, getattr(value, "_fields", None))
            for member in () if _known_to_numba(value) else _members(value, names).values():
                self._add(getattr(member, "_value_", member), names, [*within, value])
        elif type(value) in (list, tuple) and any(map(callable, value)):
            self._note(len(value))
            for item in value:
                self._add(item, names, [*within, value])
        else:
            try:
                self._hash.update(pickle.dumps(value))
            except (pickle.PicklingError, TypeError, AttributeError):
                self._note(uuid4())
                self.cacheable = False


def _code_facts(code: CodeType) -> tuple[object, ...]:
    constants = [_code_facts(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, code.co_exceptiontable, code.co_argcount, code.co_flags, names, constants


def _known_to_numba(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    return module.partition(".")[0] in _KNOWN_TO_NUMBA


def _is_own_function(value: Any) -> bool:
    return isinstance(python_function(value), FunctionType) and not _known_to_numba(python_function(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _members(owner: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """Asking a lazy module for just any name would import much, so it is asked only for constants."""
    listed = vars(owner) | vars(owner).get("_member_map_", {})
    return {n: getattr(owner, n) for n in names if (n in listed or n.isupper()) and hasattr(owner, n)}


def _own_options(function: Any) -> dict[str, Any]:
    return function.targetoptions | {"locals": function.locals} if is_jitted(function) else {}


def _fixed_signatures(function: Any) -> list[Any]:
    """Those given to `njit`. They cast arguments and results, so they are part of a helper's meaning."""
    return list(function.nopython_signatures) if is_jitted(function) and not function._can_compile else []


def _copy(function: FunctionType) -> FunctionType:
    """A copy with a namespace of its own."""
    closure = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, dict(function.__globals__), None, function.__defaults__, closure)


def _checked(function: Any, name: str, **options: Any) -> Any:
    twin = _copy(python_function(function))
    twin.__qualname__ = name
    twin.__module__ = __name__  # Numba imports this module as it loads cached code.
    return numba.jit(**_own_options(function) | _OPTIONS | {"nopython": True} | options)(twin)


def _adopt_names(twin: FunctionType, convert: Callable[[Any], Any]) -> None:
    """Convert all that a copied function can reach, through modules too."""
    names = tuple(_names_in(twin.__code__))

    def adopt(value: Any, within: tuple[ModuleType, ...] = ()) -> Any:
        if not isinstance(value, ModuleType):
            return convert(value)
        if _known_to_numba(value) or value in within:
            return value
        module = ModuleType(value.__name__)
        for name, member in _members(value, names).items():
            setattr(module, name, adopt(member, (*within, value)))
        return module

    for name in set(names) & set(twin.__globals__):
        twin.__globals__[name] = adopt(twin.__globals__[name])
    for cell in twin.__closure__ or ():
        cell.cell_contents = adopt(cell.cell_contents)


def _compilable(value: Any) -> Any:
    """What compiled code can safely use in place of a function or a list."""
    if _is_own_function(value):
        key = value, _Digest(value).name
        if key not in _helpers:
            _helpers[key] = helper = _checked(value, key[1])  # First, since it may call itself.
            _adopt_names(helper.py_func, _compilable)
            for signature in _fixed_signatures(value):
                helper.compile(signature)
            helper.disable_compile(bool(_fixed_signatures(value)))
        return _helpers[key]
    if isinstance(value, list):
        with suppress(ValueError):  # Rows of different lengths.
            if (array := np.array(value)).dtype.kind in "bif":
                return array
    if isinstance(value, list) or type(value) is tuple:
        return tuple(map(_compilable, value))
    return value
