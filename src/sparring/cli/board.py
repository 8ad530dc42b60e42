"""Any game's `Picture`, drawn in the terminal. Shapes tell the sides apart where there is no colour."""

from typing import TYPE_CHECKING

from sparring.rules.picture import Picture, Square

if TYPE_CHECKING:
    from rich.text import Text

PIECES = ("x", "o")
COLOURS = ("bold red", "bold yellow")


def board_text(picture: Picture) -> "Text":
    from rich.text import Text

    rows = [[_face(square, picture.style) for square in row] for row in picture.squares]
    width = 1 + max(len(text) for row in (*rows, picture.column_labels) for text in row)
    key_width = max(len(square.label) for row in picture.squares for square in row)
    margin = max(map(len, picture.row_labels), default=0)
    lines = []
    for index, (faces, squares) in enumerate(zip(rows, picture.squares, strict=True)):
        line = Text()
        line.append((picture.row_labels[index] if picture.row_labels else "").rjust(margin), "dim")
        for face, square in zip(faces, squares, strict=True):
            plain = "" if square.text else "dim"
            line.append(face.rjust(width), plain if square.owner is None else COLOURS[square.owner])
        if key_width:  # A key to the squares' names.
            names = (square.label.rjust(key_width + 1) for square in squares)
            line.append(f"    {''.join(names)}".rstrip(), "dim")
        lines.append(line)
    if picture.column_labels:
        lines.append(
            Text(" " * margin + "".join(label.rjust(width) for label in picture.column_labels), "dim")
        )
    if picture.caption:
        lines.append(Text(picture.caption))
    return Text("\n").join(lines)


def _face(square: Square, style: str) -> str:
    if square.text:
        return square.text
    if square.owner is not None:
        return PIECES[square.owner].upper() if square.crowned else PIECES[square.owner]
    # On a chequered board play is on the dark squares; on any other, a dark square is unused.
    return "." if square.dark == (style == "chequered") else " "
