"""The board style "triangles" in the terminal: stacks that grow from the top and bottom edges."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from sparring.rules.picture import Picture, Square

if TYPE_CHECKING:
    from rich.text import Text

TALLEST, WIDTH = 5, 3
"""A taller stack shows its count in the last place."""


def triangles_text(picture: Picture, face: Callable[[Square, str], "Text"]) -> "Text":
    """`face` gives a square's piece, or else the text for an empty one."""
    from rich.text import Text

    def line(row: Sequence[Square], cells: Sequence[Text], border: str) -> Text:
        """A border runs down each side of the bar and of the trays."""
        text = Text.assemble((border, "dim"))
        for (square, following), cell in zip(pairwise([*row, Square(dark=True)]), cells, strict=True):
            cell.align("center", WIDTH)
            text.append(cell).append(border if square.dark or following.dark else "", "dim")
        return text

    def level(square: Square, height: int) -> Text:
        if square.owner is None or height >= square.count:
            is_bare = height < TALLEST - 1 and not square.dark
            return face(square if not height else Square(), "." if is_bare else " ")
        piece = face(square, " ")
        return Text(str(square.count), piece.style) if height == TALLEST - 1 < square.count - 1 else piece

    lines: list[Text] = []
    for index, row in enumerate(picture.squares):
        half = [
            line(row, [Text(square.label, "dim") for square in row], " "),
            line(row, [Text("-" * WIDTH, "dim") for _ in row], "+"),
            *(line(row, [level(square, height) for square in row], "|") for height in range(TALLEST)),
        ]
        lines += half[::-1] if index % 2 else [*half, line(row, [Text() for _ in row], "|")]
        if not index:
            for die in picture.dice:
                lines[-1].append(f" [{die.pips}]", face(Square(die.owner), "").style)
    return Text("\n").join([*lines, Text(picture.caption)] if picture.caption else lines)
