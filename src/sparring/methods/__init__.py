"""Learning methods. A new one is a file here and a name in METHODS."""

from importlib import import_module
from typing import Any

from sparring.errors import unknown
from sparring.methods.base import Method

# Each has its class in a file of its name, which is imported when it is wanted: most need PyTorch.
METHODS = {
    "lookahead": "Lookahead",
    "reinforce": "Reinforce",
    "a2c": "A2C",
    "ppo": "PPO",
    "barrier": "Barrier",
    "labels": "Labels",
    "gumbel": "Gumbel",
}


def method_named(name: str) -> type[Method[Any, Any]]:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    kind: type[Method[Any, Any]] = getattr(import_module(f"sparring.methods.{name}"), METHODS[name])
    return kind


def built_in_name(kind: type) -> str | None:
    """The name of a built-in method's class, and None for any other class."""
    package, _, name = kind.__module__.rpartition(".")
    return name if package == __name__ and METHODS.get(name) == kind.__name__ else None
