"""Digests of the files and classes that settings name, so that runs from before an edit are not mixed in."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from numbers import Real
from os import PathLike
from pathlib import Path
from types import FunctionType

from sparring.compiled.syntax import definition_of
from sparring.files import user_path
from sparring.rules.blame import is_library_file
from sparring.training.run import AGENT
from sparring.user_files import names_python_file, without_class


def source_of(value: object) -> tuple[str, str] | None:
    """The name and digest of a user's class, a file or a run's agent. None for any other value."""
    if isinstance(value, type) and not value.__module__.startswith("sparring."):
        is_imported = not value.__module__.startswith(("__main__", "sparring_"))
        return f"{value.__module__}." * is_imported + value.__name__, _digest(*_class_in_words(value))
    if not isinstance(value, str | PathLike):
        return None
    name, file = Path(value).as_posix(), without_class(str(value))
    with suppress(OSError, SyntaxError):
        path = user_path(file)
        if names_python_file(value):
            return name, _digest(*_file_in_words(path, chosen=str(value)[len(file) + 1 :]))
        if (path := path / AGENT if path.is_dir() else path).is_file():
            with path.open("rb") as content:
                return name, file_digest(content, "sha256").hexdigest()
    return None


def _digest(*words: str) -> str:
    return sha256(ascii(words).encode()).hexdigest()


def _file_in_words(path: Path, chosen: str) -> Iterator[str]:
    """Comments do not count. Nor, in `nets.py:Wide`, does a class that is added beside `Wide`."""
    tree = ast.parse(path.read_bytes())
    used = {chosen, *(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))}
    for node in tree.body:
        if not (chosen and isinstance(node, ast.ClassDef) and node.name not in used):
            yield ast.unparse(node)


def _class_in_words(kind: type) -> Iterator[str]:
    """Member by member, since Python keeps no source for a whole class in a notebook."""
    for base in kind.__mro__:
        yield base.__name__
        if not base.__module__.startswith(("sparring.", "torch.")):
            for name, member in vars(base).items():
                if isinstance(member, FunctionType) and not is_library_file(member.__code__.co_filename):
                    definition = definition_of(member.__code__)
                    yield ast.unparse(definition) if definition else member.__code__.co_code.hex()
                elif isinstance(member, Real | str) and not name.startswith("_"):
                    yield f"{name} = {member}"
