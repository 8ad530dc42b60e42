"""Checking what a game declares. Kernels index arrays by these numbers and check nothing."""

import re
from collections.abc import Sequence
from math import inf, prod
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from sparring.errors import UserError
from sparring.rules.blame import at_function, blaming_user
from sparring.rules.contract import Game
from sparring.rules.kinds import MOST_PLAYERS, kind_of
from sparring.rules.layout import MOST_PATTERN_ROWS, table_rows
from sparring.rules.picture import Style

MOST_ACTIONS = 16_384
MOST_CELLS = 4096
LONGEST_STATE = 16_384
# No dot or slash: agent files carry the name, and it must never read as a path.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_:+-]{0,63}")
_STARTS_COMPARED = 32


class VaryingStart(UserError):
    """`start` gives different states. The check reports this as a fault, and not as a failure to load."""

    def __init__(self, game: Game) -> None:
        problem = "start() gives a different state from call to call. It must always give the same one."
        advice = "For a random deal, start with nothing dealt, and let `chances` draw it action by action."
        super().__init__(at_function(game.start, f"{problem} {advice}"))
        self.name = game.name


def check_declarations(game: Game) -> None:
    """Raise a UserError that names the first declaration that is missing, malformed or out of range."""

    def need(holds: object, problem: str) -> None:
        if not holds:
            raise UserError(f"{type(game).__name__}: {problem}")

    for name, example in (("name", '"mygame"'), ("board", "(3, 3)"), ("actions", "9")):
        need(hasattr(game, name), f"the class needs a line such as `{name} = {example}`.")
    need(
        isinstance(game.name, str) and _NAME.fullmatch(game.name),
        f"name must be up to 64 letters, digits, - or _, not {game.name!r}.",
    )
    need(
        _all_whole(game.board, 1, MOST_CELLS) and len(game.board) == 2 and prod(game.board) <= MOST_CELLS,
        f"board must be (rows, columns), with 1 to {MOST_CELLS} squares, not {game.board!r}.",
    )
    for name, low, high in (
        ("actions", 1, MOST_ACTIONS),
        ("players", 1, MOST_PLAYERS),
        ("extra_cells", 0, MOST_CELLS),
        ("repetitions_to_draw", 0, 100),
    ):
        value = getattr(game, name)
        need(
            _all_whole([value], low, high),
            f"{name} must be a whole number from {low} to {high}, not {value!r}.",
        )
    need(
        game.repetitions_to_draw != 1,
        "repetitions_to_draw cannot be 1, which would draw the game at its start.",
    )
    need(
        _all_of(game.sides, str) and len(game.sides) == game.players,
        f"sides must be {game.players} names, one for each player, not {game.sides!r}.",
    )
    need(game.hidden in (True, False), f"hidden must be True or False, not {game.hidden!r}.")
    scores = game.score_range
    need(
        _all_of(scores, Real) and len(scores) == 2 and -inf < scores[0] < scores[1] < inf,
        f"score_range must be the least score and then the most, such as (0, 100), not {scores!r}.",
    )
    need(
        kind_of(game).has_scores or (scores[0] <= (-1 if game.players > 1 else 0) and scores[1] >= 1),
        f"score_range is {scores!r}, but with no scores method a win pays 1, a draw 0 and a loss -1.",
    )
    counts: Any = game.cell_kinds
    need(
        _all_whole([counts], 2, 256) or (_all_whole(counts, 1, 256) and len(counts)),
        f"cell_kinds must be a whole number from 2 to 256, or one for each cell, not {counts!r:.200}.",
    )
    contents = int(np.max(counts))
    need(
        isinstance(game.cell_values, tuple)
        and _all_of(game.cell_values, Real)
        and len(game.cell_values) in (0, contents),
        f"cell_values must be a tuple with a number for each of the {contents} cell_kinds.",
    )
    need(
        isinstance(game.cell_names, Sequence)
        and _all_of(list(game.cell_names), str)
        and len(game.cell_names) in (0, contents),
        f"cell_names must have a name or a glyph for each of the {contents} cell_kinds.",
    )
    need(
        game.board_style in (None, *get_args(Style)),
        f"board_style must be one of {', '.join(get_args(Style))}, not {game.board_style!r}.",
    )
    for name, low, high, meaning in (
        ("board_regions", 1, MOST_CELLS, "the rows and columns of a block, such as (3, 3)"),
        ("board_edges", 0, game.players - 1, "two players, such as (0, 1)"),
    ):
        pair = getattr(game, name)
        need(
            pair is None or (_all_whole(pair, low, high) and len(pair) == 2),
            f"{name} must be {meaning}, not {pair!r}.",
        )

    with blaming_user("start()"):
        start = game.start()
    need(
        _all_whole(start, -(2**63), 2**63 - 1) and 1 <= len(start) <= LONGEST_STATE,
        f"start() must return one flat list of 1 to {LONGEST_STATE} whole numbers, not {start!r:.200}.",
    )

    with blaming_user("start()"):
        if any(tuple(game.start()) != game.start_state for _ in range(_STARTS_COMPARED)):
            raise VaryingStart(game)

    with blaming_user("grid()"):
        grid = game.grid()
        used = sorted(cell for row in grid for cell in row if cell != -1)
        rows, columns = game.board
        need(
            [len(row) for row in grid] == [columns] * rows and used and used == list(range(len(used))),
            f"grid() must give {rows} rows of {columns}, with cells numbered from 0 and -1 for no cell.",
        )

    count = len(used) + game.extra_cells
    need(
        np.shape(counts) in ((), (count,)),
        f"cell_kinds has {np.size(counts)} counts, but the game has {count} cells, with its extra_cells.",
    )
    with blaming_user("patterns()"):
        for pattern in game.patterns():
            need(
                _all_whole(pattern, 0, count - 1) and len(pattern),
                f"the pattern {pattern!r} must be a list of cells, each from 0 to {count - 1}.",
            )
        kinds = game.layout.kinds
    need(
        table_rows(game.layout.patterns, kinds) <= MOST_PATTERN_ROWS,
        f"the patterns need over {MOST_PATTERN_ROWS:,} table rows. Give patterns() with fewer cells in each.",
    )

    with blaming_user("symmetries()"):
        for number, (cells, actions) in enumerate(game.symmetries(), 1):
            for what, order, size in (("cells", cells, len(kinds)), ("actions", actions, game.actions)):
                need(
                    _all_whole(order, 0, size - 1) and len(set(order)) == len(order) == size,
                    f"symmetry {number} must list the {what} 0 to {size - 1} once each, not {order!r:.200}.",
                )
            need(
                tuple(kinds[cell] for cell in cells) == kinds,
                f"symmetry {number} swaps cells that hold different kinds of content.",
            )


def _all_of(values: Any, kind: type) -> bool:
    is_row = isinstance(values, Sequence) or getattr(values, "ndim", 0) == 1
    return is_row and not isinstance(values, str) and all(isinstance(value, kind) for value in values)


def _all_whole(values: Any, low: int, high: int) -> bool:
    return _all_of(values, Integral) and all(low <= value <= high for value in values)
