"""Connect 4's moves and boards as text. A board here is rows from the top, of 0, 1 (first player) and 2."""

import json
import re
from functools import cache

import numpy as np

from sparring.arrays import Ints
from sparring.errors import UserError

_CELL = r"(?>(?:-1|[012])(?:\.0(?=[,;\s\]]|$))?|[-._bxory])"
_STONES = {"1": 1, "x": 1, "r": 1, "2": 2, "-1": 2, "o": 2, "y": 2}


@cache
def board_pattern(cells: int) -> str:
    """A JSON object, or that many cells on one line: run together, or as a list, or as a list of rows."""
    listed = rf"""[\["']*+(?:{_CELL}[ \t,;/|"'\[\]]*+){{{cells - 1}}}{_CELL}(?:[ ]*[\]"'])*+(?![^\s,;])"""
    return rf"""\{{[^{{}}]{{0,2000}}["']board["'][^{{}}]*+\}}|{listed}"""


def split_moves(text: str, width: int) -> list[str]:
    if cause := why_not_columns(text, width):
        raise UserError(f"Illegal move in {text.strip()[:60]!r}. {cause}.")
    return re.findall(r"[^\s,]", text)


def why_not_columns(text: str, width: int) -> str | None:
    if re.search(r"\d[eE]\+\d|[1-9]{15}0+\b|^\d+(\.\d+)+$", text):
        return "A spreadsheet has taken these moves for a number: save them again from a column of text"
    if "0" in text and re.fullmatch(r"[\d\s,]*", text):
        return f"Columns are numbered 1 to {width}: if these are counted from 0, add 1 to each"
    return None


def read_board(text: str, height: int, width: int) -> tuple[Ints | None, str]:
    """The board that `text` starts with, if it has one, and the rest of the text."""
    if len(text) < 3 * height and "{" not in text:
        return None, text
    text = " ".join(text.split())
    try:
        if found := re.match(board_pattern(height * width), text, re.IGNORECASE):
            rest = text[found.end() :]
            if rest and re.match(r"[^\[{]{1,5}[ ,;]", text):
                raise UserError(f"{rest.strip(' ,;')[:20]!r} follows its {height * width} cells")
            read = _from_json if text[0] == "{" else _from_cells
            return read(found[0], height, width), rest
        if re.match(r"""\{ ?["']""", text):
            raise UserError('JSON should look like {"board": [0, 0, 1, ...]}')
        cells = re.findall(_CELL, text, re.IGNORECASE)
        # Three columns hold only so many moves, so more of these signs were meant as a board.
        if len(cells) > 3 * height and not re.search(r"[3-9]", text) and len(cells) != height * width:
            raise UserError(
                f"it has {len(cells)} cells, and a board of {width}x{height} has {height * width}"
            )
    except UserError as error:
        raise UserError(f"Bad board {text[:140]!r}: {error}.") from None
    return None, text


def write_board(board: Ints) -> str:
    return "/".join("".join(map(str, row)) for row in board.tolist())


def json_fields(text: str) -> dict[str, object]:
    """Python prints a dictionary with single quotes, so those are taken too."""
    try:
        return dict(json.loads(text.replace("'", '"') if '"' not in text else text))
    except (ValueError, RecursionError) as error:
        raise UserError(f"it is not valid JSON ({error})") from None


def _from_json(text: str, height: int, width: int) -> Ints:
    fields = json_fields(text)
    board = _from_cells(str(fields.get("board")), height, width)
    mover = 1 + np.count_nonzero(board) % 2
    if fields.get("mark", mover) != mover:
        raise UserError(f"its mark is {fields['mark']}, but by the stones it is player {mover}'s turn")
    return board


def _from_cells(text: str, height: int, width: int) -> Ints:
    signs = [sign.removesuffix(".0") for sign in re.findall(_CELL, text.lower())]
    if len(signs) != height * width or re.search(r"[3-9]", text):
        raise UserError(f"a board of {width}x{height} is {height * width} cells, each 0, 1 or 2")
    cells = np.array([_STONES.get(sign, 0) for sign in signs])
    if "b" in signs:  # As in the UCI data set: b is blank, and each column is listed from the bottom up.
        board, order = cells.reshape(width, height).T[::-1], "With b for blank, each column is listed upwards"
    else:
        board, order = cells.reshape(height, width), "The top row comes first"
    floating = ((board[:-1] > 0) & (board[1:] == 0)).any(axis=0)
    if floating.any():
        raise UserError(f"column {floating.argmax() + 1} has a stone above an empty cell. {order}")
    first, second = (int((board == player).sum()) for player in (1, 2))
    if first - second not in (0, 1):
        raise UserError(f"the first player (1, x or r) has {first} stones, and the second has {second}")
    return board
