"""What a game says about its looks. The terminal, the report and the browser all draw from this."""

from dataclasses import dataclass
from typing import Literal

Place = tuple[int, int]
"""A row, from the top, and a column."""
Style = Literal["plain", "holes", "chequered", "felt", "points", "hexagons", "hexagons-left"]
SLANTS = {"hexagons": 0.5, "hexagons-left": -0.5}
"""How far each row lies to the right of the one above."""
CHESS_PIECES = {"pawn": "♙", "knight": "♘", "bishop": "♗", "rook": "♖", "queen": "♕", "king": "♔"}
"""In outline, so that the colour of the disc beneath shows through."""


@dataclass(frozen=True)
class Square:
    owner: int | None = None
    """Whose piece stands here: 0, 1 or nobody's."""
    crowned: bool = False
    text: str = ""
    """Shown large, such as a piece's glyph or the seeds in a pit."""
    label: str = ""
    """Shown small: the square's name in the game's notation."""
    dark: bool = False
    """On a chequered board, a dark square. On any other, one that is out of play."""
    name: str = ""
    """What stands here, in words, for a screen reader."""


@dataclass(frozen=True)
class Stroke:
    """A line on the board, under the pieces. Its ends are places, and may lie between squares."""

    start: tuple[float, float]
    end: tuple[float, float]
    owner: int | None = None
    """With an owner, it is thick and has that side's colour."""


@dataclass(frozen=True)
class Picture:
    squares: list[list[Square]]
    """Rows from the top."""
    style: Style = "plain"
    column_labels: tuple[str, ...] = ()
    row_labels: tuple[str, ...] = ()
    caption: str = ""
    """What the squares do not show, such as the score."""
    regions: tuple[int, int] | None = None
    """The rows and columns of each block, on a board that is divided into blocks."""
    strokes: tuple[Stroke, ...] = ()


@dataclass(frozen=True)
class Gesture:
    """An action on the picture, in (row, column): pick up at `source`, if any, and put down at `target`.

    An action with no target, such as a pass, is offered as a button.
    """

    target: Place | None = None
    source: Place | None = None
