"""What a game says about its looks. The terminal, the report and the browser all draw from this."""

from dataclasses import dataclass
from typing import Literal

Place = tuple[int, int]
"""A row, from the top, and a column."""
Style = Literal["plain", "holes", "chequered", "felt", "points", "hexagons", "hexagons-left", "triangles"]
SLANTS = {"hexagons": 0.5, "hexagons-left": -0.5}
"""How far each row lies to the right of the one above."""
CHESS_PIECES = {"pawn": "♙", "knight": "♘", "bishop": "♗", "rook": "♖", "queen": "♕", "king": "♔"}
"""In outline, so that the colour of the disc beneath shows through."""


@dataclass(frozen=True)
class Square:
    """One square of a `Picture`."""

    owner: int | None = None
    """Whose piece stands here: a player's number, or None for nobody's."""
    crowned: bool = False
    """Whether the piece wears a crown, as a king does in checkers."""
    text: str = ""
    """Shown large, on the piece if there is one: a glyph, or a count such as the seeds in a pit."""
    label: str = ""
    """Shown small: the square's name in the game's notation. The terminal lists these beside the board."""
    dark: bool = False
    """On a chequered board, this is a dark square. On any other board, it is out of play."""
    name: str = ""
    """What stands here, in words, for a screen reader. By default it is `text`."""
    count: int = 1
    """In the style "triangles", how many of the owner's pieces are stacked here."""


@dataclass(frozen=True)
class Die:
    """A die that has been rolled."""

    pips: int
    """From 1 to 6."""
    owner: int | None = None
    """The player whose colour it has, or None for a white one."""


@dataclass(frozen=True)
class Stroke:
    """A line on the board, drawn under the pieces."""

    start: tuple[float, float]
    """One end, as (row, column). Fractions lie between squares."""
    end: tuple[float, float]
    """The other end."""
    owner: int | None = None
    """With an owner, 0 or 1, the line is thick and has that side's colour."""


@dataclass(frozen=True)
class Picture:
    """How a position looks. A game's `draw` method returns one."""

    squares: list[list[Square]]
    """The rows of squares, from the top."""
    style: Style = "plain"
    """How the board is drawn. It takes the same values as a game's `board_style`."""
    column_labels: tuple[str, ...] = ()
    """A text for each column."""
    row_labels: tuple[str, ...] = ()
    """A text for each row."""
    caption: str = ""
    """What the squares do not show, such as the score."""
    regions: tuple[int, int] | None = None
    """The rows and columns of each block, on a board that is divided into blocks."""
    strokes: tuple[Stroke, ...] = ()
    """Lines under the pieces. In the style "points", these are the lines of the board."""
    dice: tuple[Die, ...] = ()
    """In the style "triangles", the dice that are still to be played."""


@dataclass(frozen=True)
class Gesture:
    """Where to click in the browser to play an action. Places are (row, column), from 0 at the top left.

    An action with no target, such as a pass, is offered as a button.
    """

    target: Place | None = None
    """The square to click."""
    source: Place | None = None
    """For a piece that moves, the square to click first. Its probability is then drawn as an arrow."""
