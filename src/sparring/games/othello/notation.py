"""Othello's moves and boards as text."""

import re

from sparring.errors import UserError

COLUMNS = "abcdefgh"
NAMES = (*(column + row for row in "12345678" for column in COLUMNS), "pass")
CENTRE = ("d4", "e4", "d5", "e5")

_OWNERS = {"x": 0, "*": 0, "b": 0, "o": 1, "w": 1}
_SQUARE = r"[-._XO*BW]"
BOARD = rf"(?:{_SQUARE}{{8}}[ \t/]?){{7}}{_SQUARE}{{8}}[ \t,]*[XO*BW](?![^\s;,])"
"""64 squares from a1 to h8 and the side to move, as in Edax's OBF files and in GGF."""
_PASS = r"pass|p[as](?![a-z]{2})|--"


def split_moves(text: str) -> list[str]:
    """Moves may run together, as in `f5d6c3`."""
    found = re.findall(rf"(?i)({_PASS})|([a-z]\d+)|([^\s,]+)", text)
    return ["pass" if passed else square.lower() or other for passed, square, other in found]


def read_board(text: str) -> tuple[tuple[int, int, int] | None, str]:
    """Black's discs, White's and the mover, if `text` starts with a board; and the moves after it."""
    text = " ".join(text.split())
    if not re.match(f"{_SQUARE}{{8}}", text, re.IGNORECASE):
        return None, text
    if not (found := re.match(BOARD, text, re.IGNORECASE)):
        form = (
            "64 squares from a1 to h8, each X (Black), O (White) or -, and then X or O for the side to move"
        )
        raise UserError(f"Bad board {text[:80]!r}: it should be {form}.")
    *squares, mover = (_OWNERS.get(sign) for sign in re.sub(r"[ /,]", "", found[0].lower()))
    if any(squares[NAMES.index(name)] is None for name in CENTRE):
        raise UserError(f"Bad board {found[0]!r}: the four centre squares are never empty.")
    black, white = (sum(1 << bit for bit, owner in enumerate(squares) if owner == side) for side in (0, 1))
    return (black, white, int(mover == 1)), text[found.end() :].partition(";")[0]


def write_board(black: int, white: int, mover: int) -> str:
    squares = ("X" if black >> bit & 1 else "O" if white >> bit & 1 else "-" for bit in range(64))
    return f"{''.join(squares)} {'XO'[mover]}"
