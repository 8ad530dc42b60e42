"""Fully connected layers as kernels: all but the first layer of both `pattern` and `mlp`.

At these widths PyTorch spends as long between its matrix products as in them, and each of its calls hands
the GIL to another thread. Here a few positions go through all the layers while they are in the cache.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints
from sparring.compiled.jit import copy_row, inlined, inlined_for_each_constant, kernel
from sparring.compiled.lanes import (
    NARROW,
    TILE,
    WIDE,
    add,
    load,
    multiply,
    relu,
    store,
    where_positive,
    zeros,
)
from sparring.compiled.records import returns_a_view
from sparring.compiled.streams import Stream, uniform

BLOCK = 48  # Positions that go through the layers together.


class Dense(NamedTuple):
    """Each layer is a matrix with a row for each input and a last row of biases, padded with zeros."""

    numbers: Floats  # all the matrices, end to end; a gradient is laid out alike
    sizes: Ints  # the first layer's inputs, then each layer's units
    offsets: Ints  # where each matrix, and the end, lie in `numbers`
    columns: Ints  # where each layer, and the end, lie in a row of activations

    def matrices(self, numbers: Floats) -> list[Floats]:
        """Views of each layer's part of `numbers`, without the padding."""
        parts = np.split(numbers, self.offsets[1:-1])
        shapes = zip(parts, self.sizes[:-1], self.sizes[1:], strict=True)
        return [part.reshape(inputs + 1, -1)[:, :units] for part, inputs, units in shapes]


class Workspace(NamedTuple):
    """One thread's."""

    block: Floats  # (BLOCK, a row of activations)
    turned: Floats  # room for any later layer's matrix, transposed
    dropout: Floats  # (1,): the share of hidden units to drop
    stream: Stream


def dense_layers(sizes: list[int]) -> Dense:
    steps = [WIDE, *[NARROW] * (len(sizes) - 2)]
    padded = np.array([-(-units // step) * step for units, step in zip(sizes[1:], steps, strict=True)])
    offsets = np.cumsum([0, *(np.add(sizes[:-1], 1) * _spread(padded))])
    return Dense(aligned_zeros(offsets[-1]), np.array(sizes), offsets, np.cumsum([0, *padded]))


def workspace_for(dense: Dense) -> Workspace:
    turned = aligned_zeros(dense.sizes[2:].max(), _spread(np.diff(dense.columns)[:-1].max()))
    return Workspace(activations_for(dense, BLOCK), turned, np.zeros(1, np.float32), np.zeros(1, np.uint64))


def activations_for(dense: Dense, positions: int) -> Floats:
    return aligned_zeros(positions, _spread(dense.columns[-1]))


def aligned_zeros(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no load of a tile straddles two."""
    room = np.zeros(prod(shape) + NARROW, np.float32)
    first = -room.ctypes.data % 64 // 4
    return room[first : first + prod(shape)].reshape(shape)


def _spread(width: Any) -> Any:
    """Rows that lie a multiple of 512 bytes apart would evict each other from the cache."""
    return width + NARROW * (width % 128 == 0)


@returns_a_view
def matrix(dense: Dense, numbers: Floats, layer: int) -> Floats:
    part, rows = numbers[dense.offsets[layer] : dense.offsets[layer + 1]], dense.sizes[layer] + 1
    return part.reshape((rows, len(part) // rows))


@inlined_for_each_constant
def _add_tile(left: Floats, right: Floats, out: Floats, column: int, tile: int) -> None:
    last = len(out) - 1
    for a in range(0, len(out), 6):
        # Past the end, the last row is worked out and stored again.
        b, c, d, e, f = (
            min(a + 1, last),
            min(a + 2, last),
            min(a + 3, last),
            min(a + 4, last),
            min(a + 5, last),
        )
        sum_a, sum_b = load(out, a, column, tile), load(out, b, column, tile)
        sum_c, sum_d = load(out, c, column, tile), load(out, d, column, tile)
        sum_e, sum_f = load(out, e, column, tile), load(out, f, column, tile)
        for inner in range(left.shape[1]):
            row = load(right, inner, column, tile)
            sum_a = add(sum_a, multiply(row, left[a, inner]))
            sum_b = add(sum_b, multiply(row, left[b, inner]))
            sum_c = add(sum_c, multiply(row, left[c, inner]))
            sum_d = add(sum_d, multiply(row, left[d, inner]))
            sum_e = add(sum_e, multiply(row, left[e, inner]))
            sum_f = add(sum_f, multiply(row, left[f, inner]))
        store(out, a, column, sum_a)
        store(out, b, column, sum_b)
        store(out, c, column, sum_c)
        store(out, d, column, sum_d)
        store(out, e, column, sum_e)
        store(out, f, column, sum_f)


@kernel
def add_product(left: Floats, right: Floats, out: Floats) -> None:
    """out += left @ right. Rows of `right` and `out` are contiguous, and a multiple of NARROW long."""
    whole_tiles = out.shape[1] // TILE * TILE
    for column in range(0, whole_tiles, TILE):
        _add_tile(left, right, out, column, TILE)
    if whole_tiles < out.shape[1]:
        _add_tile(left, right, out, whole_tiles, NARROW)


@inlined
def _activate(units: Floats, work: Workspace) -> None:
    """ReLU, then any dropout."""
    for row in range(len(units)):
        for column in range(0, units.shape[1], NARROW):
            store(units, row, column, relu(load(units, row, column, NARROW)))
    rate = work.dropout[0]
    if rate > 0:
        for row in range(len(units)):
            for unit in range(units.shape[1]):
                kept = uniform(work.stream) >= rate
                units[row, unit] = units[row, unit] / (1 - rate) if kept else 0


@kernel
def forward_block(dense: Dense, block: Floats, outputs: Floats, work: Workspace) -> None:
    """From the first layer's sums, at the front of each row of `block`, to the outputs."""
    columns = dense.columns
    for layer in range(1, len(columns) - 1):
        before, units = (
            block[:, columns[layer - 1] : columns[layer]],
            block[:, columns[layer] : columns[layer + 1]],
        )
        weights, inputs = matrix(dense, dense.numbers, layer), dense.sizes[layer]
        _activate(before, work)
        for row in range(len(units)):
            for column in range(0, units.shape[1], NARROW):
                store(units, row, column, load(weights, inputs, column, NARROW))
        add_product(before[:, :inputs], weights[:, : units.shape[1]], units)
    for row in range(len(block)):
        copy_row(block[row, columns[-2] : columns[-2] + outputs.shape[1]], outputs[row])


@inlined
def _add_rows(errors: Floats, total: Floats, row: int) -> None:
    for column in range(0, errors.shape[1], NARROW):
        running = load(total, row, column, NARROW)
        for position in range(len(errors)):
            running = add(running, load(errors, position, column, NARROW))
        store(total, row, column, running)


@kernel
def backward(dense: Dense, activations: Floats, slopes: Floats, gradient: Floats, work: Workspace) -> None:
    """Backpropagate `slopes`, the gradient at the outputs, and fill in all but the first layer's weights.

    Each layer's activations are overwritten by the gradient at its sums. The caller reads the first layer's.
    """
    columns, kept = dense.columns, np.float32(1) / (np.float32(1) - work.dropout[0])
    for index in range(len(gradient)):
        gradient[index] = 0
    for row in range(len(slopes)):
        copy_row(slopes[row], activations[row, columns[-2] :])
    for layer in range(len(columns) - 2, 0, -1):
        weights, found = matrix(dense, dense.numbers, layer), matrix(dense, gradient, layer)
        inputs, units, width = dense.sizes[layer], dense.sizes[layer + 1], columns[layer] - columns[layer - 1]
        turned = work.turned[:units, :width]
        for unit in range(units):
            copy_row(weights[:inputs, unit], turned[unit])  # What stays in the padding meets only zeros.
        for first in range(0, len(slopes), BLOCK):
            block = activations[first : min(first + BLOCK, len(slopes))]
            before, errors = (
                block[:, columns[layer - 1] : columns[layer]],
                block[:, columns[layer] : columns[layer + 1]],
            )
            _add_rows(errors, found, inputs)
            add_product(before[:, :inputs].T, errors, found[:inputs, : errors.shape[1]])
            passed = work.block[: len(block), :width]
            for row in range(len(block)):
                for column in range(0, width, NARROW):
                    store(passed, row, column, zeros(NARROW))
            add_product(errors[:, :units], turned, passed)
            for row in range(len(block)):
                for column in range(0, width, NARROW):
                    error = multiply(load(passed, row, column, NARROW), kept)
                    store(before, row, column, where_positive(load(before, row, column, NARROW), error))
            if layer == 1:
                _add_rows(before, matrix(dense, gradient, 0), dense.sizes[0])
