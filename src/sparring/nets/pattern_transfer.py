"""Filling one pattern network's table from another's, whose board or patterns may differ.

Each new table copies an old one whose pattern has the same shape, and most nearly the same place.
Failing that, a shape that is most of the new one will do, as a line of five is of a line of six.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, Mask
from sparring.nets.pattern_rows import pattern_rows
from sparring.rules.layout import Layout

Square = tuple[int, int]


class Figure(NamedTuple):
    """A pattern wherever it lies. The cell that says who moves is no part of it."""

    squares: frozenset[Square]  # from its top left corner
    extras: frozenset[int]  # its cells off the board, counted from the first of those


class Board:
    """A layout's cells by their places."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.height, self.width = layout, len(layout.grid), len(layout.grid[0])
        self.cell_at = {(r, c): cell for r, row in enumerate(layout.grid) for c, cell in enumerate(row)}
        self.square_of = {cell: square for square, cell in self.cell_at.items() if cell >= 0}
        self.mover = layout.observed if layout.by_mover else None

    def placed(self, pattern: Sequence[int]) -> tuple[Figure, Square]:
        """Its figure, and the top left corner of that."""
        squares = [self.square_of[cell] for cell in pattern if cell in self.square_of]
        extras = {cell - len(self.square_of) for cell in {*pattern} - self.square_of.keys() - {self.mover}}
        top, left = map(min, zip(*squares, strict=True)) if squares else (0, 0)
        return Figure(_moved(squares, -top, -left), frozenset(extras)), (top, left)

    def nearness(self, figure: Figure, corner: Square) -> tuple[float, ...]:
        """To each of the four edges. One square matters much beside an edge, and little far from it."""
        down, right = map(max, zip((0, 0), *figure.squares, strict=True))
        gaps = (*corner, self.height - 1 - corner[0] - down, self.width - 1 - corner[1] - right)
        return tuple(1 / (1 + gap) for gap in gaps)


class Source(NamedTuple):
    """An old pattern, and how far it moves to lie within a new one."""

    pattern: int
    down: int
    right: int


def carried_table(old: Layout, table: Floats, new: Layout) -> tuple[Floats, float]:
    """The new table, and the share of its patterns that had a source. The others' rows are 0."""
    matcher, rows, matched = _Matcher(old, new), pattern_rows(new), 0
    carried = np.zeros((rows.size, table.shape[1]), np.float32)
    for number in np.unique(rows.tables):
        sharing = np.flatnonzero(rows.tables == number).tolist()
        if found := matcher.match(sharing):
            pattern, source = found
            picks, known = matcher.old_rows_for(pattern, source)
            carried[rows.firsts[pattern] :][: len(known)] = table[picks].mean(axis=0) * known[:, None]
            matched += len(sharing)
    return carried, matched / len(rows.tables)


class _Matcher:
    def __init__(self, old: Layout, new: Layout) -> None:
        self.old, self.new = Board(old), Board(new)
        self.old_rows, self.new_rows = pattern_rows(old), pattern_rows(new)
        placings = defaultdict(list)
        for index, (figure, corner) in enumerate(map(self.old.placed, old.patterns)):
            placings[figure].append((index, *corner, *self.old.nearness(figure, corner)))
        self._placings = {figure: np.array(rows) for figure, rows in placings.items()}

    def match(self, sharing: list[int]) -> tuple[int, Source] | None:
        """Of patterns that share a table, the one furthest from the edges that has a source, and that."""
        placed = {pattern: self.new.placed(self.new.layout.patterns[pattern]) for pattern in sharing}
        for pattern in sorted(sharing, key=lambda pattern: sum(self.new.nearness(*placed[pattern]))):
            if sources := list(self._sources(*placed[pattern])):
                return pattern, min(sources, key=lambda each: each[:2])[-1]
        return None

    def _sources(self, figure: Figure, corner: Square) -> Iterator[tuple[int, float, Source]]:
        """Each with the squares that it lacks, and how unlike its place is."""
        for old, placings in self._placings.items():
            lacking = len(figure.squares) - len(old.squares)
            if old.extras != figure.extras or not 0 <= lacking < max(len(old.squares), 1):
                continue
            first = min(old.squares, default=(0, 0))
            for row, column in sorted(figure.squares, reverse=True) or [first]:  # Of equals, the lowest wins.
                down, right = row - first[0], column - first[1]
                if _moved(old.squares, down, right) <= figure.squares:
                    top, left = corner[0] + down, corner[1] + right
                    unlike = abs(placings[:, 3:] - self.new.nearness(old, (top, left))).sum(axis=1)
                    pattern, old_top, old_left = placings[unlike.argmin(), :3].astype(int).tolist()
                    yield lacking, unlike.min(), Source(pattern, top - old_top, left - old_left)

    def old_rows_for(self, pattern: int, source: Source) -> tuple[Ints, Mask]:
        """For each row of the new table: the old rows to average, and whether its contents existed then."""
        old, new, contents = self.old, self.new, self._contents(pattern)
        count = len(next(iter(contents.values())))
        picks, known = np.full((1, count), self.old_rows.firsts[source.pattern]), np.ones(count, np.bool_)
        terms, strides = self.old_rows.terms[source.pattern], self.old_rows.strides[source.pattern]
        for cell, term, stride in zip(old.layout.patterns[source.pattern], terms, strides, strict=False):
            if cell == old.mover:  # If the new network is not told who moves, it gets the mean.
                content = contents.get(new.mover, np.arange(old.layout.kinds[cell])[:, None])
            else:
                square = old.square_of.get(cell)
                moved = square and new.cell_at[square[0] + source.down, square[1] + source.right]
                content = contents[moved if square else cell - len(old.square_of) + len(new.square_of)]
                known &= content < old.layout.kinds[cell]
                content = content.clip(max=old.layout.kinds[cell] - 1)
            picks = picks + stride * (content if term == cell else self.old_rows.coarse[content])
        return picks, known

    def _contents(self, pattern: int) -> dict[int | None, Ints]:
        """For each of a new pattern's cells, its content in each row. A class stands for its first."""
        layout, cells = self.new.layout, self.new.layout.patterns[pattern]
        of_classes = np.unique(layout.coarse, return_index=True)[1]
        possible = [
            range(layout.kinds[cell]) if term == cell else of_classes
            for cell, term in zip(cells, self.new_rows.terms[pattern], strict=False)
        ]
        columns = np.meshgrid(*possible, indexing="ij")
        return {cell: column.ravel(order="F") for cell, column in zip(cells, columns, strict=True)}


def _moved(squares: Sequence[Square] | frozenset[Square], down: int, right: int) -> frozenset[Square]:
    return frozenset((row + down, column + right) for row, column in squares)
