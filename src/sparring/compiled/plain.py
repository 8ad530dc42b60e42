"""Turning plain Python functions into compiled ones, never from a stale cache.

Numba freezes the helpers and constants that a function uses into its code, but its cache looks only at the
function itself. It also finds loaded code by name, so two functions of one name can be mixed up. So each
function is compiled under a name that holds a hash of everything it uses.
"""

import hashlib
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import numba
import numpy as np
from numba.extending import is_jitted

from sparring.compiled.jit import compile_lazily

_KNOWN_TO_NUMBA = {"numba", "numpy", *sys.stdlib_module_names}

_helpers: dict[str, Callable[..., Any]] = {}


def compile_plain(function: FunctionType) -> Callable[..., Any]:
    """The function, to be compiled with the plain functions that it calls.

    Indices are checked, so a slip raises IndexError and corrupts nothing.
    """
    fingerprint = _Fingerprint.of(function)
    twin = _twin(function, fingerprint)
    _adopt_names(twin)
    if fingerprint.cacheable:
        return compile_lazily(twin, boundscheck=True)
    compiled: Callable[..., Any] = numba.njit(nogil=True, boundscheck=True)(twin)
    return compiled


@dataclass
class _Fingerprint:
    """A hash of a function's code and of every value that it can reach."""

    digest: Any = field(default_factory=hashlib.sha256)
    cacheable: bool = True

    @classmethod
    def of(cls, function: FunctionType) -> "_Fingerprint":
        # Numba's index cannot tell that two closures are equal, so theirs would only ever grow.
        fingerprint = cls(cacheable=not function.__closure__)
        fingerprint.add(function, (), [])
        return fingerprint

    def add(self, value: Any, names: tuple[str, ...], within: list[Any]) -> None:
        """`names` are the attributes that might be read from `value`."""
        if is_jitted(value):
            value = value.py_func
        if any(value is outer for outer in within):
            # Recursive functions do not always load from Numba's cache.
            self.cacheable &= not isinstance(value, FunctionType)
        elif isinstance(value, FunctionType) and not _known_to_numba(value):
            names = tuple(_names_in(value.__code__))
            self.digest.update(marshal.dumps(value.__code__, 2))  # Later versions vary from run to run.
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            for part in (
                *used,
                *(cell.cell_contents for cell in value.__closure__ or ()),
                value.__defaults__,
            ):
                self.add(part, names, [*within, value])
        elif isinstance(value, ModuleType | type):
            self.digest.update(value.__name__.encode())
            if not _known_to_numba(value):
                members = vars(value) | vars(value).get("_member_map_", {})
                for name in names:
                    if name in members:
                        self.add(getattr(members[name], "_value_", members[name]), names, [*within, value])
                self.digest.update(repr(members.get("_fields")).encode())
        else:
            try:
                self.digest.update(pickle.dumps(value))
            except (pickle.PicklingError, TypeError, AttributeError):
                self.digest.update(uuid4().bytes)
                self.cacheable = False


def _known_to_numba(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    return module.partition(".")[0] in _KNOWN_TO_NUMBA


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _twin(function: FunctionType, fingerprint: _Fingerprint) -> FunctionType:
    """A copy with a name and a namespace of its own."""
    closure = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
    twin = FunctionType(function.__code__, dict(function.__globals__), None, function.__defaults__, closure)
    twin.__qualname__ = f"{function.__name__.strip('<>')}_{fingerprint.digest.hexdigest()[:20]}"
    twin.__module__ = __name__  # Numba imports this module as it loads cached code.
    return twin


def _adopt_names(twin: FunctionType) -> None:
    for name in set(_names_in(twin.__code__)) & set(twin.__globals__):
        twin.__globals__[name] = _compilable(twin.__globals__[name])
    for cell in twin.__closure__ or ():
        cell.cell_contents = _compilable(cell.cell_contents)


def _compilable(value: Any) -> Any:
    """What compiled code can use in place of a plain function or a list."""
    if isinstance(value, FunctionType) and not _known_to_numba(value):
        twin = _twin(value, _Fingerprint.of(value))
        if twin.__qualname__ not in _helpers:
            options = {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
            _helpers[twin.__qualname__] = numba.njit(**options)(twin)  # First, since it may call itself.
            _adopt_names(twin)
        return _helpers[twin.__qualname__]
    if isinstance(value, list):
        with suppress(ValueError):  # Rows of different lengths.
            if (array := np.array(value)).dtype.kind in "bif":
                return array
        return tuple(map(_compilable, value))
    return value
