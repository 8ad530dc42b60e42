"""Any game's `Picture` as SVG, with a policy laid over it. It loads without PyTorch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from sparring.rules.batch import step
from sparring.rules.picture import Picture, Square
from sparring.rules.position import Position

CELL, RIM, LINE = 40, 6, 18
FAINTEST = 0.005  # A move less likely than this is not drawn.
POLICY, DARK, LIGHT = "#9333ea", "#1f2430", "#ffffff"
CROWN = "M-8 5L-10-5L-4-1L0-8L4-1L10-5L8 5Z"

Point = tuple[float, float]
Route = tuple[Point, ...]
"""The centres of the squares that a move touches."""


class Look(NamedTuple):
    frame: str
    light: str
    dark: str
    pieces: tuple[str, str]
    marks: tuple[str, str] = (LIGHT, DARK)
    """For what is written on each side's pieces."""


LOOKS = {
    "plain": Look("#8b7d6b", "#f6f1e7", "#ddd0b8", ("#27496d", "#f2a93b")),
    "holes": Look("#2757b8", "#f4f7fc", "#2757b8", ("#e5484d", "#f7c948")),
    "chequered": Look("#6b4a2f", "#f0dfc0", "#b98a5e", ("#26262b", "#fbf7ee")),
    "felt": Look("#17472f", "#2f8a5b", "#17472f", ("#1b1b1f", "#fafafa")),
}


def board_svg(position: Position, probabilities: Mapping[str, float] | None = None) -> str:
    """An `<svg>` element. `probabilities` are by move name. Text beside the board has the page's colour."""
    game = position.game
    picture = game.draw(position.state)
    look = LOOKS.get(picture.style, LOOKS["plain"])
    width, height = CELL * max(map(len, picture.squares)), CELL * len(picture.squares)
    parts = [
        _tag("rect", x=-RIM, y=-RIM, width=width + 2 * RIM, height=height + 2 * RIM, rx=9, fill=look.frame)
    ]
    squares = {
        _centre((i, j)): square for i, row in enumerate(picture.squares) for j, square in enumerate(row)
    }
    for at, square in squares.items():
        parts += _square(square, at, picture, look, game.sides)
    taken = {at for at, square in squares.items() if square.text or square.owner is not None}

    routes, elsewhere = _routes(position, probabilities or {})
    marks = [
        _mark(route, chance, taken) for route, chance in sorted(routes.items(), key=lambda item: item[1])
    ]
    parts += [shape for shape, _ in marks] + [label for _, label in marks]

    left, bottom = RIM + 8 * max(map(len, picture.row_labels), default=-1) + 8, height + RIM
    outside = {"fill": "currentColor", "opacity": 0.75}
    for row, label in enumerate(picture.row_labels):
        parts.append(_text(label, (-(left + RIM) / 2, _centre((row, 0))[1]), 12, **outside))
    for column, label in enumerate(picture.column_labels):
        parts.append(_text(label, (_centre((0, column))[0], bottom + LINE / 2), 12, **outside))
    bottom += LINE * bool(picture.column_labels)
    for words in filter(None, (picture.caption, *elsewhere)):
        parts.append(
            _text(words, (width / 2, bottom + LINE / 2), min(13, 1.8 * width / len(words)), **outside)
        )
        bottom += LINE

    status = "game over" if position.result else f"{game.sides[position.mover]} to move"
    return _tag(
        "svg",
        "".join(parts),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{-left} {-RIM} {left + width + RIM} {bottom + RIM}",
        width=left + width + RIM,
        style="max-width:100%;height:auto",
        role="img",
        aria_label=f"{game.name}, {status}",
        font_family="system-ui, sans-serif",
        text_anchor="middle",
    )


def _square(square: Square, at: Point, picture: Picture, look: Look, sides: Sequence[str]) -> Iterator[str]:
    x, y = at
    ground, ink = look.dark if square.dark else look.light, DARK
    if picture.style == "holes":
        yield _tag("circle", cx=x, cy=y, r=16.5, fill=ground)
    else:
        size = CELL if picture.style == "chequered" else CELL - 1.5
        yield _tag("rect", x=x - size / 2, y=y - size / 2, width=size, height=size, fill=ground)
    if square.owner is not None:
        fill, ink = look.pieces[square.owner], look.marks[square.owner]
        radius = 16.5 if picture.style == "holes" else 15
        yield _tag("circle", cx=x, cy=y, r=radius, fill=fill, stroke="#000", stroke_opacity=0.35)
        if square.crowned:
            yield _tag("path", d=CROWN, transform=f"translate({x} {y})", fill=ink)
        elif len(sides[square.owner]) == 1 and not square.text:  # Sides such as X and O.
            yield _text(sides[square.owner], at, 17, fill=ink, font_weight=600)
        elif not square.text:
            yield _tag("circle", cx=x, cy=y, r=10.5, fill="none", stroke=ink, stroke_opacity=0.22)
    if square.text:
        yield _text(square.text, at, min(17, 56 / len(square.text)), fill=ink, font_weight=600)
    if square.label:
        yield _text(square.label, (x - 18.5, y - 14.5), 8, fill=DARK, opacity=0.7, text_anchor="start")


def _routes(position: Position, probabilities: Mapping[str, float]) -> tuple[dict[Route, float], list[str]]:
    """Each route's probability, and words for the moves that have no place on the board, such as a pass."""
    routes: dict[Route, float] = defaultdict(float)
    elsewhere = []
    for name, move in position.options().items():
        if not (chance := probabilities.get(name, 0)) >= FAINTEST:
            continue
        state = position.state
        squares: list[tuple[int, int] | None] = []
        for action in move.actions:
            gesture = position.game.gesture(state, action)
            squares += [gesture.target] if squares else [gesture.source, gesture.target]
            state = step(position.game, state[None], np.array([action]))[0][0]
        if route := tuple(_centre(square) for square in squares if square is not None):
            routes[route] += chance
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
        shape = _tag("circle", cx=x, cy=y, r=16, fill=POLICY, fill_opacity=tint, **ring)
        y += 15 * (route[0] in taken)
    else:
        along = complex(x, y) - complex(*route[-2])
        unit, thickness = along / (abs(along) or 1), 2.5 + 5 * chance
        neck, wing = complex(x, y) - 7 * unit, unit * 1j * (4 + thickness / 2)
        shaft = _points([*(complex(*point) for point in route[:-1]), neck + unit])
        line = _tag("polyline", points=shaft, fill="none", stroke=POLICY, stroke_width=thickness)
        head = _tag("polygon", points=_points([neck + wing, neck + 12 * unit, neck - wing]), fill=POLICY)
        shape = _tag("g", line + head, opacity=strength, stroke_linecap="round", stroke_linejoin="round")
        x, y = x - 24 * unit.real, y - 24 * unit.imag
    words, likely = f"{chance:.0%}", chance >= 0.25
    half = 3.6 * len(words) + 4
    fill, ink = (POLICY, LIGHT) if likely else (LIGHT, POLICY)
    pill = _tag("rect", x=x - half, y=y - 7.5, width=2 * half, height=15, rx=7.5, fill=fill, stroke=ink)
    return shape, pill + _text(words, (x, y), 11, fill=ink, font_weight=600)


def _centre(square: tuple[int, int]) -> Point:
    return (square[1] + 0.5) * CELL, (square[0] + 0.5) * CELL


def _points(points: list[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def _text(words: str, at: Point, size: float, **attributes: object) -> str:
    return _tag("text", escape(words), x=at[0], y=at[1] + 0.35 * size, font_size=size, **attributes)


def _tag(name: str, inside: str = "", /, **attributes: object) -> str:
    values = (f"{v:.5g}" if isinstance(v, float) else escape(str(v)) for v in attributes.values())
    written = "".join(f' {key.replace("_", "-")}="{v}"' for key, v in zip(attributes, values, strict=True))
    return f"<{name}{written}>{inside}</{name}>"
