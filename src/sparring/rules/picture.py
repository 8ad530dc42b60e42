"""What a game says about its looks. The terminal, the report and the browser all draw from this."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Square:
    owner: int | None = None
    """Whose piece stands here: 0, 1 or nobody's."""
    crowned: bool = False
    text: str = ""
    """Shown large, such as the seeds in a pit."""
    label: str = ""
    """Shown small: the square's name in the game's notation."""
    dark: bool = False


@dataclass(frozen=True)
class Picture:
    squares: list[list[Square]]
    """Rows from the top."""
    style: Literal["plain", "holes", "chequered", "felt"] = "plain"
    column_labels: tuple[str, ...] = ()
    row_labels: tuple[str, ...] = ()
    caption: str = ""
    """What the squares do not show, such as the score."""


@dataclass(frozen=True)
class Gesture:
    """An action on the picture, in (row, column): pick up at `source`, if any, and put down at `target`.

    An action with no target, such as a pass, is offered as a button.
    """

    target: tuple[int, int] | None = None
    source: tuple[int, int] | None = None
