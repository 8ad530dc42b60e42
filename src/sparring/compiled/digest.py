"""A name for a user's function that changes whenever its meaning does."""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

from numba.extending import is_jitted

from sparring.compiled.reach import is_own_function, members, names_in, python_function
from sparring.compiled.rewriting import IDIOMS, Rewritten, known_to_numba
from sparring.compiled.sources import stamp


class Digest:
    """A hash of a function's code and of every value that it can reach, but not of comments or lines."""

    def __init__(self, function: Any, source: Callable[[Any], Rewritten], variant: object) -> None:
        self._source, self._hash, self._lines = source, hashlib.sha256(), hashlib.sha256()
        self.cacheable = True
        self.functions: list[Any] = []
        self._note(variant)
        self._add(function, (), [])
        self.name = f"{python_function(function).__name__.strip('<>')}_{self._hash.hexdigest()[:20]}"
        self.places = self._lines.hexdigest()
        """A hash of where the code stands."""
        self.key = self.name, self.places

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _add(self, value: Any, names: tuple[str, ...], within: list[Any]) -> None:
        """`names` are the attributes that might be read from `value`."""
        if is_own_function(value):
            self._add_function(value, within)
        elif any(value is outer for outer in within):
            return
        elif isinstance(value, ModuleType | type):
            self._note(value.__name__, getattr(value, "_fields", None))
            for member in () if known_to_numba(value) else members(value, names).values():
                self._add(getattr(member, "_value_", member), names, [*within, value])
        elif type(value) in (list, tuple) and any(map(callable, value)):
            self._note(len(value))
            for item in value:
                self._add(item, names, [*within, value])
        elif isinstance(value, FunctionType) or any(value is idiom for idiom in IDIOMS.values()):
            self._note(value.__module__, value.__qualname__)
        elif isinstance(value, set | frozenset) and all(isinstance(item, str) for item in value):
            self._note(sorted(value))  # Their order differs in each process.
        else:
            try:
                self._hash.update(pickle.dumps(value))
            except Exception:  # Pickling a user's object can raise anything.
                self._note(uuid4())
                self.cacheable = False

    def _add_function(self, value: Any, within: list[Any]) -> None:
        if value in self.functions:
            self._note(self.functions.index(value))
            self.cacheable &= value not in within  # Recursive functions do not always load from the cache.
            return
        self.functions.append(value)
        source = self._source(value)
        function, code = source.function, source.function.__code__
        self._note(_code_facts(code), own_options(value), fixed_signatures(value), len(source.blockers))
        self._lines.update(repr((code.co_filename, list(code.co_lines()))).encode())
        if is_jitted(value) and (function.__module__ or "").startswith("sparring."):
            self._note(stamp(Path(code.co_filename)))
            return
        names = names_in(function)
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        for part in (*used, *enclosed, function.__defaults__):
            self._add(part, names, [*within, value])


def _code_facts(code: CodeType) -> tuple[object, ...]:
    constants = [_code_facts(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, code.co_exceptiontable, code.co_argcount, code.co_flags, names, constants


def own_options(function: Any) -> dict[str, Any]:
    return function.targetoptions | {"locals": function.locals} if is_jitted(function) else {}


def fixed_signatures(function: Any) -> list[Any]:
    """Those given to `njit`. They cast arguments and results, so they are part of a helper's meaning."""
    return list(function.nopython_signatures) if is_jitted(function) and not function._can_compile else []
