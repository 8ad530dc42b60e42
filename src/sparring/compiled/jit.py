"""Compiling the library's own functions with Numba."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

from sparring.compiled.cache import DiskCache
from sparring.compiled.sources import stamp
from sparring.compiled.twins import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])


def is_compiling() -> bool:
    """Whether any thread is compiling a function, or loading one from the cache."""
    # Only its repr tells whether another thread holds an RLock, short of taking it.
    return repr(global_compiler_lock._lock).startswith("<locked")


def compile_lazily(function: Function, **options: Any) -> Function:
    """`numba.njit` without the GIL, cached on disk where the function has a source file."""
    compiled = Kernel(function, {"nopython": True, "nogil": True, "no_cfunc_wrapper": True, **options})
    code = function.__code__
    if (source := Path(code.co_filename)).is_file():
        enclosed = [dumps(cell.cell_contents) for cell in function.__closure__ or ()]
        place = function.__module__, function.__qualname__, code.co_firstlineno
        for form in (compiled, compiled.twin):
            # The source is hashed now, since it may be edited before the function is first called.
            form._cache = DiskCache(repr((stamp(source), place, enclosed, form.targetoptions)))
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing: its caller hands it every array.

    That turns reference counting off. Otherwise each row taken from an array costs two atomic
    operations on a counter that all threads share. Use `copy_row` in place of `a[:] = b`.
    """
    return compile_lazily(function, _nrt=False, error_model="numpy")


def inlined(function: Function) -> Function:
    """A small `kernel`, merged into each caller."""
    return compile_lazily(function, _nrt=False, error_model="numpy", forceinline=True)


def inlined_for_each_constant(function: Function) -> Function:
    """`inlined`, for a function that needs an argument as a constant, such as a number of lanes."""
    compiled: Any = inlined(function)
    compiled.twin.keeps_constants = True
    return cast(Function, compiled)


@inlined
def copy_row(source: Any, target: Any) -> None:
    for index in range(len(source)):
        target[index] = source[index]
