"""Where caches live, and how files are replaced without ever being half written."""

import errno
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from platformdirs import user_cache_path

from sparring.errors import UserError

PathName = str | os.PathLike[str]
Result = TypeVar("Result")

ON_WINDOWS = os.name == "nt"
PAUSES = (0.002, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.3)  # Seconds between tries at a file that is in use.
CLUTTER = (".DS_Store", "._*", "Thumbs.db", "desktop.ini")  # The Finder and Explorer leave these in folders.


class FileInUse(PermissionError):
    """Windows will not replace, move or delete a file that any program has open."""


def user_path(name: PathName) -> Path:
    """A path as a user wrote it. As in a shell, `~` is their home, and `~x` stays if x is no user's name."""
    if not isinstance(name, str | os.PathLike) or "\0" in str(name):
        raise UserError(f"{name!r:.60} is not a path.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises RuntimeError for such a name)


def fresh_path(name: PathName) -> Path:
    """A path where a new file can be written."""
    path = user_path(name)
    if path.exists():
        raise UserError(f"{name} already exists. Choose another name, or remove it first.")
    whole = path.absolute()
    folder = next((parent for parent in whole.parents if parent.exists()), Path(whole.anchor))
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write {name}: {folder} is not a folder that can be written to.")
    return path


def check_replaceable(path: Path, signature: str, kind: str) -> None:
    """Only an empty file, or one with `signature` among its first bytes, may be written over."""
    if path.is_file():
        with path.open("rb") as file:
            if not (opening := file.read(300)) or signature.encode() in opening:
                return
    if path.exists():
        raise UserError(f"{path} exists and is not {kind}. Move it, or choose another --out.")


def names_in(folder: Path) -> set[str]:
    """What a folder holds, but for a file manager's clutter and what a killed `write_atomically` left."""
    return {path.name for path in folder.iterdir() if not any(map(path.match, (*CLUTTER, ".*.partial")))}


def patiently(change: Callable[[], Result], path: Path) -> Result:
    """Make a change to `path`. On Windows, wait about a second for any reader to let go of it."""
    if not ON_WINDOWS:
        return change()
    for pause in PAUSES:
        with suppress(PermissionError):
            return change()
        time.sleep(pause)
    raise FileInUse(errno.EACCES, "Another program has this open, or it is read-only", str(path))


def cache_folder() -> Path:
    """Holds compiled kernels and endgame tables. Safe to delete."""
    return Path(os.environ.get("SPARRING_CACHE") or user_cache_path("sparring"))


def write_atomically(path: Path, content: bytes | str) -> None:
    """After a crash or a full disk, `path` holds either its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: partial.replace(path), path)
    finally:
        with suppress(PermissionError):  # An antivirus may still be reading it.
            partial.unlink(missing_ok=True)
