"""The pattern network's compiled parts: summing table rows, updating them, and whole-network inference."""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Cells, Floats, Ints
from sparring.compiled.bits import lowest_bit
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.lanes import (
    NARROW,
    WIDE,
    add,
    load,
    multiply,
    prefetch,
    relu,
    store,
    subtract,
    total,
    unequal,
    zeros,
)
from sparring.rules.layout import Layout

Indices = NDArray[np.uint32]  # Unsigned, so that Numba skips its check for negative indices.
Links = NDArray[np.int32]


class Weights(NamedTuple):
    strides: Floats  # (cells + 1, patterns rounded up to WIDE): see `strides_for`
    patterns: int
    table: Floats  # (rows, width)
    table_bias: Floats  # (1, width)
    hidden: Floats  # (width, hidden)
    hidden_bias: Floats  # (1, hidden)
    output: Floats  # (outputs, hidden)
    output_bias: Floats  # (outputs,)


class Scratch(NamedTuple):
    """Working memory for one thread."""

    sums: Floats  # (3, the wider layer): the base's sum, then each layer's activations
    rows: Floats  # (2, as strides): the rows of the base, and of the position at hand
    base: Cells  # (cells,)


def table_sizes(layout: Layout) -> list[int]:
    return [prod(layout.kinds[cell] for cell in pattern) for pattern in layout.patterns]


def strides_for(layout: Layout) -> Floats:
    """The patterns' rows in the table are `cells @ strides[:-1] + strides[-1]`: exact, being under 2^24."""
    sizes = table_sizes(layout)
    strides = np.zeros((len(layout.kinds) + 1, -(-len(sizes) // WIDE) * WIDE), np.float32)
    for index, pattern in enumerate(layout.patterns):
        for place, cell in enumerate(pattern):
            strides[cell, index] += prod(layout.kinds[earlier] for earlier in pattern[:place])
        strides[-1, index] = sum(sizes[:index])
    return strides


def scratch_for(weights: Weights) -> Scratch:
    cells, patterns = weights.strides.shape
    sums = np.empty((3, max(weights.hidden.shape)), np.float32)
    return Scratch(sums, np.empty((2, patterns), np.float32), np.empty(cells - 1, np.uint8))


@inlined
def _find_rows(strides: Floats, cells: Cells, rows: Floats, into: int) -> None:
    for column in range(0, strides.shape[1], WIDE):
        even, odd = load(strides, len(cells), column, WIDE), zeros(WIDE)
        for pair in range(len(cells) // 2):
            even = add(even, multiply(load(strides, 2 * pair, column, WIDE), cells[2 * pair]))
            odd = add(odd, multiply(load(strides, 2 * pair + 1, column, WIDE), cells[2 * pair + 1]))
        if len(cells) % 2:
            even = add(even, multiply(load(strides, len(cells) - 1, column, WIDE), cells[len(cells) - 1]))
        store(rows, into, column, add(even, odd))


@inlined
def _sum_rows(weights: Weights, cells: Cells, rows: Floats, sums: Floats, into: int) -> None:
    """The first layer's sum into sums[into], and the rows that it used into rows[0]."""
    _find_rows(weights.strides, cells, rows, 0)
    for column in range(0, weights.table.shape[1], WIDE):
        running = load(weights.table_bias, 0, column, WIDE)
        for pattern in range(weights.patterns):
            running = add(running, load(weights.table, np.int64(rows[0, pattern]), column, WIDE))
        store(sums, into, column, running)


@kernel
def forward(weights: Weights, cells: Cells, rows: Indices, sums: Floats, scratch: Scratch) -> None:
    """Fill in `sums` (positions, width), and `rows` (patterns, positions) for `descend`."""
    for position in range(len(cells)):
        _sum_rows(weights, cells[position], scratch.rows, sums, position)
        for pattern in range(weights.patterns):
            rows[pattern, position] = np.int64(scratch.rows[0, pattern])


@kernel
def descend(
    table: Floats,
    moments: Floats,
    rows: Indices,
    gradients: Floats,
    rate: float,
    decay: float,
    last_user: Links,
    earlier_user: Links,
    met: Indices,
    gradient: Floats,
) -> float:
    """The backward pass, fused with an RMSprop step on the rows that were used. Gives the squared gradient.

    `gradients` (positions, width) are with respect to the sums. A row has one second moment, not one
    a weight, and no momentum, which cuts memory traffic to a third of Adam's: `moments` (rows, 2) holds
    it and its bias correction. `last_user` (rows,) is all -1 before and after.
    """
    width, squared_norm = table.shape[1], 0.0
    for pattern in range(len(rows)):
        # Chain the positions that use each row, so that its gradient sums in registers.
        count = 0
        for position in range(len(gradients)):
            row = rows[pattern, position]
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
                    running = add(running, load(gradients, user, column, WIDE))
                    user = earlier_user[np.uint32(user)]
                store(gradient, 0, column, running)
                squares = add(squares, multiply(running, running))
            last_user[row] = -1
            square = total(squares)
            squared_norm += square
            moments[row, 0] = moments[row, 0] * decay + square
            moments[row, 1] = moments[row, 1] * decay + width
            step = -rate * np.sqrt(moments[row, 1] / (moments[row, 0] + np.float32(1e-20)))
            for column in range(0, width, WIDE):
                change = multiply(load(gradient, 0, column, WIDE), step)
                store(table, row, column, add(load(table, row, column, WIDE), change))
    return squared_norm


@inlined
def _head(weights: Weights, sums: Floats, outputs: Floats) -> None:
    """From the first layer's activations in sums[1] to the outputs."""
    hidden = weights.hidden
    for column in range(0, hidden.shape[1], NARROW):
        # Four running sums hide the latency of each multiply-add.
        a, b, c, d = load(weights.hidden_bias, 0, column, NARROW), zeros(NARROW), zeros(NARROW), zeros(NARROW)
        for quarter in range(len(hidden) // 4):
            unit = 4 * quarter
            a = add(a, multiply(load(hidden, unit, column, NARROW), sums[1, unit]))
            b = add(b, multiply(load(hidden, unit + 1, column, NARROW), sums[1, unit + 1]))
            c = add(c, multiply(load(hidden, unit + 2, column, NARROW), sums[1, unit + 2]))
            d = add(d, multiply(load(hidden, unit + 3, column, NARROW), sums[1, unit + 3]))
        store(sums, 2, column, relu(add(add(a, b), add(c, d))))
    for output in range(len(outputs)):
        running = zeros(NARROW)
        for column in range(0, hidden.shape[1], NARROW):
            running = add(
                running, multiply(load(weights.output, output, column, NARROW), load(sums, 2, column, NARROW))
            )
        outputs[output] = total(running) + weights.output_bias[output]


@inlined
def _sum_from_base(weights: Weights, cells: Cells, scratch: Scratch) -> None:
    """Activations into sums[1], swapping only the rows in which `cells` differs from the base."""
    table, rows = weights.table, scratch.rows
    _find_rows(weights.strides, cells, rows, 1)
    for column in range(0, table.shape[1], WIDE):
        running = load(scratch.sums, 0, column, WIDE)
        for first in range(0, rows.shape[1], WIDE):
            differing = unequal(load(rows, 0, first, WIDE), load(rows, 1, first, WIDE))
            while differing:
                pattern = np.uint64(first + lowest_bit(differing))
                differing &= differing - 1
                old, new = np.int64(rows[0, pattern]), np.int64(rows[1, pattern])
                running = add(
                    running, subtract(load(table, new, column, WIDE), load(table, old, column, WIDE))
                )
        store(scratch.sums, 1, column, relu(running))


@kernel
def infer(weights: Weights, cells: Cells, families: Ints, outputs: Floats, scratch: Scratch) -> None:
    """The whole network. cells[families[i] : families[i + 1]] are alike, as one position's children are."""
    for family in range(len(families) - 1):
        start, stop = families[family], families[family + 1]
        if start == stop:
            continue
        # The base is a board that the family mostly agrees with: a vote of three, cell by cell.
        first, second, third = cells[start], cells[(start + stop) // 2], cells[stop - 1]
        for cell in range(len(first)):
            scratch.base[cell] = first[cell] if first[cell] == second[cell] else third[cell]
        _sum_rows(weights, scratch.base, scratch.rows, scratch.sums, 0)
        for position in range(start, stop):
            _sum_from_base(weights, cells[position], scratch)
            _head(weights, scratch.sums, outputs[position])
