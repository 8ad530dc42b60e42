"""Learning methods. A new one is a file here and a name in METHODS."""

from importlib import import_module
from typing import Any

from sparring.errors import unknown
from sparring.methods.base import Method

# Each is the class of that name in its own file, imported when it is wanted: most need PyTorch.
METHODS = ("lookahead", "reinforce", "a2c", "ppo", "labels", "gumbel")


def method_named(name: str) -> type[Method[Any, Any]]:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    kind: type[Method[Any, Any]] = getattr(import_module(f"sparring.methods.{name}"), name.capitalize())
    return kind
