"""Turning the `net` and `method` that a user gave into classes, and into the names that a run stores."""

import reprlib
from collections.abc import Mapping
from typing import Any

from sparring.errors import UserError
from sparring.methods import built_in_name
from sparring.methods.base import Method
from sparring.methods.own import based_on
from sparring.methods.settings import OwnClasses
from sparring.nets.shape import OWN
from sparring.user_files import class_named, is_subclass, names_python_file

KEYS = ("net", "method")


def disarmed(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Settings from a file, which anyone may have written, and so must not name code to run."""
    return {
        key: OWN + str(value) if key in KEYS and names_python_file(value) else value
        for key, value in stored.items()
    }


def resolved(given: Mapping[str, Any], saved: Mapping[str, Any]) -> tuple[dict[str, Any], OwnClasses]:
    """`given` with a name in place of each class or file, and those classes.

    In a file that has several, the class that a resumed run has `saved` is the one that is meant.
    """
    names, usual = dict(given), {key: str(saved.get(key, "")).removeprefix(OWN) for key in KEYS}
    net = method = None
    if _is_code(given.get("net")):
        from sparring.nets.own import class_to_train

        net = class_to_train(given["net"], usual["net"] or "Net")
        names["net"] = OWN + net.__name__
    if _is_code(given.get("method")):
        method = _method_class(given["method"], usual["method"])
        names["method"] = built_in_name(method) or OWN + method.__name__
        method = None if built_in_name(method) else method
    for key, kind in zip(KEYS, (net, method), strict=True):
        if kind is None and str(names.get(key)).startswith(OWN):
            raise UserError(
                f"These settings use a {key} of your own ({names[key].removeprefix(OWN)}), and stored "
                f"settings never name code to run. Give its file with --{key} FILE, "
                f"or in Python give its class as {key}=."
            )
    return names, OwnClasses(net, method, based_on(method) if method else None)


def _is_code(value: object) -> bool:
    if isinstance(value, str):
        return names_python_file(value) and not value.startswith(OWN)
    return value is not None


def _method_class(given: Any, usual_name: str) -> type[Method[Any, Any]]:
    if names_python_file(given):
        return class_named(given, Method, "sparring.Method", usual_name)
    if not is_subclass(given, Method):
        wanted = "a name, a subclass of sparring.Method or its .py file"
        raise UserError(f"method must be {wanted}, not {reprlib.repr(given)}.")
    kind: type[Method[Any, Any]] = given
    return kind
