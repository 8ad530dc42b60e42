"""The families of patterns that a board could use, and the layout that some of them make.

A shape that fits in many places shares one table among them, so what is learned in one place holds in all.
Each mover can have rows of its own, so it does not matter from which side the game shows its board.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, product
from math import prod

from sparring.agents.agent import input_orders
from sparring.arrays import Ints
from sparring.nets.ties import Orders, can_tie
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.layout import Grid, Layout, blocks_on, lines_on
from sparring.rules.survey import typical_game
from sparring.rules.tracks import pairs_along

Pattern = tuple[int, ...]
Family = dict[Hashable, list[Pattern]]
"""For each table, the patterns that share it."""

MOST_SHARED_ROWS, MOST_OWN_ROWS, MOST_TILE_ROWS = 4096, 256, 20_000
LONGEST_LINE, MOST_TILES, MOST_SQUARES_TO_PAIR, MOST_EXTRAS_TO_PAIR = 6, 16, 36, 6
SHORTEST_TRACK = 12
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
# A square and its six neighbours on a hexagonal grid, which may lean either way; or else a 2x2 block.
SQUARES = list(product(range(3), range(3)))
NEIGHBOURHOODS = (
    (SQUARES[1:-1], SQUARES[:2] + SQUARES[3:6] + SQUARES[7:]),
    (list(product(range(2), range(2))),),
)


def families_for(game: Game) -> dict[str, Family]:
    """Those that fit the board, and whose tables stay small for the contents that its squares have."""
    grid, squares, classes = game.layout.grid, game.layout.squares, max(typical_game(game).coarse) + 1
    shapes = next((each for each in NEIGHBOURHOODS if classes ** len(each[0]) <= MOST_SHARED_ROWS), ())
    families = {
        f"neighbourhoods {index}": _shared(_placings(grid, shape)) for index, shape in enumerate(shapes)
    }
    families["lines"] = _shared(_stretches(grid, classes))
    if classes**4 <= MOST_OWN_ROWS:
        families["blocks"] = _own(blocks_on(grid, 2, 2))
    if classes**9 <= MOST_TILE_ROWS and len(grid) % 3 == len(grid[0]) % 3 == 0 and squares <= 9 * MOST_TILES:
        families["regions"] = _own(_regions(grid))
    if squares <= MOST_SQUARES_TO_PAIR and classes**2 <= MOST_OWN_ROWS:
        families["pairs"] = _own(combinations(range(squares), 2))
    if min(game.board) == 1 and squares >= SHORTEST_TRACK and classes**2 <= MOST_SHARED_ROWS:
        families["track"] = dict(enumerate(pairs_along([cell for row in grid for cell in row if cell >= 0])))
    return {name: family for name, family in families.items() if family}


def layout_with(
    game: Game, families: Iterable[Family], movers_apart: bool = True, single_squares: bool = True
) -> Layout:
    """Cells alone, with all their contents told apart; then the families, which read coarse contents.

    Without `single_squares`, the families must cover the board.
    """
    layout, coarse, mover = game.layout, typical_game(game).coarse, game.cell_count
    extras = range(layout.squares, mover)
    pairs = combinations(extras, 2) if len(extras) <= MOST_EXTRAS_TO_PAIR else ()
    fine: list[Pattern] = [(cell,) for cell in (range(mover) if single_squares else extras)]
    fine += [pair for pair in pairs if prod(layout.kinds[cell] for cell in pair) <= MOST_SHARED_ROWS]
    fine += [] if movers_apart else [(mover,)]
    tables = [[pattern] for pattern in fine]
    tables += _tied([table for family in families for table in family.values()], game.symmetry_tables[0])
    patterns = tuple((*pattern, *[mover] * movers_apart) for table in tables for pattern in table)
    with_mover = replace(
        layout,
        kinds=(*layout.kinds, game.players),
        patterns=patterns,
        tables=tuple(number for number, table in enumerate(tables) for _ in table),
        coarse=coarse,
        coarse_patterns=0 if coarse == tuple(range(len(coarse))) else len(patterns) - len(fine),
        by_mover=True,
    )
    return with_chance_cell(with_mover, game)


def with_chance_cell(layout: Layout, game: Game) -> Layout:
    """In a game with chance, a last cell says whether it is to move. That is a pattern of its own."""
    if layout.by_chance or not kind_of(game).has_chance:
        return layout
    return replace(
        layout,
        kinds=(*layout.kinds, 2),
        patterns=((len(layout.kinds),), *layout.patterns),
        tables=(0, *(table + 1 for table in layout.tables)) if layout.tables else (),
        values=(),  # A flat network that is given `values` reads only the squares.
        by_chance=True,
    )


def tying_orders(game: Game, layout: Layout) -> Orders:
    """The game's symmetries, if they can tie this layout's rows; or else none."""
    orders = tuple(map(tuple, input_orders(game.symmetry_tables[0], layout).tolist()))
    return orders if can_tie(layout, orders) else ()


def tell_all_squares(game: Game, families: Iterable[Family]) -> bool:
    """Whether tables that are not shared, and so know where they lie, see every content of every square."""
    coarse = typical_game(game).coarse
    own = (table[0] for family in families for table in family.values() if len(table) == 1)
    return len(set(coarse)) == len(coarse) and len(set().union(*own)) == game.layout.squares


def _own(patterns: Iterable[Pattern]) -> Family:
    return {pattern: [pattern] for pattern in patterns}


def _shared(named: Iterable[tuple[Hashable, Pattern]]) -> Family:
    family: Family = {}
    for name, pattern in named:
        family.setdefault(name, []).append(pattern)
    return family


def _placings(grid: Grid, shape: list[tuple[int, int]]) -> Iterator[tuple[Hashable, Pattern]]:
    """Each is named for the edges that it touches, since an edge changes what a shape means."""
    last_top, last_left = len(grid) - 1 - max(shape)[0], len(grid[0]) - 1 - max(right for _, right in shape)
    for top, left in product(range(last_top + 1), range(last_left + 1)):
        if -1 not in (pattern := tuple(grid[top + down][left + right] for down, right in shape)):
            yield (top == 0, top == last_top, left == 0, left == last_left), pattern


def _stretches(grid: Grid, classes: int) -> Iterator[tuple[Hashable, Pattern]]:
    """Of rows, columns and diagonals, passing over unused squares. A large board's share their tables."""
    length = max(size for size in range(1, LONGEST_LINE + 1) if classes**size <= MOST_SHARED_ROWS)
    rows, columns = len(grid), len(grid[0])
    is_large = max(rows, columns) > length + 2
    for (down, right), row, column in product(DIRECTIONS, range(rows), range(columns)):
        if 0 <= row - down < rows and 0 <= column - right < columns:
            continue  # Not where a line begins.
        places = ((row + step * down, column + step * right) for step in range(max(rows, columns)))
        line = [grid[r][c] for r, c in places if r < rows and 0 <= c < columns and grid[r][c] >= 0]
        for first in range(max(len(line) - length, 0) + 1):
            if len(stretch := tuple(line[first : first + length])) >= max(min(3, length), 2):
                yield (down, right) if is_large and len(stretch) == length else stretch, stretch


def _regions(grid: Grid) -> Iterator[Pattern]:
    """The 3x3 regions that a board divides into, and the lines within each."""
    for top, left in product(range(0, len(grid), 3), range(0, len(grid[0]), 3)):
        region = tuple(row[left : left + 3] for row in grid[top : top + 3])
        yield from (*blocks_on(region, 3, 3), *lines_on(region, 3))


def _tied(tables: list[list[Pattern]], cell_orders: Ints) -> list[list[Pattern]]:
    """Where a symmetry maps one shared table's patterns onto another's, the two become one.

    A pattern with a table of its own stays apart, since that is how the network knows where things are.
    """
    untied = {frozenset(map(frozenset, table)): table for table in tables}
    tied = []
    while untied:
        table = untied.pop(next(iter(untied)))
        tied.append(list(table))
        for order in cell_orders.tolist() if len(table) > 1 else ():
            images = [tuple(order[cell] for cell in pattern) for pattern in table]
            if untied.pop(frozenset(map(frozenset, images)), None):
                tied[-1] += images
    return tied
