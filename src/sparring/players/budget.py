"""The text after a player's @: a count, or a time for each move."""

import re

from sparring.errors import UserError

LONGEST_SECONDS = 3600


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


def refuse_budget(text: str | None, name: str) -> None:
    if text is not None:
        raise UserError(f"Player {name!r} does not search, so it takes nothing after @.")
