"""The pattern network's compiled parts: summing table rows, updating them, and whole-network inference."""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Cells, Floats, Ints
from sparring.nets.lanes import (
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
    zeros,
)
from sparring.rules.jit import inlined, kernel
from sparring.rules.layout import Layout

Indices = NDArray[np.uint32]  # Unsigned, so that Numba skips its check for negative indices.
Links = NDArray[np.int32]


class Lookup(NamedTuple):
    """Pattern p's row is first_rows[p] plus, over its members, the cell's content times its stride."""

    first_rows: Indices  # (patterns + 1,)
    member_starts: Indices  # (patterns + 1,): each pattern's span of `members`
    members: Indices  # (members, 2): cell, stride
    use_starts: Indices  # (cells + 1,): each cell's span of `uses`
    uses: Indices  # (members, 2): pattern, stride


class Weights(NamedTuple):
    table: Floats  # (rows, width)
    table_bias: Floats  # (1, width)
    hidden: Floats  # (width, hidden)
    hidden_bias: Floats  # (1, hidden)
    output: Floats  # (outputs, hidden)
    output_bias: Floats  # (outputs,)


class Scratch(NamedTuple):
    """Working memory for one thread's calls of `infer`."""

    sums: Floats  # (3, the wider layer): the base's sum, then each layer's activations
    rows: Indices  # (3, patterns + 1): the base's rows, this position's, and the patterns that differ
    base: Cells  # (cells,)


def lookup_for(layout: Layout) -> Lookup:
    sizes = [prod(layout.kinds[cell] for cell in pattern) for pattern in layout.patterns]
    entries = [
        (index, cell, prod(layout.kinds[earlier] for earlier in pattern[:place]))
        for index, pattern in enumerate(layout.patterns)
        for place, cell in enumerate(pattern)
    ]
    by_pattern = np.array(entries)
    by_cell = by_pattern[by_pattern[:, 1].argsort(kind="stable")]
    arrays = (
        np.cumsum([0, *sizes]),
        by_pattern[:, 0].searchsorted(range(len(sizes) + 1)),
        by_pattern[:, 1:],
        by_cell[:, 1].searchsorted(range(len(layout.kinds) + 1)),
        by_cell[:, ::2],
    )
    return Lookup(*(np.ascontiguousarray(array, np.uint32) for array in arrays))


def scratch_for(lookup: Lookup, weights: Weights) -> Scratch:
    return Scratch(
        np.empty((3, max(weights.hidden.shape)), np.float32),
        np.empty((3, len(lookup.first_rows)), np.uint32),
        np.empty(len(lookup.use_starts) - 1, np.uint8),
    )


@kernel
def find_rows(lookup: Lookup, cells_by_cell: Cells, rows: Indices) -> None:
    """`rows` (patterns, positions) from `cells_by_cell` (cells, positions): that way round, it vectorises."""
    for pattern in range(len(rows)):
        found = rows[pattern]
        found[:] = lookup.first_rows[pattern]
        for member in range(lookup.member_starts[pattern], lookup.member_starts[pattern + 1]):
            contents, stride = cells_by_cell[lookup.members[member, 0]], lookup.members[member, 1]
            for position in range(len(found)):
                found[position] += contents[position] * stride


@inlined
def _sum_rows(table: Floats, bias: Floats, rows: Indices, sums: Floats, into: int) -> None:
    for column in range(0, table.shape[1], WIDE):
        running = load(bias, 0, column, WIDE)
        for index in range(len(rows)):
            running = add(running, load(table, rows[index], column, WIDE))
        store(sums, into, column, running)


@kernel
def forward(table: Floats, bias: Floats, rows: Indices, sums: Floats) -> None:
    for position in range(len(sums)):
        _sum_rows(table, bias, rows[:, position], sums, position)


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
def _sum_base(lookup: Lookup, weights: Weights, family: Cells, scratch: Scratch) -> None:
    """Sum the rows of a board that the family mostly agrees with: a vote of three, cell by cell."""
    base, patterns = scratch.base, len(lookup.first_rows) - 1
    first, second, third = family[0], family[len(family) // 2], family[len(family) - 1]
    for cell in range(len(base)):
        base[cell] = first[cell] if first[cell] == second[cell] else third[cell]
    for pattern in range(patterns):
        row = lookup.first_rows[pattern]
        for member in range(lookup.member_starts[pattern], lookup.member_starts[pattern + 1]):
            row += base[lookup.members[member, 0]] * lookup.members[member, 1]
        scratch.rows[0, pattern] = scratch.rows[1, pattern] = row
    _sum_rows(weights.table, weights.table_bias, scratch.rows[0, :patterns], scratch.sums, 0)


@inlined
def _sum_from_base(lookup: Lookup, table: Floats, cells: Cells, scratch: Scratch) -> None:
    """Activations into sums[1], swapping only the rows in which `cells` differs from the base."""
    base_rows, rows, differing = scratch.rows[0], scratch.rows[1], scratch.rows[2]
    count = np.uint32(0)
    for cell in range(len(cells)):
        if cells[cell] != scratch.base[cell]:
            change = np.int64(cells[cell]) - np.int64(scratch.base[cell])
            for use in range(lookup.use_starts[cell], lookup.use_starts[cell + 1]):
                pattern = lookup.uses[use, 0]
                differing[count] = pattern
                count += np.uint32(rows[pattern] == base_rows[pattern])
                rows[pattern] += change * lookup.uses[use, 1]
    for column in range(0, table.shape[1], WIDE):
        running = load(scratch.sums, 0, column, WIDE)
        for index in range(count):
            pattern = differing[index]
            swap = subtract(
                load(table, rows[pattern], column, WIDE), load(table, base_rows[pattern], column, WIDE)
            )
            running = add(running, swap)
        store(scratch.sums, 1, column, relu(running))
    for index in range(count):
        rows[differing[index]] = base_rows[differing[index]]


@kernel
def infer(
    lookup: Lookup, weights: Weights, cells: Cells, families: Ints, outputs: Floats, scratch: Scratch
) -> None:
    """The whole network. cells[families[i] : families[i + 1]] are alike, as one position's children are."""
    for family in range(len(families) - 1):
        start, stop = families[family], families[family + 1]
        if start < stop:
            _sum_base(lookup, weights, cells[start:stop], scratch)
        for position in range(start, stop):
            _sum_from_base(lookup, weights.table, cells[position], scratch)
            _head(weights, scratch.sums, outputs[position])
