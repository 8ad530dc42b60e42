"""A user's rule with all that it calls, compiled so that it checks its indices, never from a stale cache.

Numba freezes the helpers and constants that a function uses into its code. It also finds loaded code by
name, so two functions of one name can be mixed up. So each function is copied, and is compiled and cached
under a name that holds a hash of everything it uses.
"""

import builtins
import warnings
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from types import MethodType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.compiler import Compiler
from numba.core.errors import NumbaWarning
from numba.core.registry import cpu_target
from numba.core.typed_passes import type_inference_stage
from numba.extending import is_jitted

from sparring.compiled import idioms
from sparring.compiled.arena import arena_library
from sparring.compiled.bounds import check_all_bounds
from sparring.compiled.cache import DiskCache
from sparring.compiled.digest import Digest, fixed_signatures, own_options
from sparring.compiled.findings import Blocker, advised, allocating_lines, from_error
from sparring.compiled.reach import (
    convert_names,
    copy_of,
    is_own_function,
    names_in,
    python_function,
)
from sparring.compiled.rewriting import Rewritten, known_to_numba, rewrite
from sparring.compiled.sources import stamp
from sparring.compiled.tables import LONGEST_TUPLE, Constant

# Whatever a user gave to `njit`, these hold. Parallel loops would check no index.
_OPTIONS = {"boundscheck": True, "parallel": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_STAMP = stamp(Path(__file__))

_helpers: dict[tuple[str, str], Any] = {}  # By their digests, so that a game's rules share them.
check_all_bounds()


class Program:
    def __init__(self, rule: Any, *, lists_as_arrays: bool = False) -> None:
        """With `lists_as_arrays`, a constant list of numbers may be used as NumPy would use it."""
        self._rule, self.lists_as_arrays = rule, lists_as_arrays
        self._sources: dict[Any, Rewritten] = {}
        self._as_written: set[Any] = set()
        digest = self._digest(rule)
        self.identity, self.places, self._name = _STAMP + digest.name, digest.places, digest.name
        self._cacheable, self._functions = digest.cacheable, digest.functions

    def source(self, value: Any) -> Rewritten:
        """What a user compiled with Numba is already in Numba's Python, and is left as it is."""
        if value not in self._sources:
            function = python_function(value)
            plain = MethodType(function, value.__self__) if isinstance(value, MethodType) else function
            if is_jitted(value) or not (found := rewrite(plain)):
                found = Rewritten(function)
                self._as_written.add(value)
            self._sources |= {value: found} | {helper: Rewritten(helper) for helper in found.helpers}
        return self._sources[value]

    def compile(self, signature: Any, *, afresh: bool = False) -> Any:
        """Numba's result. Only compiling `afresh` is sure to leave findings."""
        self._entry = self._dispatcher(self._rule, f"rule_{self._name}")
        self._entry.py_func.is_rule = True
        if self._cacheable:
            self._entry._cache = DiskCache(self.identity)
            if afresh:
                self._entry._cache.load_overload = lambda *_: None
        with warnings.catch_warnings(action="ignore", category=NumbaWarning):
            self._entry.compile(signature)
        return next(iter(self._entry.overloads.values()))

    def blockers(self) -> Iterator[Blocker]:
        """What can be told without compiling."""
        cpu_target.target_context.refresh()
        for value in self._functions:
            source = self.source(value)
            yield from source.blockers
            for name, text, line in source.uses:
                used = source.function.__globals__.get(name, vars(builtins).get(name))
                if not is_own_function(used) and (
                    reason := _why_unusable(self._convert(used, rewritten=True))
                ):
                    problem = f"Compiled rules cannot use `{text}`{reason}."
                    yield advised(source.function.__code__.co_filename, line, problem)

    def twins(self) -> list[Any]:
        """The functions that Numba was given. Each has the `errors` and `allocations` found in it."""
        helpers = [_helpers.get(self._digest(value).key) for value in self._functions]
        return [compiled.py_func for compiled in (self._entry, *helpers) if compiled]

    def _digest(self, function: Any) -> Digest:
        return Digest(function, self.source, self.lists_as_arrays)

    def _dispatcher(self, value: Any, name: str) -> Any:
        twin: Any = copy_of(self.source(value).function)

        def convert(used: Any) -> Any:
            return self._convert(used, rewritten=value not in self._as_written)

        twin.__qualname__, twin.__module__ = name, __name__  # Numba imports this module to load cached code.
        twin.__defaults__ = twin.__defaults__ and tuple(map(convert, twin.__defaults__))
        twin.convert, twin.is_rule, twin.errors, twin.allocations = convert, False, [], []
        options = own_options(value) | _OPTIONS | {"nopython": True, "pipeline_class": _Compiler}
        return numba.jit(**options)(twin)

    def _convert(self, value: Any, *, rewritten: bool) -> Any:
        """What compiled code can safely use in place of a function or a constant."""
        if is_own_function(value):
            digest = self._digest(value)
            if digest.key not in _helpers:
                _helpers[digest.key] = helper = self._dispatcher(value, digest.name)
                for signature in fixed_signatures(value):
                    helper.compile(signature)
                helper.disable_compile(bool(fixed_signatures(value)))
            return _helpers[digest.key]
        if isinstance(value, IntEnum) and rewritten:
            return int(value)
        if isinstance(value, list) and (self.lists_as_arrays or not rewritten):
            with suppress(ValueError):  # Rows of different lengths.
                if (array := np.array(value)).dtype.kind in "bif":
                    return array
        is_table = isinstance(value, str | list | range | Mapping | Set) or _is_irregular(value)
        if is_table and (rewritten or not isinstance(value, str)):
            with suppress(TypeError):
                return Constant(value)
        if type(value) is tuple or (
            isinstance(value, list) and all(isinstance(v, np.ndarray) or callable(v) for v in value)
        ):
            return tuple(self._convert(item, rewritten=rewritten) for item in value)
        return value


class _Compiler(Compiler):  # type: ignore[misc]
    """Converts a twin's globals when it is first compiled, and leaves what it finds on the twin."""

    def compile_extra(self, twin: Any) -> Any:
        state = self.state
        if convert := vars(twin).pop("convert", None):
            convert_names(twin, convert)
            for name in set(names_in(twin)):
                if name in twin.__globals__ and _why_unusable(twin.__globals__[name]):
                    twin.__globals__[name] = idioms.blocked
        if twin.is_rule:
            state.library = arena_library(state.targetctx, twin.__qualname__)
        try:
            result = super().compile_extra(twin)
        except Exception as first:  # Numba raises many kinds that share no other base.
            errors = None
            with suppress(Exception):  # Numba stops at its first error, unless it is asked for them all.
                typed = state.typingctx, state.targetctx, state.func_ir, state.args, state.return_type
                errors = type_inference_stage(*typed, raise_errors=False).typing_errors
            causes = [error for error in errors or () if "Undecided type" not in str(error)]
            twin.errors += [from_error(error, twin) for error in causes or [first]]
            raise
        twin.allocations += allocating_lines(state.func_ir, state.typemap)
        return result


def _is_irregular(value: Any) -> bool:
    """Whether it is a tuple that Numba could not index quickly, or at all."""
    if type(value) is not tuple or not value:
        return False
    with suppress(ValueError):
        if (array := np.array(value, dtype=None)).dtype.kind in "biuf":
            return array.size > LONGEST_TUPLE or any(isinstance(item, list) for item in value)
    return True


def _why_unusable(value: Any) -> str:
    """The end of a sentence about a converted value, or nothing if Numba can use it."""
    if isinstance(value, list | Mapping | Set):
        try:
            Constant(value)
        except TypeError as error:
            return f", which holds {error}"
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return ", a number of more than 64 bits"
    with suppress(ValueError, numba.TypingError):
        if cpu_target.typing_context.resolve_value_type(value) != types.pyobject:
            return ""
    if isinstance(value, type) and not known_to_numba(value):
        return ", a class of your own"
    return (
        f" from {value.__module__}" if callable(value) else f", an object of the class {type(value).__name__}"
    )
