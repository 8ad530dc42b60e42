"""Checkers moves and positions as text. Squares here are the standard 1 to 32, whoever moves."""

import re
from collections.abc import Sequence
from functools import lru_cache

from sparring.arrays import State
from sparring.errors import UserError
from sparring.games.checkers.board import (
    BEYOND,
    BITS,
    FAR_ROW,
    HOME_ROW,
    MOST_PIECES,
    NEIGHBOURS,
    PLACES,
    QUIET_TURNS_TO_DRAW,
)
from sparring.rules.file_format import MOVE_NUMBER, RESULT

SIDES = ("Black", "White")
TEN_BY_TEN = "International draughts (10x10)"

SQUARE = r"(?:[0-9]{1,2}(?![0-9])|[a-h][1-8](?![0-9]))"
SEPARATOR = r"[-x:\u00d7\u2010-\u2015\u2212]"
ROUTE = rf"{SQUARE}(?:\s{{0,3}}{SEPARATOR}\s{{0,3}}{SQUARE}|[a-h][1-8]){{1,20}}"

_MOVE = re.compile(rf"\s*({ROUTE})[\s!?*.]*", re.IGNORECASE)
_WORDS = re.compile(rf"\{{[^{{}}]*\}}|{RESULT}|{MOVE_NUMBER}|\.+|({ROUTE}[^\s,;{{]*|[^\s,;]+)", re.IGNORECASE)
_ITEM = rf"K?\s?{SQUARE}(?:-K?{SQUARE})?"
_FEN = re.compile(
    rf"""\s*(?:\[FEN\s*)?["']?(?P<mover>[BWR?])
    (?P<fields>(?:\s*:\s*(?:[BWR](?:\s?{_ITEM}(?:\s*,\s*{_ITEM})*,?)?|[HFJ][0-9]{{1,4}})){{1,5}})
    \.?["']?\]?(?=\s|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_ALGEBRAIC = {f"{'abcdefgh'[column]}{8 - row}": cell + 1 for cell, (row, column) in enumerate(PLACES)}
_STEPS = {(cell + 1, near + 1) for cell, row in enumerate(NEIGHBOURS.tolist()) for near in row}


def square_of(cell: int, side: int) -> int:
    """The standard number of a cell of `side`'s view."""
    return 32 - cell if side else cell + 1


def squares_in(text: str) -> tuple[int, ...]:
    """Each square named, by number or as in `c3`; 0 for a light one."""
    names = re.findall(SQUARE, text.lower())
    return tuple(int(name) if name.isdecimal() else _ALGEBRAIC.get(name, 0) for name in names)


@lru_cache(maxsize=4096)
def route_of(move: str) -> tuple[int, ...]:
    """The squares of a move, however it is spelled; none if it is no move."""
    found = _MOVE.fullmatch(move)
    return squares_in(found[1]) if found else ()


def route_name(route: Sequence[int]) -> str:
    return ("-" if tuple(route) in _STEPS else "x").join(map(str, route))


@lru_cache(maxsize=4096)
def name_of_actions(side: int, capture: bool, actions: tuple[int, ...]) -> str:
    landings = (BEYOND if capture else NEIGHBOURS).ravel()
    return route_name([square_of(cell, side) for cell in (actions[0] // 4, *landings[list(actions)])])


def moves_meant(text: str, legal_moves: Sequence[str]) -> list[str]:
    """The move with these very squares, or else the multi-jumps that they are short for."""
    if not (route := route_of(text)):
        return []

    def shortens(full: tuple[int, ...]) -> bool:
        landings = iter(full[1:-1])
        return (full[0], full[-1]) == (route[0], route[-1]) and all(s in landings for s in route[1:-1])

    exact = [move for move in legal_moves if route_of(move) == route]
    return exact or [move for move in legal_moves if shortens(route_of(move))]


def joined_hops(move: str, following: str) -> str | None:
    """Both as one multi-jump, if the second goes on from where the first lands: a reply never can."""
    first, second = route_of(move), route_of(following)
    if first and second and first[-1] == second[0] and first not in _STEPS and second not in _STEPS:
        return route_name(first + second[1:])
    return None


def split_moves(text: str) -> list[str]:
    """The moves of a line of play, without its move numbers, comments and result."""
    moves: list[str] = []
    for word in filter(None, _WORDS.findall(text)):
        if moves and (both := joined_hops(moves[-1], word)):
            moves[-1] = both
        else:
            moves.append(word)
    return moves


def read_fen(text: str) -> tuple[list[int] | None, str]:
    """The state of the FEN that `text` starts with, if it has one, and the rest of the text."""
    if not re.match(r"""\s*(\[FEN|["']?[A-Z?]\s*:)""", text, re.IGNORECASE):
        return None, text
    try:
        if not (found := _FEN.match(text)):
            raise UserError("it should look like B:W21,22,K30:B1,K5")
        return _state_of(found["mover"].upper(), found["fields"].upper()), text[found.end() :]
    except UserError as error:
        raise UserError(f"Bad FEN {text.strip()[:150]!r}: {error}.") from None


def _state_of(mover: str, text: str) -> list[int]:
    parts = "".join(text.split()).replace("R", "B").split(":")[1:]  # Black is also called Red.
    fields = {part[0]: part[1:] for part in parts}
    if len(fields) < len(parts) or not {"B", "W"} <= fields.keys():
        raise UserError("it needs one list of Black's pieces and one of White's")
    pieces = [_pieces_in(fields[letter]) for letter in "BW"]
    _check_pieces(pieces)
    if mover == "?":
        raise UserError("it does not say whose move it is")
    side = int(mover == "W")
    bits = {square_of(cell, side): 1 << bit for cell, bit in enumerate(BITS)}
    boards = [sum(bits[square] for square, _ in own) for own in pieces]
    kings = sum(bits[square] for own in pieces for square, crowned in own if crowned)
    for owner, own in enumerate(pieces):
        for square, crowned in own:
            if not crowned and bits[square] & (FAR_ROW if owner == side else HOME_ROW):
                raise UserError(
                    f"{SIDES[owner]}'s man on {square} is uncrowned on its last row (a king is K{square})"
                )
    clock = int(fields.get("H", 0))
    if clock > QUIET_TURNS_TO_DRAW:
        raise UserError(f"its draw counter, H{clock}, is past {QUIET_TURNS_TO_DRAW}")
    jumper = bits.get(int(fields.get("J", 0)), 0) & boards[side]
    if "J" in fields and not jumper:
        raise UserError(f"J{fields['J']} names no piece of the mover's")
    return [boards[side], boards[1 - side], kings, jumper, side, clock]


def _pieces_in(text: str) -> list[tuple[int, bool]]:
    """Each square of a list such as `1-4,K9`, and whether a king stands there."""
    pieces = []
    for item in filter(None, text.split(",", 100)):
        ends = squares_in(item)
        pieces += [(square, item[0] == "K") for square in range(min(ends), max(ends) + 1)]
    return pieces


def _check_pieces(pieces: list[list[tuple[int, bool]]]) -> None:
    squares = [square for own in pieces for square, _ in own]
    if not squares:
        raise UserError("the board is empty")
    if 32 < max(squares) <= 50:
        raise UserError(f"square {max(squares)} belongs to {TEN_BY_TEN}; English checkers has 1 to 32")
    if min(squares) < 1 or max(squares) > 32:
        raise UserError("pieces stand on the dark squares, 1 to 32")
    for name, own in zip(SIDES, pieces, strict=True):
        if len(own) > MOST_PIECES:
            raise UserError(f"{name} has {len(own)} pieces, and the most is {MOST_PIECES}")
    if twice := [square for square in squares if squares.count(square) > 1]:
        raise UserError(f"square {twice[0]} is listed twice")


def write_fen(state: State) -> str:
    mine, theirs, kings, jumper, side, clock = state.tolist()
    bits = sorted((square_of(cell, side), 1 << bit) for cell, bit in enumerate(BITS))

    def listed(pieces: int) -> str:
        return ",".join(f"{'K' if kings & bit else ''}{square}" for square, bit in bits if pieces & bit)

    black, white = (theirs, mine) if side else (mine, theirs)
    extras = (f":H{clock}" if clock else "") + (f":J{listed(jumper).lstrip('K')}" if jumper else "")
    return f"{'BW'[side]}:W{listed(white)}:B{listed(black)}{extras}"
