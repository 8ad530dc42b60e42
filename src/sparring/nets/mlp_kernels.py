"""A small MLP's forward and backward passes, each as one compiled call.

At these widths PyTorch spends as long between its matrix products as in them, and each of its calls hands
the GIL to another thread. Here a few positions go through all the layers while they are in the cache.
"""

from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from numba.core.codegen import get_host_cpu_features

from sparring.arrays import Cells, Floats, Ints
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.lanes import WIDE, add, load, multiply, relu, store, where_positive, zeros
from sparring.nets.pattern_kernels import Indices

TILE = 32 if "+avx512f" in get_host_cpu_features() else 16  # Six rows of it must fit in the registers.
BLOCK = 48  # Positions that go through the layers together.
WIDEST, MOST_WEIGHTS = 1024, 2**17  # Each call lays the weights out anew, which a larger network would feel.


class Layers(NamedTuple):
    """Each cell sets at most one input. Most inputs are 0, so the first layer visits only the others."""

    # A row for each content: with one for each cell, the few entries in use would evict each other.
    input_of: Indices  # (256, cells): the input that each content of each cell sets
    level_of: Floats  # (256, cells): and what it sets it to
    weights: tuple[Floats, ...]  # each (units, units before)
    biases: tuple[Floats, ...]
    starts: Ints  # where each layer, and the end, lie in a row of activations


def suits(sizes: list[int]) -> bool:
    return max(sizes) <= WIDEST and sum(before * units for before, units in pairwise(sizes)) <= MOST_WEIGHTS


def starts_for(widths: list[int]) -> Ints:
    """The first layer is rounded up to WIDE, and the others to whole tiles."""
    steps = [WIDE, *[TILE] * (len(widths) - 1)]
    return np.cumsum([0, *(-(-width // step) * step for width, step in zip(widths, steps, strict=True))])


def _aligned(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no load of a tile straddles two."""
    size = prod(shape)
    room = np.empty(size + 16, np.float32)
    first = -room.ctypes.data % 64 // 4
    return room[first : first + size].reshape(shape)


def _matrices(layers: Layers, copies: int) -> Floats:
    """Room for each layer's weights, either way round. The spare columns spread rows over the cache."""
    side = max(max(weight.shape) for weight in layers.weights) + WIDE
    return _aligned(copies, len(layers.weights), side, side // WIDE * WIDE + 16)


def _inputs(cells: Cells) -> tuple[Indices, Floats]:
    return np.empty(cells.shape[1], np.uint32), np.empty(cells.shape[1], np.float32)


def forward(layers: Layers, cells: Cells, keep: bool) -> tuple[Floats, Floats]:
    """The outputs, and with `keep` the activations that `backward` needs."""
    outputs = np.empty((len(cells), len(layers.biases[-1])), np.float32)
    activations = _aligned(len(cells) if keep else BLOCK, layers.starts[-1])
    _forward(
        layers, np.ascontiguousarray(cells), _matrices(layers, 1)[0], _inputs(cells), activations, outputs
    )
    return outputs, activations


def backward(layers: Layers, cells: Cells, activations: Floats, of_outputs: Floats) -> list[Floats]:
    """The gradients of each layer's weight and bias, in that order."""
    (padded, found), errors = _matrices(layers, 2), _aligned(BLOCK, layers.starts[-1])
    cells, of_outputs = np.ascontiguousarray(cells), np.ascontiguousarray(of_outputs)
    _backward(layers, cells, activations, of_outputs, padded, _inputs(cells), errors, found)
    shapes = (weight.shape for weight in layers.weights)
    return [
        gradient
        for block, (units, before) in zip(found, shapes, strict=True)
        for gradient in (block[:before, :units].T, block[before, :units])
    ]


@kernel
def _add_product(left: Floats, right: Floats, out: Floats) -> None:
    """out += left @ right. Rows of `right` and `out` are contiguous, and whole tiles long."""
    last = len(out) - 1
    for column in range(0, out.shape[1], TILE):
        for a in range(0, len(out), 6):
            # Past the end, the last row is worked out and stored again.
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            e, f = min(a + 4, last), min(a + 5, last)
            sum_a, sum_b = load(out, a, column, TILE), load(out, b, column, TILE)
            sum_c, sum_d = load(out, c, column, TILE), load(out, d, column, TILE)
            sum_e, sum_f = load(out, e, column, TILE), load(out, f, column, TILE)
            for inner in range(left.shape[1]):
                row = load(right, inner, column, TILE)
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


@inlined
def _clear(matrix: Floats) -> None:
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], 16):
            store(matrix, row, column, zeros(16))


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]


@inlined
def _find_inputs(layers: Layers, cells: Cells, inputs: Indices, levels: Floats) -> int:
    """List the inputs that are not 0, with no branch to mispredict. Gives how many there are."""
    count = np.uint64(0)
    for cell in range(len(cells)):
        level = layers.level_of[cells[cell], cell]
        inputs[count], levels[count] = layers.input_of[cells[cell], cell], level
        count += np.uint64(level != 0)
    return int(count)


@kernel
def _forward(
    layers: Layers,
    cells: Cells,
    turned: Floats,
    scratch: tuple[Indices, Floats],
    activations: Floats,
    outputs: Floats,
) -> None:
    starts, depth, (inputs, levels) = layers.starts, len(layers.weights), scratch
    for layer in range(depth):  # A row for each unit before the layer, then one for its bias.
        units, before = layers.weights[layer].shape
        _clear(turned[layer, : before + 1, : starts[layer + 1] - starts[layer]])
        _copy(layers.weights[layer].T, turned[layer])
        for unit in range(units):
            turned[layer, before, unit] = layers.biases[layer][unit]

    for first in range(0, len(cells), BLOCK):
        block, kept_at = cells[first : first + BLOCK], first if len(activations) == len(cells) else 0
        rows, bias = activations[kept_at : kept_at + len(block)], layers.weights[0].shape[1]
        for row in range(len(block)):
            count = _find_inputs(layers, block[row], inputs, levels)
            for column in range(0, starts[1], WIDE):
                running = load(turned[0], bias, column, WIDE)
                for index in range(count):
                    running = add(
                        running, multiply(load(turned[0], inputs[index], column, WIDE), levels[index])
                    )
                store(rows, row, column, relu(running))
        for layer in range(1, depth):
            before, out = layers.weights[layer].shape[1], rows[:, starts[layer] : starts[layer + 1]]
            for row in range(len(out)):
                for column in range(0, out.shape[1], TILE):
                    store(out, row, column, load(turned[layer], before, column, TILE))
            _add_product(rows[:, starts[layer - 1] : starts[layer - 1] + before], turned[layer], out)
            for row in range(len(out) if layer < depth - 1 else 0):
                for column in range(0, out.shape[1], TILE):
                    store(out, row, column, relu(load(out, row, column, TILE)))
        _copy(rows[:, starts[-2] : starts[-2] + outputs.shape[1]], outputs[first:])


@kernel
def _backward(
    layers: Layers,
    cells: Cells,
    activations: Floats,
    of_outputs: Floats,
    padded: Floats,
    scratch: tuple[Indices, Floats],
    errors: Floats,
    found: Floats,
) -> None:
    """`found` gets each layer's gradient, laid out as `_forward` lays out its weights."""
    starts, depth, (inputs, levels) = layers.starts, len(layers.weights), scratch
    for layer in range(depth):
        units, before = layers.weights[layer].shape
        _clear(found[layer, : before + 1, : starts[layer + 1] - starts[layer]])
        if layer:
            _clear(padded[layer, :units, : starts[layer] - starts[layer - 1]])
            _copy(layers.weights[layer], padded[layer])

    for first in range(0, len(cells), BLOCK):
        rows = activations[first : first + BLOCK]
        _clear(errors)
        _copy(of_outputs[first : first + BLOCK], errors[:, starts[-2] :])
        for layer in range(depth - 1, -1, -1):
            units, before = layers.weights[layer].shape
            error = errors[: len(rows), starts[layer] : starts[layer + 1]]
            for column in range(0, error.shape[1], TILE):
                running = load(found[layer], before, column, TILE)
                for row in range(len(rows)):
                    running = add(running, load(error, row, column, TILE))
                store(found[layer], before, column, running)
            if layer:
                start, stop = starts[layer - 1], starts[layer]
                _add_product(
                    rows[:, start : start + before].T, error, found[layer, :before, : error.shape[1]]
                )
                _add_product(error[:, :units], padded[layer], errors[: len(rows), start:stop])
                for row in range(len(rows)):
                    for column in range(start, stop, TILE):
                        passed = where_positive(
                            load(rows, row, column, TILE), load(errors, row, column, TILE)
                        )
                        store(errors, row, column, passed)
        for row in range(len(rows)):
            for index in range(_find_inputs(layers, cells[first + row], inputs, levels)):
                for column in range(0, starts[1], WIDE):
                    change = multiply(load(errors, row, column, WIDE), levels[index])
                    store(
                        found[0],
                        inputs[index],
                        column,
                        add(load(found[0], inputs[index], column, WIDE), change),
                    )
