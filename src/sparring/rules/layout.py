"""The geometry of an observation: all that a network knows about a game."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from sparring.public import type_checked

Grid = tuple[tuple[int, ...], ...]
Patterns = tuple[tuple[int, ...], ...]

MOST_PATTERN_ROWS = 2_000_000
MOST_ROWS_A_DERIVED_PATTERN = 1024


class Symmetry(NamedTuple):
    """A turn or flip of the board that leaves the game the same. To mirror a row of three squares, both lists
    are [2, 1, 0]."""

    cells: Sequence[int]
    """After the turn or flip, cell i holds what cell `cells[i]` held before."""
    actions: Sequence[int]
    """After the turn or flip, action a does what action `actions[a]` did before."""


@dataclass(frozen=True)
class Layout:
    kinds: tuple[int, ...]
    """For each cell, how many different contents it can have."""
    grid: Grid
    """The cell at each row and column of the board, or -1. Cells not here describe the whole game."""
    patterns: Patterns
    """Groups of cells whose joint content indexes a row of the pattern network's table."""
    values: tuple[float, ...] = ()
    """If given, a flat network reads each square as `values[content]`; otherwise each cell as one-hot."""
    tables: tuple[int, ...] = ()
    """If given, patterns with the same number here share their rows."""
    coarse: tuple[int, ...] = ()
    """If given, a class for each content of a square, so that patterns need not tell rare ones apart."""
    coarse_patterns: int = 0
    """How many patterns, from the last, read squares by those classes."""
    by_mover: bool = False
    """Whether a cell follows the game's own, to say who is to move."""
    by_chance: bool = False
    """Whether a last cell is 1 where chance is to move."""

    @property
    def observed(self) -> int:
        """How many of the cells the game writes."""
        return len(self.kinds) - self.by_mover - self.by_chance

    @property
    def squares(self) -> int:
        return sum(cell >= 0 for row in self.grid for cell in row)


def full_grid(rows: int, columns: int) -> Grid:
    return tuple(tuple(range(row * columns, (row + 1) * columns)) for row in range(rows))


def shapes_on(grid: Grid, shape: Sequence[tuple[int, int]]) -> Patterns:
    """Every placement of `shape`, a list of (row, column) offsets, that lies wholly on cells."""
    cell_at = {(r, c): cell for r, row in enumerate(grid) for c, cell in enumerate(row) if cell >= 0}
    corners = product(range(len(grid)), range(len(grid[0])))
    placed = ([cell_at.get((r + down, c + right), -1) for down, right in shape] for r, c in corners)
    return tuple(tuple(cells) for cells in placed if -1 not in cells)


def lines_on(grid: Grid, length: int) -> Patterns:
    """Every row, column and diagonal of `length` cells."""
    directions = ((0, 1), (1, 0), (1, 1), (1, -1))
    shapes = ([(step * down, step * right) for step in range(length)] for down, right in directions)
    return tuple(line for shape in shapes for line in shapes_on(grid, shape))


def blocks_on(grid: Grid, rows: int, columns: int) -> Patterns:
    return shapes_on(grid, list(product(range(rows), range(columns))))


def table_rows(patterns: Sequence[Sequence[int]], kinds: Sequence[int]) -> int:
    return sum(prod(kinds[cell] for cell in pattern) for pattern in patterns)


def derived_patterns(grid: Grid, kinds: Sequence[int]) -> Patterns:
    """Lines and 2x2 blocks, as long as keeps their tables small; any cell left over stands alone."""

    def small(patterns: Patterns) -> Patterns:
        return tuple(p for p in patterns if table_rows([p], kinds) <= MOST_ROWS_A_DERIVED_PATTERN)

    def completed(patterns: Patterns) -> Patterns:
        covered = {cell for pattern in patterns for cell in pattern}
        return patterns + tuple((cell,) for cell in range(len(kinds)) if cell not in covered)

    blocks = small(blocks_on(grid, 2, 2))
    for length in (4, 3, 2):
        if lines := small(lines_on(grid, length)):
            for patterns in (completed(lines + blocks), completed(lines)):
                if table_rows(patterns, kinds) <= MOST_PATTERN_ROWS:
                    return patterns
    return completed(())


@type_checked
def square_symmetries(size: int, extra_actions: int = 0) -> list[Symmetry]:
    """The 7 turns and flips of a square board, for a game whose action i is a move on square i.

    `extra_actions` counts any further actions that have no square, such as a pass.
    """
    images = []
    grid = full_grid(size, size)
    for _ in range(4):
        images += [grid, grid[::-1]]
        grid = tuple(zip(*grid[::-1], strict=True))
    fixed = list(range(size * size, size * size + extra_actions))
    orders = ([cell for row in image for cell in row] for image in images[1:])
    return [Symmetry(order, order + fixed) for order in orders]
