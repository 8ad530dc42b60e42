"""The positions that the check looks at: the top of the game tree, then whole random games."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Cells, Ints, Mask, States
from sparring.rules.contract import Game
from sparring.rules.naming import named_moves
from sparring.rules.results import ONGOING

LONGEST_GAME = 10_000  # actions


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
    """Whether the action that led here left its move unfinished."""
    by_chance: Mask
    parents: Ints
    actions: Ints
    """The action that led here from the parent."""
    depths: Ints

    def line(self, node: int) -> list[int]:
        """The nodes from the start to `node`."""
        line = [node]
        while line[-1] > 0:
            line.append(int(self.parents[line[-1]]))
        return line[::-1]

    def actions_to(self, node: int) -> list[int]:
        return [int(self.actions[step]) for step in self.line(node)[1:]]


@dataclass
class Sample:
    game: Game
    nodes: Visited
    every_line_to: int | None
    """Every position within this many actions is here. None if every position of the game is."""
    games: int
    """How many random games were played. Only the first of them may be among the nodes."""
    endless_line: list[int]
    """The actions of a random game that reached LONGEST_GAME, if one did."""
    last_choice: int
    """How many of those there are up to the last that a player took."""
    has_moved: Mask
    """For each player, whether he was ever to move, also in the games that are not among the nodes."""

    @cached_property
    def ongoing(self) -> Mask:
        unfinished: Mask = self.nodes.outcomes == ONGOING
        return unfinished

    @cached_property
    def by_depth(self) -> Ints:
        return np.argsort(self.nodes.depths, kind="stable")

    @cached_property
    def chooses(self) -> Mask:
        """Where a player takes the next action."""
        return self.ongoing & ~self.nodes.by_chance

    @cached_property
    def is_blank(self) -> bool:
        """Whether all unfinished positions have the same cells."""
        return bool((self.nodes.cells[self.ongoing] == self.nodes.cells[0]).all())

    @cached_property
    def state_numbers(self) -> Ints:
        """For each node, the shallowest unfinished one with the same state, or -1."""
        return self.first_with(self.nodes.states)

    def first_with(self, known: NDArray[Any], wanted: NDArray[Any] | None = None) -> Ints:
        """For each row wanted, the shallowest unfinished node whose row of `known` is the same, or -1."""
        deepest_first = self.by_depth[self.ongoing[self.by_depth]][::-1]
        first = dict(zip(row_keys(known[deepest_first]), deepest_first.tolist(), strict=True))
        return np.array([first.get(key, -1) for key in row_keys(known if wanted is None else wanted)])

    def views(self, cells: Cells) -> Cells:
        """All that a network may be told of each node: its cells, who moves, and whether chance does."""
        return np.column_stack([cells, self.nodes.movers.astype(np.uint8), self.nodes.by_chance])

    def looking_like(self, cells: Cells) -> Ints:
        """For each node, the shallowest unfinished one that looks as it would with these cells, or -1."""
        return self.first_with(self.views(self.nodes.cells), self.views(cells))

    def shallowest(self, flagged: Mask, count: int = 1) -> list[int]:
        found: list[int] = self.by_depth[flagged[self.by_depth]][:count].tolist()
        return found

    def spread(self, flagged: Mask, count: int, rng: np.random.Generator, early: bool = False) -> Ints:
        """Random nodes, as many at each depth, or with `early`, fewer the deeper. Most lie at one depth."""
        depths = self.nodes.depths[flagged]
        weights = 1 / np.bincount(depths)[depths] / (1 + early * depths)
        chosen: Ints = rng.choice(np.flatnonzero(flagged), count, p=weights / weights.sum())
        return chosen

    def moves(self, node: int) -> list[str]:
        return named_moves(self.game, self.nodes.actions_to(node))


def row_keys(rows: NDArray[Any]) -> list[bytes]:
    keys: list[bytes] = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return keys
