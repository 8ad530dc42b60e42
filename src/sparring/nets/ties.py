"""Tying a pattern table by the board's symmetries, so that a position teaches all its images at once.

The first layer's units fall into equal blocks, one for each symmetry. Turning the board then only reorders
the blocks (Cohen and Welling, 2016). So each row has twins: the rows that the turned patterns pick, which
hold its numbers in another order. The lowest of them is the leader. Training steps the leader, and files hold
no other. In memory every row is written out, so that playing costs nothing more.
"""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Indices, Ints, Mask
from sparring.nets.pattern_rows import PatternRows, pattern_rows
from sparring.rules.layout import Layout

Orders = tuple[tuple[int, ...], ...]
"""For each symmetry, the identity first: the cell whose content each cell of the image has."""

RUN = 8  # Units are reordered in runs of so many, which kernels move at once.
MOST_SYMMETRIES = 8  # The narrowest layer has so many runs.


class Ties(NamedTuple):
    """table[twins[row, s]] is table[row, units[s]], for each symmetry s."""

    twins: Indices  # (rows, symmetries)
    units: Ints  # (symmetries, width)

    @property
    def is_leader(self) -> Mask:
        is_lowest: Mask = self.twins.min(axis=1) == self.twins[:, 0]
        return is_lowest

    def sources(self) -> tuple[Ints, Ints]:
        """Each row's leader, and the symmetry that turns the leader into it."""
        leaders, turns = self.twins.min(axis=1).astype(np.int64), np.zeros(len(self.twins), np.int64)
        for symmetry, twins in enumerate(self.twins[self.is_leader].T):
            turns[twins] = symmetry
        return leaders, np.where(self.is_leader, 0, turns)

    def spread(self, table: Floats) -> None:
        """Write each leader out to its twins."""
        leaders, turns = self.sources()
        for symmetry in range(1, len(self.units)):
            rows = np.flatnonzero(turns == symmetry)
            table[rows] = table[leaders[rows]].take(self.units[symmetry], axis=1)


def can_tie(layout: Layout, orders: Orders) -> bool:
    try:
        return len(orders) > 1 and bool(_products(orders, layout).size and _moves(layout, orders))
    except ValueError:
        return False


@lru_cache(maxsize=4)
def ties_of(layout: Layout, orders: Orders, width: int) -> Ties:
    """With no `orders`, each row stands alone. Raises ValueError unless they `can_tie`."""
    rows = pattern_rows(layout)
    twins = np.repeat(np.arange(rows.size, dtype=np.uint32)[:, None], max(len(orders), 1), axis=1)
    units = np.tile(np.arange(width), (twins.shape[1], 1))
    if orders:
        block = width // len(orders) // RUN * RUN  # Any units that are left over stay in place.
        blocks = _products(orders, layout)[:, :, None] * block + np.arange(block)
        units[:, : len(orders) * block] = blocks.reshape(len(orders), -1)
        for (first, symmetry), move in _moves(layout, orders).items():
            picks = np.array([move.first])
            for radix, stride in zip(move.radices, move.strides, strict=True):
                picks = np.add.outer(np.arange(radix) * stride, picks).ravel()
            twins[first : first + len(picks), symmetry] = picks
    return Ties(twins, units)


def _products(orders: Orders, layout: Layout) -> Ints:
    """The symmetry that any two make together. Raises ValueError unless they are a small group."""
    cells = tuple(range(len(layout.kinds)))
    if len(orders) > MOST_SYMMETRIES or len(set(orders)) < len(orders) or orders[0] != cells:
        raise ValueError("its symmetries are too many, or out of order")
    if any(tuple(sorted(order)) != cells for order in orders):
        raise ValueError("its symmetries do not fit its cells")
    return np.array([[orders.index(tuple(one[cell] for cell in two)) for two in orders] for one in orders])


class _Move(NamedTuple):
    """Where a symmetry takes a table's rows: to another's first row, plus a stride for each cell."""

    first: int
    radices: tuple[int, ...]
    strides: tuple[int, ...]


def _moves(layout: Layout, orders: Orders) -> dict[tuple[int, int], _Move]:
    """By a table's first row, and symmetry. Raises ValueError unless each takes whole tables to tables."""
    rows, cells, moves = pattern_rows(layout), len(layout.kinds), dict[tuple[int, int], _Move]()
    terms, radix_of = _terms(rows), (*layout.kinds, *[max(layout.coarse, default=0) + 1] * cells)
    numbers = dict(zip(_names(terms), range(len(terms)), strict=True))
    for symmetry, order in enumerate(orders):
        seen = [[order[term % cells] + term // cells * cells for term in own] for own in terms]
        for pattern, name in enumerate(_names(seen)):
            if name not in numbers or len(name[0]) < len(terms[pattern]):
                raise ValueError("its symmetries do not fit its patterns")
            source = numbers[name]  # On the board itself, this reads what `pattern` reads on the image.
            places = [seen[pattern].index(term) for term in terms[source]]
            radices = tuple(radix_of[term] for term in terms[source])
            move = _Move(int(rows.firsts[pattern]), radices, tuple(rows.strides[pattern, places].tolist()))
            is_alike = radices == tuple(radix_of[terms[pattern][place]] for place in places)
            if not is_alike or moves.setdefault((int(rows.firsts[source]), symmetry), move) != move:
                raise ValueError("its symmetries do not fit its tables")
    return moves


def _terms(rows: PatternRows) -> list[list[int]]:
    return [terms[strides > 0].tolist() for terms, strides in zip(rows.terms, rows.strides, strict=True)]


def _names(patterns: list[list[int]]) -> list[tuple[frozenset[int], int]]:
    """What each pattern reads, and how many up to it read the same."""
    met, names = Counter[frozenset[int]](), []
    for terms in map(frozenset, patterns):
        met[terms] += 1
        names.append((terms, met[terms]))
    return names
