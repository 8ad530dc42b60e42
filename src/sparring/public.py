"""What every public function does before its work: check its arguments' types, and stay open to Ctrl-C."""

import inspect
import reprlib
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from sparring.cancelling import interruptible
from sparring.errors import UserError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# For an annotation: what passes for it, such as NumPy's numbers, and its name in an error.
KINDS: dict[Any, tuple[Any, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (object, "True or False"),
    str: (str, "text"),
    PathLike: (PathLike, "a path"),
    Sequence: (Iterable, "a list"),
    Iterable: (Iterable, "a list"),
    Callable: (Callable, "a function"),
    type: (type, "a class"),
    NoneType: (NoneType, "None"),
}


def public(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For a call that users make, and that may take long."""
    return type_checked(interruptible(function))


def type_checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Refuse, by its name, an argument of another kind than is annotated. A list's items are not examined."""
    parameters = inspect.signature(function).parameters
    allowed = {
        name: _kinds(parameter.annotation)
        for name, parameter in parameters.items()
        if parameter.annotation not in (parameter.empty, Any)
    }

    @wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        for name, value in (*zip(parameters, args, strict=False), *kwargs.items()):
            if name in allowed and not isinstance(value, tuple(allowed[name])):
                wanted = " or ".join(allowed[name].values())
                raise UserError(
                    f"In {function.__name__}(), {name} must be {wanted}, not {reprlib.repr(value)}."
                )
        return function(*args, **kwargs)

    return checked


def _kinds(annotation: Any) -> dict[Any, str]:
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    classes = [get_origin(member) or member for member in members]
    return dict(KINDS.get(kind, (kind, f"a {kind.__name__}")) for kind in classes)
