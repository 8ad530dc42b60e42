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
