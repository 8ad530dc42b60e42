"""Any game's `Picture` as SVG, with a policy laid over it. It loads without PyTorch."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sparring.charts.svg import Point, points, tag, text
from sparring.charts.triangles import POINT_LENGTH, triangles_svg
from sparring.judge.wording import whose_move
from sparring.rules.gestures import shown_picture, squares_touched
from sparring.rules.picture import SLANTS, Picture, Square
from sparring.rules.position import Position

CELL, RIM, LINE = 40, 6, 18
HEXAGON_PITCH = math.sqrt(3) / 2
HEXAGON_LABELS_OUT = 1.45
FAINTEST = 0.005  # A move less likely than this is not drawn.
POLICY, DARK, LIGHT = "#9333ea", "#1f2430", "#ffffff"
CROWN = "M-8 5L-10-5L-4-1L0-8L4-1L10-5L8 5Z"

Route = tuple[Point, ...]
"""The centres of the squares that a move touches."""


class Look(NamedTuple):
    frame: str
    light: str
    dark: str
    pieces: tuple[str, ...]
    marks: tuple[str, ...] = (LIGHT, DARK)
    """For what is written on each side's pieces."""


LOOKS = {
    "plain": Look("#8b7d6b", "#f6f1e7", "#ddd0b8", ("#27496d", "#f2a93b")),
    "holes": Look("#2757b8", "#f4f7fc", "#2757b8", ("#e5484d", "#f7c948")),
    "chequered": Look("#6b4a2f", "#f0dfc0", "#b98a5e", ("#26262b", "#fbf7ee")),
    "felt": Look("#17472f", "#2f8a5b", "#17472f", ("#1b1b1f", "#fafafa")),
    "triangles": Look("#46301f", LIGHT, DARK, ("#1b1b1f", "#fafafa")),
    **dict.fromkeys(("points", *SLANTS), Look("#d9b06a", "#f0d9a6", "#4a3517", ("#1b1b1f", "#fafafa"))),
}
NAMED_COLOURS = {"black": "#1b1b1f", "white": "#fafafa", "red": "#e0453a", "blue": "#16358a"}
NAMED_COLOURS |= {"green": "#1d7a46", "yellow": "#f5c518"}
GLYPHS = "●▲■◆★✚"
"""With three players or more, these tell the sides apart where colours do not."""


class Geometry:
    """Where a picture's squares lie. Hexagons have room around them, for their edges and labels."""

    def __init__(self, picture: Picture) -> None:
        self.rows, self.columns = len(picture.squares), max(map(len, picture.squares))
        self.slant = SLANTS.get(picture.style, 0)
        self.pitch, self.side, self.top = (HEXAGON_PITCH, 1.8, 1.6) if self.slant else (1.0, 0.5, 0.5)
        if picture.style == "triangles":
            self.pitch, self.top = POINT_LENGTH, POINT_LENGTH / 2
        self.width = CELL * (2 * self.side + self.columns - 1 + abs(self.slant) * (self.rows - 1))
        self.height = CELL * (2 * self.top + self.pitch * (self.rows - 1))

    def centre(self, row: float, column: float) -> Point:
        shift = self.slant * (row - self.rows + 1 if self.slant < 0 else row)
        return CELL * (self.side + column + shift), CELL * (self.top + self.pitch * row)


def board_svg(position: Position, probabilities: Mapping[str, float] | None = None) -> str:
    """An `<svg>` element. `probabilities` are by move name. Text beside the board has the page's colour."""
    game = position.game
    picture = shown_picture(game, position.state)
    look, geometry = _look(picture, game.sides), Geometry(picture)
    width, height = geometry.width, geometry.height
    parts = [
        tag("rect", x=-RIM, y=-RIM, width=width + 2 * RIM, height=height + 2 * RIM, rx=9, fill=look.frame)
    ]
    squares = {
        geometry.centre(i, j): each for i, row in enumerate(picture.squares) for j, each in enumerate(row)
    }
    if picture.style == "triangles":
        parts += triangles_svg(picture, CELL, look.pieces, look.marks)
    else:
        parts += [_ground(square, at, picture.style, look) for at, square in squares.items()]
        parts += _strokes(picture, geometry, look)
        for at, square in squares.items():
            parts += _content(square, at, picture.style, look, game.sides)
    taken = {at for at, square in squares.items() if square.text or square.owner is not None}

    routes, elsewhere = _routes(position, probabilities or {}, geometry)
    marks = [_mark(way, chance, taken) for way, chance in sorted(routes.items(), key=lambda item: item[1])]
    parts += [shape for shape, _ in marks] + [label for _, label in marks]

    left, bottom = RIM, height + RIM
    outside = {"fill": "currentColor", "opacity": 0.75}
    if geometry.slant:
        parts += _hexagon_labels(picture, geometry, look)
    else:
        left += 8 * max(map(len, picture.row_labels), default=-1) + 8
        for row, label in enumerate(picture.row_labels):
            parts.append(text(label, (-(left + RIM) / 2, geometry.centre(row, 0)[1]), 12, **outside))
        for column, label in enumerate(picture.column_labels):
            parts.append(text(label, (geometry.centre(0, column)[0], bottom + LINE / 2), 12, **outside))
        bottom += LINE * bool(picture.column_labels)
    for words in filter(None, (picture.caption, *elsewhere)):
        parts.append(
            text(words, (width / 2, bottom + LINE / 2), min(13, 1.8 * width / len(words)), **outside)
        )
        bottom += LINE

    return tag(
        "svg",
        "".join(parts),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{-left} {-RIM} {left + width + RIM:g} {bottom + RIM:g}",
        width=left + width + RIM,
        style="max-width:100%;height:auto",
        role="img",
        aria_label=f"{game.name}, {'game over' if position.result else whose_move(position)}",
        font_family="system-ui, sans-serif",
        text_anchor="middle",
    )


def _look(picture: Picture, sides: Sequence[str]) -> Look:
    """Sides that are named for colours have them."""
    look, names = LOOKS.get(picture.style, LOOKS["plain"]), [side.lower() for side in sides]
    if not set(names) <= set(NAMED_COLOURS) or names == ["red", "yellow"]:
        if len(sides) == 2:
            return look
        names = list(NAMED_COLOURS) if len(sides) > 2 else ["yellow"]
    marks = tuple(DARK if name in ("white", "yellow") else LIGHT for name in names)
    return look._replace(pieces=tuple(NAMED_COLOURS[name] for name in names), marks=marks)


def _ground(square: Square, at: Point, style: str, look: Look) -> str:
    (x, y), fill = at, look.dark if square.dark else look.light
    if style == "holes":
        return tag("circle", cx=x, cy=y, r=16.5, fill=fill)
    if square.dark and style in ("points", *SLANTS):
        return ""
    if style == "points":
        return tag("circle", cx=x, cy=y, r=2, fill=look.dark)
    if style in SLANTS:
        corners = [complex(x, y) + CELL / math.sqrt(3) * 1j ** (1 + corner * 2 / 3) for corner in range(6)]
        return tag("polygon", points=points(corners), fill=fill, stroke=look.dark, stroke_opacity=0.6)
    size = CELL if style == "chequered" else CELL - 1.5
    return tag("rect", x=x - size / 2, y=y - size / 2, width=size, height=size, fill=fill)


def _strokes(picture: Picture, geometry: Geometry, look: Look) -> Iterator[str]:
    def line(start: Point, end: Point, colour: str, width: float) -> str:
        (x1, y1), (x2, y2) = geometry.centre(*start), geometry.centre(*end)
        return tag(
            "line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width, stroke_linecap="round"
        )

    for stroke in picture.strokes:
        colour, width = (DARK, 1) if stroke.owner is None else (look.pieces[stroke.owner], 8)
        yield line(stroke.start, stroke.end, colour, width)
    rows, columns = geometry.rows, geometry.columns
    block_rows, block_columns = picture.regions or (rows, columns)
    for row in range(block_rows, rows, block_rows):
        yield line((row - 0.5, -0.5), (row - 0.5, columns - 0.5), DARK, 4)
    for column in range(block_columns, columns, block_columns):
        yield line((-0.5, column - 0.5), (rows - 0.5, column - 0.5), DARK, 4)


def _hexagon_labels(picture: Picture, geometry: Geometry, look: Look) -> Iterator[str]:
    for row, label in enumerate(picture.row_labels):
        yield text(label, geometry.centre(row, -HEXAGON_LABELS_OUT), 15, fill=look.dark)
    for column, label in enumerate(picture.column_labels):
        yield text(label, geometry.centre(geometry.rows - 1 + HEXAGON_LABELS_OUT, column), 15, fill=look.dark)


def _content(square: Square, at: Point, style: str, look: Look, sides: Sequence[str]) -> Iterator[str]:
    (x, y), ink = at, DARK
    if square.owner is not None:
        fill, ink = look.pieces[square.owner], look.marks[square.owner]
        radius = 16.5 if style == "holes" else 15
        yield tag("circle", cx=x, cy=y, r=radius, fill=fill, stroke="#000", stroke_opacity=0.35)
        if square.crowned:
            yield tag("path", d=CROWN, transform=f"translate({x} {y})", fill=ink)
        elif len(sides[square.owner]) == 1 and not square.text:  # Sides such as X and O.
            yield text(sides[square.owner], at, 17, fill=ink, font_weight=600)
        elif len(sides) > 2 and not square.text:
            yield text(GLYPHS[square.owner], at, 13, fill=ink)
        elif not square.text:
            yield tag("circle", cx=x, cy=y, r=10.5, fill="none", stroke=ink, stroke_opacity=0.22)
    if square.text:
        size = 17 if square.text.isascii() else 23
        written = square.text.replace("♟", "♟\ufe0e")  # Or it is drawn as an emoji, in a colour of its own.
        yield text(written, at, min(size, 56 / len(square.text)), fill=ink, font_weight=600)
    if square.label:
        yield text(square.label, (x - 18.5, y - 14.5), 8, fill=DARK, opacity=0.7, text_anchor="start")


def _routes(
    position: Position, probabilities: Mapping[str, float], geometry: Geometry
) -> tuple[dict[Route, float], list[str]]:
    """Each route's probability, and words for the moves that have no place on the board, such as a pass."""
    routes: dict[Route, float] = defaultdict(float)
    elsewhere = []
    for name, move in position.options().items():
        if not (chance := probabilities.get(name, 0)) >= FAINTEST:
            continue
        # A move whose actions come in any order is no one route.
        places = () if position.game.merges_moves else squares_touched(position, move.actions)
        if way := tuple(geometry.centre(*place) for place in places):
            routes[way] += chance
        else:
            elsewhere.append((chance, name))
    return routes, [f"{name}: {chance:.0%}" for chance, name in sorted(elsewhere, reverse=True)[:3]]


def _mark(route: Route, chance: float, taken: set[Point]) -> tuple[str, str]:
    """A ring on a square, or an arrow, that is bolder for a likelier move; and its label.

    The label keeps clear of what the `taken` squares show.
    """
    strength, (x, y) = round(0.3 + 0.65 * chance**0.5, 2), route[-1]
    if len(route) == 1:
        tint = chance * (0.25 if route[0] in taken else 0.7)
        ring = {"stroke": POLICY, "stroke_opacity": strength, "stroke_width": 2}
        shape = tag("circle", cx=x, cy=y, r=16, fill=POLICY, fill_opacity=tint, **ring)
        y += 15 * (route[0] in taken)
    else:
        along = complex(x, y) - complex(*route[-2])
        unit, thickness = along / (abs(along) or 1), 2.5 + 5 * chance
        neck, wing = complex(x, y) - 7 * unit, unit * 1j * (4 + thickness / 2)
        shaft = points([*(complex(*point) for point in route[:-1]), neck + unit])
        line = tag("polyline", points=shaft, fill="none", stroke=POLICY, stroke_width=thickness)
        head = tag("polygon", points=points([neck + wing, neck + 12 * unit, neck - wing]), fill=POLICY)
        shape = tag("g", line + head, opacity=strength, stroke_linecap="round", stroke_linejoin="round")
        x, y = x - 24 * unit.real, y - 24 * unit.imag
    words, likely = f"{chance:.0%}", chance >= 0.25
    half = 3.6 * len(words) + 4
    fill, ink = (POLICY, LIGHT) if likely else (LIGHT, POLICY)
    pill = tag("rect", x=x - half, y=y - 7.5, width=2 * half, height=15, rx=7.5, fill=fill, stroke=ink)
    return shape, pill + text(words, (x, y), 11, fill=ink, font_weight=600)
