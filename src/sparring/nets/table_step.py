"""Training the pattern table: an RMSprop step on only those rows that a minibatch used.

A row has one second moment, not one for each weight, and no momentum: a third of Adam's memory traffic.

The errors are centred first, which leaves their mean to the layer's bias. Otherwise all the common rows move
with it, as a bias with a hundred times the learning rate would, and switch units off for good.

They may also be whitened (`whitening.py`). Rows that symmetries tie take one step together (`ties.py`).

Weights are rounded to a grid that is finer than their steps. That costs no strength, and lets a save
hold them exactly in about a third of the bytes.
"""

import math
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Doubles, Floats, Indices, Ints
from sparring.compiled.claims import claim
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.lanes import WIDE, add, load, multiply, prefetch, store, subtract, total, zeros
from sparring.nets.base import StepSize
from sparring.nets.dense import aligned_zeros
from sparring.nets.pattern_rows import PatternRows
from sparring.nets.storage import Arrays
from sparring.nets.ties import RUN, Ties
from sparring.nets.whitening import Whitening
from sparring.ranks import Ranks
from sparring.threads import core_count, in_parallel, shares

MOMENT_DECAY = 0.99
CENTRING = 0.99  # With all of the mean gone, a row that every position uses would follow rounding errors.
LEAST_USES_A_THREAD = 15_000
COARSEST_GRID, LEAST_GRIDS_A_STEP = 2.0**-13, 4


def grid_for(rate: float) -> float:
    """A power of two; or 0, for no rounding."""
    return min(2.0 ** math.floor(math.log2(rate / LEAST_GRIDS_A_STEP)), COARSEST_GRID) if rate else 0.0


class Scratch(NamedTuple):
    last_use: NDArray[np.int32]  # (rows,): all -1 before and after
    uses: NDArray[np.int32]  # (uses, 2): the position, and the same row's use before this one
    met: Indices  # the rows that were used
    gradients: Floats  # (2, width): a leader's, and one twin's part of it


class Tape(NamedTuple):
    """What a minibatch's passes leave for the table's step."""

    used: Indices  # (patterns, positions): the row that each picked
    errors: Floats  # (positions, width): the gradient at each sum of rows


class Work(NamedTuple):
    used: Indices
    errors: Floats
    centre: Floats  # (1, width): taken from each error
    rounders: Floats  # (2, width): adding the first and taking it away rounds to the grid; the second is 0
    by_table: Ints  # the patterns, with those that share or tie rows side by side
    spans: Ints  # where each table's begin and end in that
    claimed: Ints
    squared_norms: Doubles  # of each table's gradient
    ties: Ties


class TableStep:
    def __init__(self, table: Floats, rows: PatternRows, ties: Ties) -> None:
        self._ties, self._whitening = ties, Whitening(table.shape[1])
        tables = np.unique(ties.twins[rows.firsts].min(axis=1), return_inverse=True)[1]
        self.table, self._last_use = table, np.full(len(table), -1, np.int32)
        self.moments = np.zeros((len(table), 2), np.float32)
        """Each row's second moment, and its correction for having started at 0."""
        self._by_table = np.lexsort((tables, -np.bincount(tables)[tables]))  # The most shared come first.
        self._spans = np.flatnonzero(np.diff(tables[self._by_table], prepend=-1, append=-1))
        self._tape, self._positions = Tape(np.empty((len(tables), 0), np.uint32), table[:0]), 0
        self._of_thread = threading.local()

    def tape_for(self, positions: int) -> Tape:
        self._positions = positions
        if len(self._tape.errors) < positions:
            room = (positions + positions // 4) // 32 * 32 + 48  # An odd number of cache lines a pattern.
            used = np.empty((len(self._by_table), room), np.uint32)
            self._tape = Tape(used, aligned_zeros(room, self.table.shape[1]))
        return self._tape

    def state(self) -> Arrays:
        return {"rows": self.moments} | self._whitening.state()

    def restore(self, state: Arrays) -> None:
        self._whitening.restore(state)
        if len(state["rows"]):  # Earlier versions saved none on a GPU.
            self.moments[:] = state["rows"]

    def take(self, error_sum: Floats, size: StepSize, ranks: Ranks) -> float:
        """`error_sum` is the gradient of the layer's bias. Gives the norm of the table's gradient."""
        used, errors, rate = self._tape.used, self._tape.errors[: self._positions], size.of_table
        centre = error_sum[None] * CENTRING
        if size.whitening:
            self._whitening.follow(errors, ranks)
            errors, centre = self._whitening.applied(errors), self._whitening.applied(centre)
        if ranks.size > 1:  # These two are a small fraction of the table's gradient.
            used = ranks.joined(used[:, : len(errors)].T.astype(np.int32)).T.astype(np.uint32, order="C")
            errors = ranks.joined(errors) / ranks.size
        most_uses, width = len(errors) * self._spans[1], errors.shape[1]
        centre, squared_norms = centre / len(errors), np.empty(len(self._spans) - 1)
        rounders, claimed = np.zeros((2, width), np.float32), np.zeros(1, np.int64)
        rounders[0] = 1.5 * 2**23 * grid_for(rate)
        work = Work(
            used, errors, centre, rounders, self._by_table, self._spans, claimed, squared_norms, self._ties
        )

        def step(_thread: int) -> None:
            scratch = getattr(self._of_thread, "scratch", None)
            if scratch is None or len(scratch.uses) < most_uses:
                uses, met = np.empty((2 * most_uses, 2), np.int32), np.empty(2 * most_uses + 1, np.uint32)
                scratch = self._of_thread.scratch = Scratch(
                    self._last_use, uses, met, aligned_zeros(2, width)
                )
            _descend(self.table, self.moments, work, rate, scratch)

        in_parallel(step, range(min(core_count(), 1 + len(used) * len(errors) // LEAST_USES_A_THREAD)))
        return math.sqrt(work.squared_norms.sum())


@kernel
def _descend(table: Floats, moments: Floats, work: Work, rate: float, scratch: Scratch) -> None:
    """Take tables until none is left. They share no rows, so threads can step them side by side."""
    twins, index = work.ties.twins, claim(work.claimed)
    while index < len(work.squared_norms):
        squared_norm, rows = 0.0, _chain_uses(work, index, scratch)
        for place in range(rows):
            soon = scratch.met[min(place + 4, rows - 1)]
            prefetch(moments, soon, 0)
            for twin in twins[soon]:
                for column in range(0, table.shape[1], 16):
                    prefetch(table, twin, column)
            leader = scratch.met[place]
            for twin in twins[leader]:
                leader = min(leader, twin)
            times = _gather(work, leader, scratch)
            if times:  # With none, a twin was met first.
                usage = times / (len(work.errors) * twins.shape[1])
                squared_norm += _step(table, moments, work, leader, scratch.gradients, rate, usage)
                _spread(table, work.ties, leader)
        work.squared_norms[index], index = squared_norm, claim(work.claimed)


@inlined
def _chain_uses(work: Work, index: int, scratch: Scratch) -> int:
    """Chain the uses of each row of a table, so that its gradient sums in registers. Counts the rows met."""
    last_use, uses, met, _ = scratch
    count = use = np.uint64(0)
    for pattern in work.by_table[work.spans[index] : work.spans[index + 1]]:
        for position in range(len(work.errors)):
            row = work.used[pattern, position]
            uses[use, 0], uses[use, 1], met[count] = position, last_use[row], row
            count += np.uint64(last_use[row] < 0)
            last_use[row] = use
            use += np.uint64(1)
    return int(np.int64(count))


@inlined
def _gather(work: Work, leader: int, scratch: Scratch) -> int:
    """Sum the centred errors of a leader's twins, in its own order of units. Gives how many there were."""
    (twins, units), (last_use, uses, _, gradients), all_times = work.ties, scratch, 0
    for column in range(0, gradients.shape[1], WIDE):
        store(gradients, 0, column, zeros(WIDE))
    for symmetry, twin in enumerate(twins[leader]):
        if last_use[twin] < 0:
            continue
        times = 0
        for column in range(0, gradients.shape[1], WIDE):
            running, link, times = zeros(WIDE), last_use[twin], 0
            while link >= 0:
                running = add(running, load(work.errors, uses[np.uint32(link), 0], column, WIDE))
                link, times = uses[np.uint32(link), 1], times + 1
            running = add(running, multiply(load(work.centre, 0, column, WIDE), -times))
            store(gradients, min(symmetry, 1), column, running)
        for column in range(0, gradients.shape[1] if symmetry else 0, RUN):
            own = units[symmetry, column]
            store(gradients, 0, own, add(load(gradients, 0, own, RUN), load(gradients, 1, column, RUN)))
        all_times += times
    for twin in twins[leader]:  # Only now, since a row that looks the same when turned is its own twin.
        last_use[twin] = -1
    return all_times


@inlined
def _step(
    table: Floats, moments: Floats, work: Work, row: int, gradients: Floats, rate: float, usage: float
) -> float:
    """`usage` is the row's mean uses a position. Gives its gradient's squared norm."""
    width, squares = table.shape[1], zeros(WIDE)
    for column in range(0, width, WIDE):
        part = load(gradients, 0, column, WIDE)
        squares = add(squares, multiply(part, part))
    square: float = total(squares)
    moments[row, 0] = moments[row, 0] * MOMENT_DECAY + square
    moments[row, 1] = moments[row, 1] * MOMENT_DECAY + width
    # A row that each position uses many times would move their sums that many times as far.
    step = -rate * np.sqrt(moments[row, 1] / (moments[row, 0] + np.float32(1e-20))) / max(usage, 1)
    rounder = load(work.rounders, int(usage > 1), 0, WIDE)  # Its steps may be under the grid.
    for column in range(0, width, WIDE):
        moved = add(load(table, row, column, WIDE), multiply(load(gradients, 0, column, WIDE), step))
        store(table, row, column, subtract(add(moved, rounder), rounder))
    return square


@inlined
def _spread(table: Floats, ties: Ties, leader: int) -> None:
    """As `Ties.spread`, for one row."""
    for symmetry, twin in enumerate(ties.twins[leader]):
        for column in range(0, table.shape[1] if twin != leader else 0, RUN):
            store(table, twin, column, load(table, leader, ties.units[symmetry, column], RUN))


def blend_tables(mean: Floats, latest: Floats, share: float) -> None:
    """Move `mean` this share of the way to `latest`. Each row is rounded to the grid that it has there."""
    in_parallel(
        lambda rows: _blend_rows(mean[rows], latest[rows], np.float32(share)), shares(len(mean), 2000)
    )


@kernel
def _blend_rows(mean: Floats, latest: Floats, share: np.float32) -> None:
    units = np.float32(2**24)
    for row in range(len(mean)):
        bits = np.int32(COARSEST_GRID * units)
        for column in range(mean.shape[1]):
            bits = np.int32(bits | np.int32(latest[row, column] * units))
        grid = np.float32(bits & -bits) / units
        for column in range(mean.shape[1]):
            moved = mean[row, column] + share * (latest[row, column] - mean[row, column])
            mean[row, column] = np.rint(moved * (np.float32(1) / grid)) * grid
