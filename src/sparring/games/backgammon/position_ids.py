"""GNU Backgammon's position IDs, and the part of its match IDs that says whose turn it is.

Both are bits, the lowest first, in Base64. A position ID has a 1 for each checker and a 0 after each point,
from point 1 to the bar: first for the opponent, and then for the mover.
"""

import re
from base64 import b64decode, b64encode

from sparring.errors import UserError
from sparring.games.backgammon.board import BAR, CHECKERS, HOME_POINTS, Board, dice_of_roll
from sparring.games.backgammon.notation import PASSING, ROLL, ROUTE

POSITION_BYTES, MATCH_BYTES = 10, 9
# In a match ID. Its player 1 sits at the bottom, as the first player does here.
CENTRED_CUBE, ON_ROLL, PLAYING, TO_DECIDE, DICE = 3 << 4, 6, 1 << 8, 11, 15

_DIGIT = "[A-Za-z0-9+/]"
IDS = rf"({_DIGIT}{{14}})(?:(?::|\s+Match[ ]ID\s*:\s*)({_DIGIT}{{12}})(?::([1-6]{{1,3}}))?)?(?![^\s,;])"
_IDS = re.compile(rf"\s*(?:(?:Position|GNUbg) ?ID\s*:?\s*)?{IDS}", re.IGNORECASE)
_MOVES = re.compile(
    rf"[\s,;]*(?:$|[0-9]+[.)]|{ROLL}:|(?:{ROLL}|{ROUTE}|{PASSING}|[0-9-]{{1,3}})(?![^\s,;]))", re.IGNORECASE
)


def position_id(board: Board) -> str:
    bits = "".join("1" * count + "0" for side in (board.theirs, board.mine) for count in side[1:])
    return _encoded(int(bits[::-1], 2), POSITION_BYTES)


def write_ids(board: Board) -> str:
    """The position ID, then a match ID if it is needed, and then the dice left of a half-played turn."""
    if not board.mover and not board.dice:
        return position_id(board)
    high, low, player = max(board.dice, default=0), min(board.dice, default=0), 1 - board.mover
    match = CENTRED_CUBE | PLAYING | player << ON_ROLL | player << TO_DECIDE | (high | low << 3) << DICE
    ids = f"{position_id(board)}:{_encoded(match, MATCH_BYTES)}"
    return ids if board.dice in ((), dice_of_roll(high, low)) else f"{ids}:{str(high) * len(board.dice)}"


def read_ids(text: str) -> tuple[Board | None, str]:
    """The board of the ID that `text` starts with, if it has one, and the rest of the text."""
    if _MOVES.match(text):
        return None, text
    try:
        if not (found := _IDS.match(text)):
            raise UserError("it should be 14 letters, digits, + or /, such as 4HPwATDgc/ABMA")
        board = _board_in(found[1])
        return _with_turn(board, found[2], found[3]) if found[2] else board, text[found.end() :]
    except UserError as error:
        raise UserError(f"Bad position ID {text.split()[0][:40]!r}: {error}.") from None


def _board_in(text: str) -> Board:
    runs = f"{_decoded(text):080b}"[::-1].split("0")
    sides = [[len(run) for run in runs[first : first + BAR]] for first in (0, BAR)]
    if (most := max(map(sum, sides))) > CHECKERS:
        raise UserError(f"it gives one side {most} checkers, and the most is {CHECKERS}")
    theirs, mine = ([CHECKERS - sum(side), *side] for side in sides)
    if position_id(board := Board(mine, theirs)) != text:
        raise UserError("it has bits left over after the last point")
    if not most:
        raise UserError("the board is empty")
    if shared := [point for point in range(1, BAR) if mine[point] and theirs[BAR - point]]:
        raise UserError(f"both sides have checkers on the mover's point {shared[0]}")
    if all(side[BAR] and min(side[1 : HOME_POINTS + 1]) > 1 for side in (mine, theirs)):
        raise UserError("both sides are on the bar against a closed board, so neither can ever move")
    return board


def _with_turn(board: Board, match_id: str, left: str | None) -> Board:
    match = _decoded(match_id)
    low, high = sorted((match >> DICE & 7, match >> DICE + 3 & 7))
    if high > 6 or high > low == 0:
        raise UserError(f"its match ID has the dice {high} and {low}")
    dice = dice_of_roll(high, low) if high else ()
    if left and (len(set(left)) > 1 or dice.count(int(left[0])) < len(left)):
        raise UserError(f"the dice left, {left}, are not part of its roll")
    return board._replace(mover=1 - (match >> ON_ROLL & 1), dice=tuple(map(int, left)) if left else dice)


def _encoded(bits: int, size: int) -> str:
    return b64encode(bits.to_bytes(size, "little")).decode().rstrip("=")


def _decoded(text: str) -> int:
    return int.from_bytes(b64decode(text + "=" * (-len(text) % 4)), "little")
