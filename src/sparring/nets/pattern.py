"""`pattern` on the CPU: an n-tuple network (Lucas, 2008) whose table holds rows, not single weights.

The content of each small group of cells picks a row of the table. The sum of those rows is the first layer.
"""

from typing import Any, NamedTuple

import numpy as np

from sparring.arrays import Cells, Floats, Indices, Ints
from sparring.compiled.bits import lowest_bit
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.lanes import BYTES, WIDE, add, load, multiply, store, subtract, unequal, unequal_bytes
from sparring.compiled.records import kernel_methods
from sparring.nets.base import StepSize
from sparring.nets.dense import (
    BLOCK,
    Dense,
    Workspace,
    aligned_zeros,
    backward,
    dense_layers,
    forward_block,
)
from sparring.nets.kernel_network import DenseOptimiser, KernelNetwork, Piece
from sparring.nets.pattern_rows import pattern_rows
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays
from sparring.nets.table_step import TableStep, Tape, blend_tables
from sparring.ranks import Ranks

BASE, EMPTY = range(2)
CHILD = 1


@kernel_methods
class PatternRunner(NamedTuple):
    dense: Dense
    work: Workspace
    table: Floats  # (rows, width)
    patterns: int
    # Row numbers are held as floats, WIDE patterns at a time. They are exact, being under 2^24.
    firsts: Floats  # (1, patterns): the rows that an empty board picks
    strides: (
        Floats  # (any, WIDE): how far a step of one input moves the rows of WIDE patterns; row 0 is zeros
    )
    stride_of: Indices  # (patterns / WIDE, inputs): the row of `strides`
    coarse: Ints  # empty if no pattern reads coarse contents
    boards: Cells  # (2, cells): the BASE, which a family mostly agrees with, and an EMPTY one
    base_sum: Floats  # (1, width)
    rows: Floats  # (2, patterns): those of the BASE, and of the CHILD at hand
    changed: Indices  # (inputs,): those that differ between two boards
    changes: Floats  # and by how much

    @kernel
    def infer(self, cells: Cells, families: Ints, outputs: Floats) -> None:
        """A family's rows are summed once. Each member then swaps only those in which it differs."""
        block = self.work.block
        for family in range(len(families) - 1):
            start, stop = families[family], families[family + 1]
            if stop - start > 1:
                one, two, three = cells[start], cells[(start + stop) // 2], cells[stop - 1]
                for cell in range(len(one)):  # A vote of three.
                    self.boards[BASE, cell] = one[cell] if one[cell] == two[cell] else three[cell]
                _sum_rows(self, self.boards[BASE], self.base_sum, 0)
            for position in range(start, stop):
                row = position % BLOCK
                if stop - start > 1:
                    _sum_from_base(self, cells[position], block, row)
                else:
                    _sum_rows(self, cells[position], block, row)
                if row == BLOCK - 1 or position == len(cells) - 1:
                    forward_block(self.dense, block[: row + 1], outputs[position - row :], self.work)

    @kernel
    def forward(self, piece: Piece, outputs: Floats, tape: Tape) -> None:
        for first in range(0, len(outputs), BLOCK):
            last = min(first + BLOCK, len(outputs))
            for position in range(first, last):
                _sum_rows(self, piece.cells[position], piece.activations, position)
                for pattern in range(self.patterns):
                    tape.used[pattern, piece.first + position] = np.int64(self.rows[BASE, pattern])
            forward_block(self.dense, piece.activations[first:last], outputs[first:], self.work)

    @kernel
    def backward(self, piece: Piece, slopes: Floats, tape: Tape) -> None:
        backward(self.dense, piece.activations, slopes, piece.gradient, self.work)
        for position in range(len(slopes)):
            for column in range(0, tape.errors.shape[1], WIDE):
                store(
                    tape.errors,
                    piece.first + position,
                    column,
                    load(piece.activations, position, column, WIDE),
                )


@inlined
def _note_change(net: PatternRunner, cells: Cells, known: Cells, cell: int, count: int) -> int:
    new, old = cells[cell], known[cell]
    net.changed[count], net.changes[count] = cell, np.int32(new) - np.int32(old)
    if not len(net.coarse):
        return count + 1
    net.changed[count + 1], net.changes[count + 1] = len(cells) + cell, net.coarse[new] - net.coarse[old]
    return count + 2


@inlined
def _find_rows(net: PatternRunner, cells: Cells, known: Cells, known_rows: Floats, into: int) -> None:
    """The rows that `cells` pick, from a known board's, at a cost that follows the cells that differ."""
    count = 0
    for cell in range(len(cells) if len(cells) < BYTES else 0):
        if cells[cell] != known[cell]:
            count = _note_change(net, cells, known, cell, count)
    for first in range(0, len(cells) if len(cells) >= BYTES else 0, BYTES):
        start = min(first, len(cells) - BYTES)  # The last block overlaps the one before it.
        differing = unequal_bytes(cells, known, start) >> (first - start)
        while differing:
            count = _note_change(net, cells, known, first + lowest_bit(differing), count)
            differing &= differing - 1
    for block in range(len(net.stride_of)):
        running = load(known_rows, 0, block * WIDE, WIDE)
        for index in range(count):
            strides = load(net.strides, net.stride_of[block, net.changed[index]], 0, WIDE)
            running = add(running, multiply(strides, net.changes[index]))
        store(net.rows, into, block * WIDE, running)


@inlined
def _sum_rows(net: PatternRunner, cells: Cells, sums: Floats, into: int) -> None:
    """The first layer's sum into sums[into], and the rows that it used into net.rows[BASE]."""
    _find_rows(net, cells, net.boards[EMPTY], net.firsts, BASE)
    bias = net.dense.numbers.reshape((1, len(net.dense.numbers)))  # The first layer's matrix is only that.
    for column in range(0, net.table.shape[1], WIDE):
        running = load(bias, 0, column, WIDE)
        for pattern in range(net.patterns):
            running = add(running, load(net.table, np.int64(net.rows[BASE, pattern]), column, WIDE))
        store(sums, into, column, running)


@inlined
def _sum_from_base(net: PatternRunner, cells: Cells, sums: Floats, into: int) -> None:
    table, rows = net.table, net.rows
    _find_rows(net, cells, net.boards[BASE], rows, CHILD)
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


class PatternNetwork(KernelNetwork):
    def __init__(self, shape: Shape, device: str = "cpu") -> None:
        super().__init__()
        self.shape, self.rows = shape, pattern_rows(shape.layout)
        self.dense = dense_layers([0, *shape.layers, shape.outputs])
        self.table = aligned_zeros(self.rows.size, shape.layers[0])
        rows, inputs = self.rows, 2 * len(shape.layout.kinds)
        patterns, places = rows.strides.nonzero()
        blocks, terms = -(-len(rows.firsts) // WIDE), rows.terms[patterns, places]
        # Most inputs are in none of a block's patterns, and share the row of zeros.
        in_use, numbers = np.unique(patterns // WIDE * inputs + terms, return_inverse=True)
        self._stride_of = np.zeros((blocks, inputs), np.uint32)
        self._stride_of.flat[in_use] = 1 + np.arange(len(in_use))
        self._strides, self._firsts = aligned_zeros(1 + len(in_use), WIDE), aligned_zeros(1, blocks * WIDE)
        np.add.at(self._strides, (1 + numbers, patterns % WIDE), rows.strides[patterns, places])
        self._firsts[0, : len(rows.firsts)] = rows.firsts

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
        cells, coarse = len(self.shape.layout.kinds), self.rows.coarse
        return PatternRunner(
            self.dense,
            work,
            self.table,
            len(self.rows.firsts),
            self._firsts,
            self._strides,
            self._stride_of,
            coarse if self.rows.terms.max() >= cells else coarse[:0],
            boards=np.zeros((2, cells), np.uint8),
            base_sum=aligned_zeros(1, self.table.shape[1]),
            rows=aligned_zeros(2, self._firsts.shape[1]),
            changed=np.empty(2 * cells, np.uint32),
            changes=np.empty(2 * cells, np.float32),
        )

    def optimiser(self) -> DenseOptimiser:
        return _PatternOptimiser(self)

    def move_towards(self, other: Any, share: float) -> None:
        super().move_towards(other, share)
        blend_tables(self.table, other.table, share)


class _PatternOptimiser(DenseOptimiser):
    """AdamW for the dense layers. In the table, only the rows that a minibatch used take a step."""

    def __init__(self, network: PatternNetwork) -> None:
        super().__init__(network)
        self.table_step = TableStep(network.table, network.rows, network.shape.ties)

    def _tape(self, count: int) -> Tape:
        return self.table_step.tape_for(count)

    def _descend(self, gradient: Floats, size: StepSize, ranks: Ranks) -> float:
        of_bias = gradient[: self.network.shape.layers[0]]
        table_norm = self.table_step.take(of_bias, size, ranks)
        return float(np.hypot(super()._descend(gradient, size, ranks), table_norm))

    def state(self) -> Arrays:
        return super().state() | self.table_step.state()

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.table_step.restore(state)
