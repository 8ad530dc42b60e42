"""The board style "triangles" as SVG: stacks of checkers on long points, with a bar, trays and dice."""

from collections.abc import Iterator, Sequence

from sparring.charts.svg import points, tag, text
from sparring.rules.picture import Picture

POINT_LENGTH = 5.5  # In widths of a point, as are all lengths here.
MARGIN, CHECKER, SLAB, DIE = 0.4, 0.9, 0.31, 0.8
TALLEST = 5  # A taller stack is squeezed, and shows its count.
FELT, TRAY, POINT_COLOURS = "#1f5c40", "#8a6b48", ("#a8392c", "#e4d2a8")
PIPS = ("", "4", "26", "246", "0268", "02468", "023568")  # Their places on a grid of 3 by 3.


def triangles_svg(picture: Picture, cell: float, pieces: Sequence[str], inks: Sequence[str]) -> Iterator[str]:
    """`cell` is a point's width. `pieces` and `inks` are each side's colour, and that of writing on it."""
    for row, squares in enumerate(picture.squares):
        inward = -cell if row % 2 else cell
        edge = cell * POINT_LENGTH * (row + row % 2) + inward * MARGIN
        for column, square in enumerate(squares):
            base = complex(cell * (column + 0.5), edge)
            is_tray = square.dark and column in (0, len(squares) - 1)
            if is_tray:
                yield _block(base, 0.84 * cell, 4.75 * inward, fill=TRAY)
            elif not square.dark:
                colour = POINT_COLOURS[(row + sum(not each.dark for each in squares[:column])) % 2]
                corners = [base - 0.48 * cell, base + 0.48 * cell, base + 4.4j * inward]
                yield _block(base, cell, (POINT_LENGTH - MARGIN) * inward, fill=FELT, stroke=FELT)
                yield tag("polygon", points=points(corners), fill=colour)
            yield text(square.label, (base.real, edge - inward * MARGIN / 2), 0.28 * cell, fill="#fff")
            if square.owner is not None:
                yield from _stack(
                    square.count, base, inward, is_tray, pieces[square.owner], inks[square.owner]
                )
    for index, die in enumerate(picture.dice):
        x = cell * (0.71 * len(picture.squares[0]) + index - (len(picture.dice) - 1) / 2)
        fill, ink = ("#fff", "#000") if die.owner is None else (pieces[die.owner], inks[die.owner])
        y, size = cell * POINT_LENGTH, cell * DIE
        yield tag(
            "rect", x=x - size / 2, y=y - size / 2, width=size, height=size, rx=6, fill=fill, stroke=ink
        )
        for down, across in (divmod(int(place), 3) for place in PIPS[die.pips]):
            yield tag(
                "circle", cx=x + size * (across - 1) / 4, cy=y + size * (down - 1) / 4, r=size / 11, fill=ink
            )


def _stack(count: int, base: complex, inward: float, in_tray: bool, fill: str, ink: str) -> Iterator[str]:
    cell, look = abs(inward), {"fill": fill, "stroke": "#888"}
    if in_tray:
        yield from (
            _block(base + 1j * inward * (0.06 + at * SLAB), 0.74 * cell, 0.27 * inward, **look)
            for at in range(count)
        )
        return
    spacing = CHECKER * (TALLEST - 1) / (max(count, TALLEST) - 1)
    heights = [base.imag + inward * (CHECKER / 2 + at * spacing) for at in range(count)]
    yield from (tag("circle", cx=base.real, cy=y, r=0.44 * cell, **look) for y in heights)
    if count > TALLEST:
        yield text(str(count), (base.real, heights[-1]), 0.45 * cell, fill=ink, font_weight=600)


def _block(base: complex, width: float, length: float, **look: str) -> str:
    """A rectangle that stands on `base`, or hangs from it."""
    top = min(base.imag, base.imag + length)
    return tag("rect", x=base.real - width / 2, y=top, width=width, height=abs(length), **look)
