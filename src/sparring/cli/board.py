"""Any game's `Picture`, drawn in the terminal. Shapes tell the sides apart where there is no colour."""

from itertools import product
from typing import TYPE_CHECKING

from sparring.cli.triangles import triangles_text
from sparring.rules.picture import CHESS_PIECES, SLANTS, Picture, Place, Square

if TYPE_CHECKING:
    from rich.text import Text

PIECES = ("x", "o", "+", "#", "@", "&")
COLOURS = ("bold red", "bold yellow", "bold green", "bold blue", "bold magenta", "bold cyan")
CHESS_LETTERS = dict(zip(CHESS_PIECES.values(), "PNBRQK", strict=True))  # The glyphs are too small to read.


def board_text(picture: Picture) -> "Text":
    from rich.text import Text

    if picture.style == "triangles":
        return triangles_text(picture, _face)
    gaps = _lines_in_gaps(picture)
    rows = [
        [
            _face(square, gaps.get((r, c), " ") if _is_unused(square, picture) else ".")
            for c, square in enumerate(row)
        ]
        for r, row in enumerate(picture.squares)
    ]
    column_labels = [Text(label, "dim") for label in picture.column_labels]
    width = 1 + max(face.cell_len for row in (*rows, column_labels) for face in row)
    if slant := SLANTS.get(picture.style, 0):
        width += width % 2  # Each row is set off by half of it.
    key_width = max(len(square.label) for row in picture.squares for square in row)
    margin = max(map(len, picture.row_labels), default=0)
    block_rows, block_columns = picture.regions or (len(rows), max(map(len, rows)))

    def line(row: int, label: str, faces: list[Text], border: str) -> Text:
        indent = int(width * (slant * row - min(slant, 0) * len(rows)))
        text = Text.assemble((" " * indent + label.rjust(margin), "dim"))
        for column, face in enumerate(faces):
            if column and column % block_columns == 0:
                text.append(border, "dim")
            text.append(" " * (width - face.cell_len)).append(face)
        return text

    lines: list[Text] = []
    for index, (faces, squares) in enumerate(zip(rows, picture.squares, strict=True)):
        if index and index % block_rows == 0:
            lines.append(line(index, "", [Text("-" * width, "dim")] * len(faces), "-+"))
        lines.append(line(index, picture.row_labels[index] if picture.row_labels else "", faces, " |"))
        if key_width:  # A key to the squares' names.
            names = (square.label.rjust(key_width + 1) for square in squares)
            lines[-1].append(f"    {''.join(names)}".rstrip(), "dim")
    if column_labels:
        lines.append(line(len(rows), "", column_labels, "  "))
    if picture.caption:
        lines.append(Text(picture.caption))
    return Text("\n").join(lines)


def _face(square: Square, empty: str) -> "Text":
    from rich.text import Text

    if square.owner is not None:
        return Text(_piece(square, square.owner), COLOURS[square.owner])
    return Text(square.text) if square.text else Text(empty, "dim")


def _is_unused(square: Square, picture: Picture) -> bool:
    """On a chequered board, a square with no name beside one that has one, as in checkers."""
    if picture.style == "chequered":
        return not square.label and any(other.label for other in picture.squares[0])
    return square.dark


def _piece(square: Square, owner: int) -> str:
    """The second player's letters are small. A number or a later player's letter follows its shape."""
    text = CHESS_LETTERS.get(square.text, square.text)
    if not text or text.isdigit() or owner > 1:
        return (PIECES[owner].upper() if square.crowned else PIECES[owner]) + text
    return text.lower() if owner else text


def _lines_in_gaps(picture: Picture) -> dict[Place, str]:
    """A dash or a bar for each place that a stroke runs along a row or a column through."""
    gaps: dict[Place, str] = {}
    for stroke in picture.strokes:
        rows, columns = (
            range(int(min(ends)), int(max(ends)) + 1) for ends in zip(stroke.start, stroke.end, strict=True)
        )
        if stroke.owner is None and 1 in (len(rows), len(columns)):
            gaps |= dict.fromkeys(product(rows, columns), "-" if len(rows) == 1 else "|")
    return gaps
