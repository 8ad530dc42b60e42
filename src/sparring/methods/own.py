"""A user's own method: the settings that its class declares, and what it keeps between gradient steps."""

import inspect
import sys
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import Field, create_model
from pydantic.fields import FieldInfo

from sparring.errors import UserError
from sparring.methods import built_in_name
from sparring.methods.base import Method
from sparring.methods.settings import Settings
from sparring.nets.storage import Arrays, within
from sparring.rules.blame import blaming_user
from sparring.rules.contract import Game
from sparring.user_files import check_complete

MethodClass = type[Method[Any, Any]]

# `train` and `resume` would take these for their own arguments.
RESERVED = {"game", "method", "out", "config", "progress", "folder", "json", "help"}


def based_on(kind: MethodClass) -> str | None:
    """The built-in method that it inherits from, if any."""
    return next(filter(None, map(built_in_name, kind.__mro__)), None)


def settings_of(kind: MethodClass) -> tuple[type[Settings], dict[str, Any]]:
    """Its parent's settings and those that the class adds; and the defaults that it gives the parent's.

    A setting is a class attribute with a lower-case name, which holds a number, a text or a pydantic Field.
    """
    check_complete(kind)
    own_classes = [each for each in kind.__mro__[::-1] if not each.__module__.startswith("sparring.")]
    parent = next(each for each in kind.__mro__ if each not in own_classes)
    inherited = kind.settings_type
    annotations: dict[str, Any] = {}
    added: dict[str, Any] = {}
    defaults = {}
    for each in own_classes:
        annotations |= inspect.get_annotations(each)
        for name, value in vars(each).items():
            if name[0] == "_" or not name.islower() or not isinstance(value, Real | str | FieldInfo):
                continue
            if name in RESERVED or hasattr(inherited, name) or _is_code(parent, name):
                raise UserError(f"{each.__name__}: a setting cannot be called {name!r}. Choose another name.")
            if name in inherited.model_fields:
                defaults[name] = value.default if isinstance(value, FieldInfo) else value
            elif not hasattr(parent, name):
                added[name] = _field(each, value, annotations.get(name))
    with blaming_user(f"declaring the settings of {kind.__name__}"):
        return create_model("Settings", __base__=inherited, __module__=kind.__module__, **added), defaults


def _is_code(kind: type, name: str) -> bool:
    return hasattr(getattr(kind, name, None), "__get__")


def _field(owner: type, value: Any, annotation: Any) -> tuple[Any, Any]:
    default = value.default if isinstance(value, FieldInfo) else value
    kinds = {bool: bool, str: str, int: int | float}  # `weight = 1` is not meant to refuse 0.5.
    meaning = Field(description=f"A setting of {owner.__name__}.")
    return Annotated[annotation or kinds.get(type(default), float), meaning], value


def own_method(kind: MethodClass, game: Game, settings: Settings) -> Method[Any, Any]:
    """An instance whose errors are told at the user's own line."""
    with blaming_user(f"{kind.__name__}(game, settings)"):
        method = kind(game, settings)
    if "settings" not in vars(method):
        raise UserError(f"{kind.__name__}.__init__ must call super().__init__(game, settings).")
    for name in ("play", "before_learning", "gone_far_enough", "metrics", "state", "restore"):
        setattr(method, name, blaming_user(f"{kind.__name__}.{name}")(getattr(method, name)))
    return method


def attributes_of(method: Method[Any, Any]) -> Arrays:
    """The numbers, arrays and tensors that it has put on `self`, such as a running mean of the returns."""
    settings, in_state, found = dict(method.settings), method.state(), {}
    torch = sys.modules.get("torch")
    for name, value in vars(method).items():
        if name in in_state:
            continue
        if torch and isinstance(value, torch.Tensor):
            found[f"tensor/{name}"] = value.numpy(force=True)
        elif isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            found[f"array/{name}"] = np.asarray(value)
        elif isinstance(value, int | float) and value != settings.get(name):
            found[f"number/{name}"] = np.array(value)
    # One that is not finite would count as a fault. It is a starting value, such as a best score of -inf.
    return {name: array for name, array in found.items() if np.isfinite(array).all()}


def restore_attributes(method: Method[Any, Any], arrays: Arrays) -> None:
    attributes = vars(method)
    attributes.update({name: array.item() for name, array in within("number", arrays).items()})
    attributes.update({name: array.copy()[()] for name, array in within("array", arrays).items()})
    for name, array in within("tensor", arrays).items():
        import torch

        if isinstance(attributes.get(name), torch.nn.Parameter):  # The user's own optimiser may hold it.
            attributes[name].data = torch.tensor(array)
        else:
            attributes[name] = torch.tensor(array)
