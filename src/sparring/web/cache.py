"""A cache of what was read from files, bounded by their size."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class Stamp(NamedTuple):
    """Changes when a file is written to or replaced."""

    inode: int
    modified: int
    size: int


def stamp_of(path: Path) -> Stamp:
    found = path.stat()
    return Stamp(found.st_ino, found.st_mtime_ns, found.st_size)


class FileCache(Generic[Value]):
    """Keeps the files used last, and always at least one. Reading one file never holds up another's."""

    def __init__(self, most_files: int, most_bytes: int) -> None:
        self._most_files, self._most_bytes = most_files, most_bytes
        self._kept: OrderedDict[Path, tuple[Stamp, Value]] = OrderedDict()
        self._reading: dict[Path, threading.Lock] = {}
        self._lock = threading.Lock()

    def get(self, path: Path, read: Callable[[Value | None], Value]) -> Value:
        """What `read` made of the file as it now is. `read` is given what it made of an earlier version."""
        with self._lock:
            turn = self._reading.setdefault(path, threading.Lock())
        try:
            with turn:
                stamp, (old_stamp, value) = stamp_of(path), self._kept.get(path, (None, None))
                if value is None or stamp != old_stamp:
                    value = read(value)
                self._keep(path, stamp, value)
                return value
        finally:
            self._reading.pop(path, None)

    def _keep(self, path: Path, stamp: Stamp, value: Value) -> None:
        with self._lock:
            kept = self._kept
            kept[path] = stamp, value
            kept.move_to_end(path)
            while len(kept) > self._most_files or (
                len(kept) > 1 and sum(stamp.size for stamp, _ in kept.values()) > self._most_bytes
            ):
                kept.popitem(last=False)
