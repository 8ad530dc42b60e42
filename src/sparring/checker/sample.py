"""The positions that the check looks at: the top of the game tree, then whole random games."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Cells, Ints, Mask, States
from sparring.compiled.failures import RuleError
from sparring.rules.batch import random_actions, starts, status, step, view
from sparring.rules.contract import Game
from sparring.rules.naming import named_moves
from sparring.rules.results import ONGOING

LONGEST_GAME = 10_000  # actions
MOST_BYTES = 30_000_000  # of the tree; the random games may take twice as much


@dataclass(frozen=True)
class Fault:
    kind: str
    message: str
    moves: list[str]
    """The shortest moves found that expose it."""
    other_moves: list[str] | None = None
    """Where the fault lies between two positions, the moves to the second."""


class Visited(NamedTuple):
    """One row a position. Row 0 is the start, and a parent comes before its children."""

    states: States
    cells: Cells
    masks: Mask
    movers: Ints
    outcomes: Ints
    mid_turn: Mask
    parents: Ints
    actions: Ints
    """The action that led here from the parent."""
    depths: Ints


@dataclass
class Sample:
    game: Game
    nodes: Visited
    every_line_to: int | None
    """Every position within this many actions is here. None if every position of the game is."""

    @cached_property
    def ongoing(self) -> Mask:
        unfinished: Mask = self.nodes.outcomes == ONGOING
        return unfinished

    @cached_property
    def by_depth(self) -> Ints:
        return np.argsort(self.nodes.depths, kind="stable")

    @cached_property
    def first_seen(self) -> dict[bytes, int]:
        """For each observation, the shallowest unfinished node that has it."""
        deepest_first = self.by_depth[self.ongoing[self.by_depth]][::-1]
        return dict(zip(row_keys(self.nodes.cells[deepest_first]), deepest_first.tolist(), strict=True))

    def looking_like(self, cells: Cells) -> Ints:
        """For each row, the shallowest unfinished node with that observation, or -1."""
        return np.array([self.first_seen.get(key, -1) for key in row_keys(cells)], np.int64)

    def shallowest(self, flagged: Mask, count: int = 1) -> list[int]:
        found: list[int] = self.by_depth[flagged[self.by_depth]][:count].tolist()
        return found

    def line(self, node: int) -> list[int]:
        """The nodes from the start to `node`."""
        line = [node]
        while line[-1] > 0:
            line.append(int(self.nodes.parents[line[-1]]))
        return line[::-1]

    def moves(self, node: int, *more_actions: int) -> list[str]:
        return named_moves(self.game, [*self.nodes.actions[self.line(node)[1:]].tolist(), *more_actions])


def row_keys(rows: NDArray[Any]) -> list[bytes]:
    keys: list[bytes] = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return keys


class _Broken(Exception):
    """The rules cannot be trusted any further. Holds the fault's kind and its message."""


def _examine(game: Game, states: States, actions: Ints | None) -> tuple[NDArray[Any], ...]:
    """The first six columns of Visited, after `actions` if there are any."""
    try:
        if actions is not None:
            lent = states.copy()
            after = step(game, lent, actions)[0]
            if not np.array_equal(lent, states):
                raise _Broken("changes-input", "play changes `state`. It must write only into `after`.")
            if not np.array_equal(after, step(game, lent, actions)[0]):
                raise _Broken("chance", "The same move from the same state gives different results.")
            states = after
        lent = states.copy()
        seen, found = view(game, lent), status(game, lent)
    except RuleError as error:
        raise _Broken(error.kind, str(error)) from None
    if not np.array_equal(lent, states):
        raise _Broken("changes-input", "mover, outcome, legal, observe or mid_turn changes `state`.")
    return states, seen.cells, seen.masks, *found


class _Explorer:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.levels: list[Visited] = []
        self.count = 0
        self.every_line_to: int | None = 0
        self.culprit: tuple[int, ...] = (0,)  # A node, then any action from it.

    def grow(self, states: States, parents: Ints, actions: Ints | None, depth: int) -> tuple[Visited, Ints]:
        """Add the nodes that `actions` lead to; gives them and their numbers."""

        def fails(row: int) -> bool:
            try:
                _examine(self.game, states[: row + 1], None if actions is None else actions[: row + 1])
            except _Broken:
                return True
            return False

        try:
            found = _examine(self.game, states, actions)
        except _Broken:
            if actions is not None:
                row = bisect_left(range(len(states) - 1), True, key=fails)
                self.culprit = int(parents[row]), int(actions[row])
                _examine(self.game, states[row : row + 1], actions[row : row + 1])  # Its own message.
            raise
        depths = np.full(len(states), depth)
        self.levels.append(Visited._make((*found, parents, parents if actions is None else actions, depths)))
        self.count += len(states)
        return self.levels[-1], np.arange(self.count - len(states), self.count)

    def tree(self, budget: int) -> None:
        """Breadth first. A state met before is recorded, but not followed again."""
        level, numbers = self.grow(starts(self.game, 1), np.zeros(1, np.int64), None, 0)
        met: dict[bytes, int] = {}
        for depth in range(1, LONGEST_GAME + 1):
            keys = zip(row_keys(level.states), numbers.tolist(), strict=True)
            new = np.array([met.setdefault(key, number) == number for key, number in keys])
            rows, actions = (level.masks & new[:, None]).nonzero()
            if not len(rows):
                self.every_line_to = None
                return
            if depth > 1 and self.count + len(rows) > budget:
                return
            level, numbers = self.grow(level.states[rows], numbers[rows], actions, depth)
            self.every_line_to = depth

    def random_games(self, games: int, budget: int) -> None:
        rng = np.random.default_rng(0)
        level, numbers, rows = self.levels[0], np.zeros(1, np.int64), np.zeros(games, np.int64)
        for depth in range(1, LONGEST_GAME + 1):
            rows = rows[level.masks[rows].any(axis=1)][: games if self.count < budget else 1]
            if not len(rows):
                return
            actions = random_actions(level.masks[rows], rng)
            level, numbers = self.grow(level.states[rows], numbers[rows], actions, depth)
            rows = np.arange(len(rows))


def explore(game: Game, tree_size: int, games: int) -> Sample | Fault:
    """The sample, or a fault that makes the rules unsafe to go on with."""
    affordable = MOST_BYTES // (8 * len(game.start()) + game.cell_count + game.actions)
    explorer, broken = _Explorer(game), None
    try:
        explorer.tree(min(tree_size, affordable))
        explorer.random_games(min(games, 1 + affordable // 100), min(3 * affordable, 200 * games + tree_size))
    except _Broken as error:
        broken = error.args
    if broken and not explorer.levels:
        return Fault(broken[0], broken[1], [])
    nodes = Visited._make(map(np.concatenate, zip(*explorer.levels, strict=True)))
    sample = Sample(game, nodes, explorer.every_line_to)
    return Fault(broken[0], broken[1], sample.moves(*explorer.culprit)) if broken else sample
