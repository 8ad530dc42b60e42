"""Where caches live, and how files are replaced without ever being half written."""

import os
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

from sparring.errors import UserError

PathName = str | os.PathLike[str]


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
    folder = next(parent for parent in path.absolute().parents if parent.exists())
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
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
