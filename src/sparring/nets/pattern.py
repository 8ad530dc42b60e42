"""`pattern` on the CPU: an n-tuple network (Lucas, 2008) whose table holds rows, not single weights.

The content of each small group of cells picks a row of the table. The sum of those rows is the first layer.
"""

from typing import Any, NamedTuple

import numpy as np

from sparring.arrays import Cells, Floats, Indices, Ints
from sparring.compiled.bits import lowest_bit
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.lanes import WIDE, add, load, multiply, store, subtract, unequal
from sparring.compiled.records import kernel_methods
from sparring.nets.base import Dropout, Objective, StepSize
from sparring.nets.dense import (
    BLOCK,
    Dense,
    Workspace,
    aligned_zeros,
    backward,
    dense_layers,
    forward_block,
)
from sparring.nets.kernel_network import DenseOptimiser, KernelNetwork, blend
from sparring.nets.shape import Shape, pattern_strides
from sparring.nets.storage import Arrays
from sparring.nets.table_step import TableStep
from sparring.ranks import Ranks

BASE, CHILD = range(2)


@kernel_methods
class PatternRunner(NamedTuple):
    dense: Dense
    work: Workspace
    table: Floats  # (rows, width)
    strides: Floats  # as `pattern_strides`, padded to a multiple of WIDE
    patterns: int
    base: Cells  # (2, cells): a board that a family mostly agrees with, then an empty one
    base_sum: Floats  # (1, width)
    rows: Floats  # (2, as strides): the table rows of the BASE, and of the CHILD at hand
    changed: Indices  # (cells + 1,)

    @kernel
    def infer(self, cells: Cells, families: Ints, outputs: Floats) -> None:
        """A family's rows are summed once. Each member then swaps only those in which it differs."""
        block = self.work.block
        for family in range(len(families) - 1):
            start, stop = families[family], families[family + 1]
            if stop - start > 1:
                one, two, three = cells[start], cells[(start + stop) // 2], cells[stop - 1]
                for cell in range(len(one)):  # A vote of three.
                    self.base[0, cell] = one[cell] if one[cell] == two[cell] else three[cell]
                _sum_rows(self, self.base[0], self.base_sum, 0)
            for position in range(start, stop):
                row = position % BLOCK
                if stop - start > 1:
                    _sum_from_base(self, cells[position], block, row)
                else:
                    _sum_rows(self, cells[position], block, row)
                if row == BLOCK - 1 or position == len(cells) - 1:
                    forward_block(self.dense, block[: row + 1], outputs[position - row :], self.work)


@inlined
def _find_rows(net: PatternRunner, cells: Cells, known: Cells, known_rows: Floats, into: int) -> None:
    """The rows that `cells` pick, from those of a known board and the cells that differ from it."""
    count = np.uint64(0)
    for cell in range(len(cells)):
        net.changed[count] = cell
        count += np.uint64(cells[cell] != known[cell])
    for column in range(0, net.strides.shape[1], WIDE):
        running = load(known_rows, 0, column, WIDE)
        for cell in net.changed[:count]:
            change = np.int32(cells[cell]) - np.int32(known[cell])
            running = add(running, multiply(load(net.strides, cell, column, WIDE), change))
        store(net.rows, into, column, running)


@inlined
def _sum_rows(net: PatternRunner, cells: Cells, sums: Floats, into: int) -> None:
    """The first layer's sum into sums[into], and the rows that it used into net.rows[BASE]."""
    _find_rows(net, cells, net.base[1], net.strides[-1:], BASE)
    bias = net.dense.numbers.reshape((1, len(net.dense.numbers)))  # The first layer's matrix is only that.
    for column in range(0, net.table.shape[1], WIDE):
        running = load(bias, 0, column, WIDE)
        for pattern in range(net.patterns):
            running = add(running, load(net.table, np.int64(net.rows[BASE, pattern]), column, WIDE))
        store(sums, into, column, running)


@inlined
def _sum_from_base(net: PatternRunner, cells: Cells, sums: Floats, into: int) -> None:
    table, rows = net.table, net.rows
    _find_rows(net, cells, net.base[0], rows, CHILD)
    for column in range(0, table.shape[1], WIDE):
        running = load(net.base_sum, 0, column, WIDE)
        for first in range(0, rows.shape[1], WIDE):
            differing = unequal(load(rows, BASE, first, WIDE), load(rows, CHILD, first, WIDE))
            while differing:
                pattern = np.uint64(first + lowest_bit(differing))
                differing &= differing - 1
                old, new = np.int64(rows[BASE, pattern]), np.int64(rows[CHILD, pattern])
                running = add(
                    running, subtract(load(table, new, column, WIDE), load(table, old, column, WIDE))
                )
        store(sums, into, column, running)


@kernel
def _forward(net: PatternRunner, cells: Cells, activations: Floats, outputs: Floats, used: Indices) -> None:
    """Like `infer`, but it keeps the activations, and the rows that were `used` (patterns, positions)."""
    for first in range(0, len(cells), BLOCK):
        last = min(first + BLOCK, len(cells))
        for position in range(first, last):
            _sum_rows(net, cells[position], activations, position)
            for pattern in range(net.patterns):
                used[pattern, position] = np.int64(net.rows[BASE, pattern])
        forward_block(net.dense, activations[first:last], outputs[first:], net.work)


@kernel
def _backward(
    net: PatternRunner, activations: Floats, slopes: Floats, gradient: Floats, errors: Floats
) -> None:
    backward(net.dense, activations, slopes, gradient, net.work)
    for position in range(len(slopes)):
        for column in range(0, errors.shape[1], WIDE):
            store(errors, position, column, load(activations, position, column, WIDE))


class PatternNetwork(KernelNetwork):
    def __init__(self, shape: Shape, device: str = "cpu") -> None:
        super().__init__()
        self.shape, self.patterns = shape, len(shape.layout.patterns)
        self.dense = dense_layers([0, *shape.layers, shape.outputs])
        self.table = aligned_zeros(shape.inputs, shape.layers[0])
        self._strides = aligned_zeros(len(shape.layout.kinds) + 1, -(-self.patterns // WIDE) * WIDE)
        self._strides[:, : self.patterns] = pattern_strides(shape.layout)

    def named(self, numbers: Floats) -> Arrays:
        first, hidden, output = self.dense.matrices(numbers)
        return {
            "table_bias": first,
            "hidden": hidden[:-1],
            "hidden_bias": hidden[-1:],
            "output.weight": output[:-1].T,
            "output.bias": output[-1],
        }

    def weights(self) -> Arrays:
        return {"table": self.table} | super().weights()

    def _runner_with(self, work: Workspace) -> PatternRunner:
        cells = len(self.shape.layout.kinds)
        base, base_sum = np.zeros((2, cells), np.uint8), aligned_zeros(1, self.table.shape[1])
        rows, changed = aligned_zeros(2, self._strides.shape[1]), np.empty(cells + 1, np.uint32)
        return PatternRunner(
            self.dense, work, self.table, self._strides, self.patterns, base, base_sum, rows, changed
        )

    def optimiser(self) -> DenseOptimiser:
        return _PatternOptimiser(self)

    def move_towards(self, other: Any, share: float) -> None:
        super().move_towards(other, share)
        blend(self.table.ravel(), other.table.ravel(), share)


class _PatternOptimiser(DenseOptimiser):
    """AdamW for the dense layers. In the table, only the rows that a minibatch used take a step."""

    def __init__(self, network: PatternNetwork) -> None:
        super().__init__(network)
        self.table_step = TableStep(network.table, network.patterns)

    def find_gradient(self, cells: Cells, objective: Objective, dropout: Dropout) -> None:
        self.table_step.make_room(len(cells))
        super().find_gradient(cells, objective, dropout)

    def _forward(self, runner: Any, cells: Cells, first: int, activations: Floats, outputs: Floats) -> None:
        _forward(runner, cells, activations, outputs, self.table_step.used[:, first : first + len(cells)])

    def _backward(
        self, runner: Any, cells: Cells, first: int, activations: Floats, slopes: Floats, gradient: Floats
    ) -> None:
        _backward(runner, activations, slopes, gradient, self.table_step.errors[first:])

    def update(self, size: StepSize, ranks: Ranks) -> float:
        return float(
            np.hypot(super().update(size, ranks), self.table_step.take(size.rate * size.table_rate, ranks))
        )

    def state(self) -> Arrays:
        return super().state() | {"rows": self.table_step.moments}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.table_step.moments[:] = state["rows"]
