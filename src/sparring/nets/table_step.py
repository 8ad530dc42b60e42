"""Training the pattern table: an RMSprop step on only those rows that a minibatch used.

A row has one second moment, not one for each weight, and no momentum: a third of Adam's memory traffic.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Floats, Indices
from sparring.compiled.jit import kernel
from sparring.compiled.lanes import WIDE, add, load, multiply, prefetch, store, total, zeros
from sparring.nets.dense import aligned_zeros
from sparring.ranks import Ranks
from sparring.threads import core_count, even_slices, in_parallel

MOMENT_DECAY = 0.99
LEAST_USES_A_TASK = 8000

Links = NDArray[np.int32]


class TableStep:
    def __init__(self, table: Floats, patterns: int) -> None:
        self.table, self._last_user = table, np.full(len(table), -1, np.int32)
        self.moments = np.zeros((len(table), 2), np.float32)
        """Each row's second moment, and its correction for having started at 0."""
        self.used: Indices = np.empty((patterns, 0), np.uint32)
        """The row that each pattern picked in each position of the minibatch."""
        self.errors = aligned_zeros(0, table.shape[1])
        """The gradient at each position's sum of rows."""
        self._positions = 0

    def make_room(self, positions: int) -> None:
        self._positions = positions
        if len(self.errors) < positions:
            room = (
                positions + positions // 4
            ) // 32 * 32 + 48  # An odd number of cache lines for each pattern.
            self.used = np.empty((len(self.used), room), np.uint32)
            self.errors = aligned_zeros(room, self.table.shape[1])

    def take(self, rate: float, ranks: Ranks) -> float:
        """Gives the norm of the table's gradient."""
        used, errors = self.used, self.errors[: self._positions]
        if ranks.size > 1:  # These two are a small fraction of the table's gradient.
            used = ranks.joined(used[:, : len(errors)].T.astype(np.int32)).T.astype(np.uint32, order="C")
            errors = ranks.joined(errors) / ranks.size
        count, width = errors.shape

        def step(patterns: slice) -> float:
            scratch = (
                np.empty(count, np.int32),
                np.empty(count + 1, np.uint32),
                np.empty((1, width), np.float32),
            )
            return _descend(self.table, self.moments, used[patterns], errors, rate, self._last_user, *scratch)

        # Patterns share no rows, so threads can update them side by side.
        tasks = max(1, min(2 * core_count(), len(used), len(used) * count // LEAST_USES_A_TASK))
        return math.sqrt(sum(in_parallel(step, even_slices(len(used), tasks))))


@kernel
def _descend(
    table: Floats,
    moments: Floats,
    used: Indices,
    errors: Floats,
    rate: float,
    last_user: Links,
    earlier_user: Links,
    met: Indices,
    gradient: Floats,
) -> float:
    """Step some patterns' rows, and give their squared gradient. `last_user` is all -1 before and after."""
    width, squared_norm = table.shape[1], 0.0
    for pattern in range(len(used)):
        # Chain the positions that use each row, so that its gradient sums in registers.
        count = 0
        for position in range(len(errors)):
            row = used[pattern, position]
            earlier_user[position] = last_user[row]
            met[count] = row
            count += last_user[row] < 0
            last_user[row] = position
        for index in range(count):
            row, squares = met[index], zeros(WIDE)
            soon = met[min(index + 4, count - 1)]
            prefetch(moments, soon, 0)
            for column in range(0, width, 16):
                prefetch(table, soon, column)
            for column in range(0, width, WIDE):
                running, user = zeros(WIDE), last_user[row]
                while user >= 0:
                    running = add(running, load(errors, user, column, WIDE))
                    user = earlier_user[np.uint32(user)]
                store(gradient, 0, column, running)
                squares = add(squares, multiply(running, running))
            last_user[row] = -1
            square = total(squares)
            squared_norm += square
            moments[row, 0] = moments[row, 0] * MOMENT_DECAY + square
            moments[row, 1] = moments[row, 1] * MOMENT_DECAY + width
            step = -rate * np.sqrt(moments[row, 1] / (moments[row, 0] + np.float32(1e-20)))
            for column in range(0, width, WIDE):
                change = multiply(load(gradient, 0, column, WIDE), step)
                store(table, row, column, add(load(table, row, column, WIDE), change))
    return squared_norm
