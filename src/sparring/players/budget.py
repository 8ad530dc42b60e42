"""The text after a player's @: a count, a time for each move, or a level."""

import re

from sparring.errors import UserError

LONGEST_SECONDS = 3600
MOST_EXPANSIONS = 1_000_000
TOP_LEVEL = 10


def read_budget(text: str | None, name: str, unit: str, most: int) -> tuple[int | None, float | None]:
    """`text` as a number of `unit` up to `most`, or else as seconds, from a time such as `0.1s` or `50ms`."""
    text = (text or "").strip().lower()
    if re.fullmatch(r"[0-9]{1,12}", text) and 1 <= int(text) <= most:
        return int(text), None
    if time := re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)(s|ms)", text):
        seconds = float(time[1]) / (1000 if time[2] == "ms" else 1)
        if 0 < seconds <= LONGEST_SECONDS:
            return None, seconds
    raise UserError(
        f"Player {name!r} needs a budget after @: 1 to {most:,} {unit}, "
        f"or a time such as 0.5s, up to {LONGEST_SECONDS}s."
    )


def read_level(text: str | None, name: str) -> int | None:
    """The number in a text such as `level3`. None for a budget of any other kind."""
    if not (found := re.fullmatch(r"level\s*(.*)", (text or "").strip().lower(), re.DOTALL)):
        return None
    if not re.fullmatch(r"[0-9]{1,3}", found[1]) or not 1 <= int(found[1]) <= TOP_LEVEL:
        raise UserError(f"Player {name!r} needs a level from 1 to {TOP_LEVEL}, as in @level3.")
    return int(found[1])


def refuse_budget(text: str | None, name: str) -> None:
    if text is not None:
        raise UserError(f"Player {name!r} does not search, so it takes nothing after @.")
