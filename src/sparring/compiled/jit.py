"""Compiling with Numba, behind a disk cache that notices edits in other files."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from sparring.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from sparring\.([\w.]+) import ", re.MULTILINE)


@cache
def _stamp(source: Path) -> str:
    """A hash of a file and of every module of this package that it imports, however indirectly."""
    text = source.read_text(encoding="utf-8", errors="replace")
    imported = (_PACKAGE / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(text))
    stamps = "".join(_stamp(path) for path in imported if path.is_file())
    return hashlib.sha256((text + stamps).encode()).hexdigest()[:16]


def compile_lazily(function: Function, **options: Any) -> Function:
    """`numba.njit` without the GIL, cached on disk where the function has a source file."""
    source = Path(function.__code__.co_filename)
    if not source.is_file():
        return cast(Function, numba.njit(nogil=True, **options)(function))
    # Numba reads this setting as it decorates, so other users of Numba keep their own folder.
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / "kernels" / _stamp(source))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    finally:
        numba.config.CACHE_DIR = usual


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing: its caller hands it every array.

    That turns reference counting off. Otherwise each row taken from an array costs two atomic
    operations on a counter that all threads share. Use `copy_row` in place of `a[:] = b`.
    """
    return compile_lazily(function, _nrt=False, error_model="numpy")


def inlined(function: Function) -> Function:
    """A small `kernel`, merged into each caller."""
    return compile_lazily(function, _nrt=False, error_model="numpy", forceinline=True)


@inlined
def copy_row(source: Any, target: Any) -> None:
    for index in range(len(source)):
        target[index] = source[index]
