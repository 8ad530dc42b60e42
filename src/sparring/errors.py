"""The error that users' mistakes raise."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(ValueError):
    """A mistake in what the user gave, with a message that says why. Commands exit with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = sorted(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(choices)}."
    return UserError(f"Unknown {kind} {name!r}. {advice}")


def in_plain_words(error: "ValidationError") -> str:
    """Each refused field, with its value and the reason."""
    return "; ".join(
        (f"{fault['loc'][0]} = {fault['input']!r:.60}: " if fault["loc"] else "")
        + fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        for fault in error.errors()
    )
