"""The disk cache of compiled code. Nothing that happens to it can stop a command.

It takes the place of Numba's own, which ignores edits in other files, runs whatever bytes it finds, and
never shrinks. Each entry is one file, named by a hash of all that its code depends on and opened by a
checksum. With no index to keep in step, any number of processes can share the folder.
"""

import inspect
import json
import os
import pickle
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite.binding import address_of_symbol
from numba import types
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature

from sparring.compiled.sources import stamp
from sparring.files import cache_folder, write_atomically

MOST_BYTES = 250_000_000
MOST_DAYS_UNUSED = 60

_TOOLS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = sha256().digest_size


class DiskCache(NullCache):  # type: ignore[misc]
    """The entries of one function. `identity` must change whenever the function's meaning does."""

    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._folder = cache_folder() / "kernels"

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context)
        try:
            content = path.read_bytes()
            body = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] != _checksum(path, body):
                return None
            arguments, symbols, parts = pickle.loads(body)
        except Exception:  # Unpickling can raise anything. Compiling afresh mends the entry.
            return None
        if arguments != tuple(normalize_signature(signature)[0]):  # Two types can share a name.
            return None
        with suppress(OSError):
            os.utime(path)  # Marks it as used.
        # Starting Numba's allocator or compiler takes longer than loading, and little code needs either.
        for start in (partial(rtsys.initialize, context), context.refresh):
            if not all(map(address_of_symbol, symbols)):
                start()
        return CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        module = result.library._final_module
        outside = [
            value.name for value in (*module.functions, *module.global_variables) if value.is_declaration
        ]
        symbols = [name for name in outside if not name.startswith("llvm.")]
        path = self._path(signature, result.target_context)
        with suppress(OSError, pickle.PicklingError):
            _prune_once(self._folder)
            body = dumps((tuple(normalize_signature(signature)[0]), symbols, result._reduce()))
            write_atomically(path, _checksum(path, body) + body)

    def _path(self, signature: Any, context: Any) -> Path:
        settings = numba.config.BOUNDSCHECK, numba.config.OPT, context.codegen().magic_tuple()
        key = repr(
            (
                self._identity,
                signature,
                [*_record_stamps(normalize_signature(signature)[0])],
                settings,
                _TOOLS,
            )
        )
        return self._folder / f"{sha256(key.encode()).hexdigest()[:32]}.nbc"


def recall(identity: str) -> Any:
    """What `remember` kept, or None."""
    path = _note_path(identity)
    with suppress(OSError):
        content = path.read_bytes()
        if content[:_CHECKSUM_BYTES] == _checksum(path, body := content[_CHECKSUM_BYTES:]):
            with suppress(OSError):
                os.utime(path)
            return json.loads(body)
    return None


def remember(identity: str, facts: Any) -> None:
    """Keep what compiling has shown, which its cached code does not hold."""
    path, body = _note_path(identity), json.dumps(facts).encode()
    with suppress(OSError):
        write_atomically(path, _checksum(path, body) + body)


def _note_path(identity: str) -> Path:
    return cache_folder() / "kernels" / f"{sha256(repr((identity, _TOOLS)).encode()).hexdigest()[:32]}.nbi"


def _record_stamps(kinds: Iterable[Any]) -> Iterator[str]:
    """A kernel holds the code of the records' methods that it calls, from files that it need not import."""
    for kind in kinds:
        if isinstance(kind, types.BaseNamedTuple) and kind.instance_class.__module__.startswith("sparring."):
            yield stamp(Path(inspect.getfile(kind.instance_class)))
            yield from _record_stamps(kind.types)


def _checksum(path: Path, body: bytes) -> bytes:
    return sha256(path.name.encode() + body).digest()


def prune(folder: Path, most_bytes: int = MOST_BYTES) -> None:
    """Keep only the most recently used entries that fit, and none that has long been unused."""
    entries = []
    for path in folder.rglob("*.nb[ci]*"):  # Also the partial files that a killed process left.
        with suppress(OSError):  # Another process may be pruning too.
            entries.append((path.stat(), path))
    oldest, total = time.time() - MOST_DAYS_UNUSED * 86_400, 0
    for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += facts.st_size
        if total > most_bytes or facts.st_mtime < oldest:
            with suppress(OSError):
                path.unlink()


# Only a process that compiles makes the cache grow, so a warm start never pays for pruning.
_prune_once = cache(prune)
