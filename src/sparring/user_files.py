"""Users' Python files, and the games, networks and methods that they define.

A file is run as Python, so its name must come from the user, never from an agent, a run or a request.
"""

import hashlib
import inspect
import re
import sys
from functools import cache
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from sparring.errors import UserError
from sparring.files import user_path
from sparring.rules.blame import blaming_user

_FILE_AND_CLASS = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE | re.DOTALL)


def names_python_file(value: object) -> bool:
    """Whether it is a path such as `my_net.py`, or `my_net.py:Net` for one class in that file."""
    return isinstance(value, str | PathLike) and bool(_FILE_AND_CLASS.fullmatch(str(value)))


def without_class(spec: str) -> str:
    return parts[1] if (parts := _FILE_AND_CLASS.fullmatch(spec)) else spec


def defined_in(path: Path, base: type) -> list[type[Any]]:
    """The subclasses of `base` that a file defines, in order. An edited file is run again."""
    module = _module_at(path)
    found = [value for value in vars(module).values() if is_subclass(value, base)]
    return [kind for kind in dict.fromkeys(found) if kind.__module__ == module.__name__]


def most_derived(kinds: list[type[Any]]) -> list[type[Any]]:
    """Those that none of the others inherits from."""
    return [kind for kind in kinds if not any(kind in other.__mro__[1:] for other in kinds)]


def classes_named(spec: str | PathLike[str], base: type, base_name: str) -> list[type[Any]]:
    """The class that `FILE:CLASS` names, or every subclass of `base` that `FILE` defines."""
    if not (parts := _FILE_AND_CLASS.fullmatch(str(spec))):
        raise UserError(f"{spec} is not a Python file: its name should end in .py.")
    path, name = user_path(parts[1]), parts[2]
    defined = defined_in(path, base)
    if name and is_subclass(named := getattr(_module_at(path), name, None), base):
        return [named]  # type: ignore[list-item]
    if not defined:
        raise UserError(f"{path} defines no subclass of {base_name}.")
    if name:
        raise UserError(f"{path} has no subclass of {base_name} called {name}. It has: {_names(defined)}.")
    return defined


def class_named(spec: str | PathLike[str], base: type, base_name: str, usual_name: str) -> type[Any]:
    """Of several in the file, the one with the `usual_name`, or else the one that inherits from the rest."""
    found = classes_named(spec, base, base_name)
    chosen = [kind for kind in found if kind.__name__ == usual_name] or most_derived(found)
    if len(chosen) > 1:
        advice = f"Say which one, as in {spec}:{chosen[-1].__name__}"
        raise UserError(f"{spec} defines several subclasses of {base_name}: {_names(chosen)}. {advice}")
    return chosen[0]


def is_subclass(value: object, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def check_complete(kind: type[Any]) -> None:
    if inspect.isabstract(kind):
        raise UserError(f"{kind.__name__} must also define: {', '.join(sorted(kind.__abstractmethods__))}.")


def _names(kinds: list[type[Any]]) -> str:
    return ", ".join(kind.__name__ for kind in kinds)


def _module_at(path: Path) -> ModuleType:
    if not path.is_file():
        raise UserError(f"There is no file at {path}.")
    return _module_from(path.resolve(), path.read_bytes())


@cache
def _module_from(path: Path, source: bytes) -> ModuleType:
    # Not `import`: its bytecode cache can miss a quick edit, and the file's name may be another module's.
    module = ModuleType("sparring_file_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with blaming_user(f"loading {path.name}"):
        exec(compile(source, path, "exec"), vars(module))
    return module
