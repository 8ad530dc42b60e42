"""The networks as plain PyTorch modules.

`resnet` runs only so. For `pattern` and `mlp` they serve GPUs and exports, and tests check the kernels.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sparring.nets.base import Network
from sparring.nets.pattern_rows import pattern_rows
from sparring.nets.shape import Shape
from sparring.rules.layout import Layout

Drop = Callable[[Tensor], Tensor]


def _keep(activations: Tensor) -> Tensor:
    return activations


class Module(nn.Module):
    """`forward` maps (positions, cells) to (positions, outputs), with `drop` on each hidden layer."""

    output: nn.Linear

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    def constant(self, name: str, values: object, dtype: torch.dtype) -> None:
        """A tensor that follows the network to its device, but is rebuilt from the shape and never stored."""
        self.register_buffer(name, torch.tensor(values, dtype=dtype), persistent=False)


def _one_hot_order(layout: Layout, cells: list[int]) -> tuple[list[int], list[int]]:
    """For each one-hot input, its cell and the content that sets it."""
    pairs = [(cell, kind) for cell in cells for kind in range(layout.kinds[cell])]
    return [cell for cell, _ in pairs], [kind for _, kind in pairs]


class Mlp(Module):
    input_cells: Tensor
    input_kinds: Tensor
    cell_values: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        cells, kinds = _one_hot_order(shape.layout, list(range(len(shape.layout.kinds))))
        self.constant("input_cells", cells, torch.int64)
        self.constant("input_kinds", kinds, torch.uint8)
        self.constant("cell_values", shape.layout.values, torch.float32)
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise((shape.inputs, *shape.layers)))
        self.output = nn.Linear(shape.layers[-1], shape.outputs)

    def forward(self, cells: Tensor, drop: Drop = _keep) -> Tensor:
        if self.shape.layout.values:
            board = cells[:, : self.shape.inputs].int()
            activations = self.cell_values.index_select(0, board.flatten()).view(board.shape)
        else:
            activations = (cells[:, self.input_cells] == self.input_kinds).float()
        for layer in self.layers:
            activations = drop(layer(activations).relu_())
        outputs: Tensor = self.output(activations)
        return outputs


class ResNet(Module):
    """A plane for each content of a square. Cells off the board shift the first layer at every square."""

    squares: Tensor
    plane_kinds: Tensor
    extra_cells: Tensor
    extra_kinds: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        layout, channels = shape.layout, shape.layers[0]
        grid = np.array(layout.grid)
        kinds = max(layout.kinds[cell] for cell in grid[grid >= 0])
        cells, contents = _one_hot_order(layout, sorted(set(range(len(layout.kinds))) - set(grid.flat)))
        self.constant("squares", grid.clip(0)[None], torch.int64)
        self.constant("plane_kinds", np.where(grid >= 0, np.arange(kinds)[:, None, None], -1), torch.int32)
        self.constant("extra_cells", cells, torch.int64)
        self.constant("extra_kinds", contents, torch.uint8)
        self.stem = nn.Conv2d(kinds, channels, 3, padding=1)
        self.extras = nn.Linear(len(cells), channels, bias=False) if cells else None
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(channels, inner, 3, padding=1), nn.ReLU(), nn.Conv2d(inner, channels, 3, padding=1)
            )
            for inner in shape.layers
        )
        self.squeeze = nn.Conv2d(channels, 8, 1)
        self.hidden = nn.Linear(8 * grid.size, 64)
        self.output = nn.Linear(64, shape.outputs)

    def forward(self, cells: Tensor, drop: Drop = _keep) -> Tensor:
        planes = (cells[:, self.squares].int() == self.plane_kinds).float()
        features = self.stem(planes.contiguous(memory_format=torch.channels_last))
        if self.extras is not None:
            extras = self.extras((cells[:, self.extra_cells] == self.extra_kinds).float())
            features = features + extras[:, :, None, None]
        for block in self.blocks:
            features = features + block(features.relu())
        features = self.squeeze(features.relu()).relu().flatten(1)
        outputs: Tensor = self.output(drop(self.hidden(features).relu()))
        return outputs


class PatternNet(Module):
    terms: Tensor
    strides: Tensor
    firsts: Tensor
    coarse: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        (width, hidden), rows = shape.layers, pattern_rows(shape.layout)
        for name in ("terms", "strides", "firsts", "coarse"):  # Whole numbers: a GPU may round floats.
            self.constant(name, getattr(rows, name), torch.int64)
        self.table = nn.Parameter(torch.zeros(shape.inputs, width))
        self.table_bias = nn.Parameter(torch.zeros(1, width))
        self.hidden = nn.Parameter(torch.zeros(width, hidden))
        self.hidden_bias = nn.Parameter(torch.zeros(1, hidden))
        self.output = nn.Linear(hidden, shape.outputs)

    def sum_of(self, rows: Tensor) -> Tensor:
        return functional.embedding_bag(rows, self.table, mode="sum")

    def rows_of(self, cells: Tensor) -> Tensor:
        """The row that each pattern picks in each position."""
        inputs = torch.cat([cells.long(), self.coarse[cells.long()]], dim=1)
        return (inputs[:, self.terms] * self.strides).sum(dim=2) + self.firsts

    def forward(self, cells: Tensor, drop: Drop = _keep) -> Tensor:
        return self.outputs_from(self.first_layer(cells), drop)

    def first_layer(self, cells: Tensor) -> Tensor:
        return self.sum_of(self.rows_of(cells)) + self.table_bias

    def outputs_from(self, sums: Tensor, drop: Drop) -> Tensor:
        hidden = torch.addmm(self.hidden_bias, drop(sums.relu()), self.hidden).relu_()
        outputs: Tensor = self.output(drop(hidden))
        return outputs


MODULES: dict[str, type[Module]] = {"pattern": PatternNet, "mlp": Mlp, "resnet": ResNet}


def blank_module(shape: Shape, kind: type[Module] | None = None) -> Module:
    """Leaves PyTorch's own generator as it was."""
    with torch.random.fork_rng(devices=[]):
        return (kind or MODULES[shape.net])(shape)


def as_module(network: Network, kind: type[Module] | None = None) -> Module:
    """A copy of any network, on the CPU."""
    module = blank_module(network.shape, kind)
    module.load_state_dict({name: torch.tensor(array) for name, array in network.weights().items()})
    return module
