"""`mlp` on the CPU. Most inputs are 0, so the first layer visits only the others."""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Cells, Floats, Indices, Ints
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.lanes import WIDE, add, load, multiply, store
from sparring.compiled.records import kernel_methods
from sparring.nets.dense import BLOCK, Dense, Workspace, backward, dense_layers, forward_block, matrix
from sparring.nets.kernel_network import KernelNetwork, Piece
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays


@kernel_methods
class MlpRunner(NamedTuple):
    dense: Dense
    work: Workspace
    # A row for each content: with one for each cell, the few entries in use would evict each other.
    input_of: Indices  # (256, cells): the one input that each content of each cell sets
    level_of: Floats  # (256, cells): and what it sets it to
    inputs: Indices  # (cells,): those of the position at hand
    levels: Floats

    @kernel
    def infer(self, cells: Cells, families: Ints, outputs: Floats) -> None:
        _forward(self, cells, self.work.block, outputs)

    @kernel
    def forward(self, piece: Piece, outputs: Floats, tape: None) -> None:
        _forward(self, piece.cells, piece.activations, outputs)

    @kernel
    def backward(self, piece: Piece, slopes: Floats, tape: None) -> None:
        backward(self.dense, piece.activations, slopes, piece.gradient, self.work)
        found = matrix(self.dense, piece.gradient, 0)
        for row in range(len(slopes)):
            inputs = _find_inputs(self, piece.cells[row])
            for column in range(0, self.dense.columns[1], WIDE):
                error = load(piece.activations, row, column, WIDE)
                for index in range(inputs):
                    change, unit = multiply(error, self.levels[index]), self.inputs[index]
                    store(found, unit, column, add(load(found, unit, column, WIDE), change))


@inlined
def _find_inputs(net: MlpRunner, cells: Cells) -> int:
    """List the inputs that are not 0, with no branch to mispredict. Gives how many there are."""
    count = np.uint64(0)
    for cell in range(len(cells)):
        level = net.level_of[cells[cell], cell]
        net.inputs[count], net.levels[count] = net.input_of[cells[cell], cell], level
        count += np.uint64(level != 0)
    return int(count)


@kernel
def _forward(net: MlpRunner, cells: Cells, activations: Floats, outputs: Floats) -> None:
    """The activations are kept if there is room for them all."""
    dense, weights = net.dense, matrix(net.dense, net.dense.numbers, 0)
    for first in range(0, len(cells), BLOCK):
        count, kept_at = min(BLOCK, len(cells) - first), first if len(activations) >= len(cells) else 0
        block = activations[kept_at : kept_at + count]
        for row in range(count):
            inputs = _find_inputs(net, cells[first + row])
            for column in range(0, dense.columns[1], WIDE):
                running = load(weights, len(weights) - 1, column, WIDE)
                for index in range(inputs):
                    running = add(
                        running, multiply(load(weights, net.inputs[index], column, WIDE), net.levels[index])
                    )
                store(block, row, column, running)
        forward_block(dense, block, outputs[first:], net.work)


class MlpNetwork(KernelNetwork):
    def __init__(self, shape: Shape, device: str = "cpu") -> None:
        super().__init__()
        self.shape, layout = shape, shape.layout
        self.dense = dense_layers([shape.inputs, *shape.layers, shape.outputs])
        self._input_of = np.zeros((256, len(layout.kinds)), np.uint32)
        self._level_of = np.zeros(self._input_of.shape, np.float32)
        if layout.values:
            self._input_of[:, : shape.inputs] = np.arange(shape.inputs)
            self._level_of.T[: shape.inputs, : len(layout.values)] = layout.values
        else:
            possible = np.arange(256) < np.array(layout.kinds)[:, None]
            self._input_of.T[possible], self._level_of.T[possible] = np.arange(shape.inputs), 1

    def named(self, numbers: Floats) -> Arrays:
        names = [*(f"layers.{index}" for index in range(len(self.shape.layers))), "output"]
        weights: Arrays = {}
        for name, layer in zip(names, self.dense.matrices(numbers), strict=True):
            weights |= {f"{name}.weight": layer[:-1].T, f"{name}.bias": layer[-1]}
        return weights

    def _runner_with(self, work: Workspace) -> MlpRunner:
        tables = self._input_of, self._level_of
        return MlpRunner(self.dense, work, *tables, self._input_of[0].copy(), self._level_of[0].copy())
