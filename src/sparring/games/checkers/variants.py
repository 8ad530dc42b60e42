"""Recognising the other kinds of draughts, so that they are refused by name."""

import re
from collections.abc import Mapping, Sequence

from sparring.games.checkers.notation import TEN_BY_TEN, route_of

ENGLISH = "21"
GAME_TYPES = {  # PDN's numbers.
    "0": "chess",
    "1": "Chinese chess",
    "20": TEN_BY_TEN,
    "22": "Italian draughts",
    "23": "pool checkers",
    "24": "Spanish draughts",
    "25": "Russian draughts",
    "26": "Brazilian draughts",
    "27": "Canadian draughts (12x12)",
    "28": "Portuguese draughts",
    "29": "Czech draughts",
    "30": "Turkish draughts",
    "31": "Thai draughts",
    "40": "Frisian draughts (10x10)",
    "41": "Spantsiretti draughts (10x8)",
    "50": "Othello",
}
_OUR_WORDS = "english american british straight standard normal checkers draughts 8x8 from position or and"


def tagged_variant(tags: Mapping[str, str]) -> str | None:
    """The other variant that the tags declare, if any."""
    kind = tags.get("GameType", "").partition(",")[0].strip()
    if kind == ENGLISH:
        return None
    if kind.isdecimal():
        return GAME_TYPES.get(kind, f"GameType {kind[:20]}")
    names = (kind, tags.get("Variant", "").strip())
    others = (name for name in names if set(re.findall(r"\w+", name.lower())) - set(_OUR_WORDS.split()))
    return next((f"the variant {name[:60]!r}" for name in others), None)


def looks_ten_by_ten(moves: Sequence[str], from_start: bool) -> bool:
    """For moves that are not English checkers. One square past 32 may be only a slip."""
    large = sum(32 < max(route_of(move), default=0) <= 50 for move in moves)
    opening = route_of(moves[0]) if from_start else ()
    return large >= 3 or (len(opening) == 2 and 31 <= opening[0] <= 35 and 26 <= opening[1] <= 30)


def refusal(variant: str) -> str:
    return f"This is {variant}, and only English checkers (8x8) can be read"
