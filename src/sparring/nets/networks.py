"""The networks. Each maps cells to raw outputs: the policy's logits, then the value before its tanh."""

import threading
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import BaseModel, Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from sparring.arrays import Cells, Floats, Ints
from sparring.compiled.lanes import NARROW, WIDE
from sparring.nets import mlp_kernels
from sparring.nets.pattern_kernels import (
    Indices,
    Weights,
    forward,
    infer,
    scratch_for,
    strides_for,
    table_sizes,
)
from sparring.rules.layout import Layout

NetName = Literal["pattern", "mlp", "resnet"]
LARGEST_TABLE = 2**28


class Shape(BaseModel, frozen=True):
    """All that it takes to rebuild a network, but for its weights."""

    net: NetName
    layout: Layout
    layers: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(min_length=1, max_length=64)
    """The width of each hidden layer; for `resnet`, the channels of each block."""
    outputs: int = Field(ge=1)

    @model_validator(mode="after")
    def _fits_the_kernels(self) -> Self:
        layout = self.layout
        if not all(0 <= cell < len(layout.kinds) for pattern in layout.patterns for cell in pattern):
            raise ValueError("a pattern names a cell that does not exist")
        if self.net == "pattern":
            if len(self.layers) != 2 or self.layers[0] % WIDE or self.layers[1] % NARROW:
                raise ValueError(
                    f"the pattern network's layers are a multiple of {WIDE}, then one of {NARROW}"
                )
            rows = sum(table_sizes(layout))
            if rows * self.layers[0] > LARGEST_TABLE:
                raise ValueError(
                    f"{rows:,} pattern rows of {self.layers[0]} are over {LARGEST_TABLE:,} weights"
                )
        return self


class Dropout:
    """Dropout from its own generator: PyTorch's is shared by all threads, so runs would not repeat."""

    def __init__(self, rate: float = 0.0, rng: np.random.Generator | None = None) -> None:
        self.rate, self.rng = rate, rng

    def __call__(self, activations: Tensor) -> Tensor:
        if not self.rate or self.rng is None:
            return activations
        kept = torch.from_numpy(self.rng.random(activations.shape, np.float32) >= self.rate)
        return activations * kept.to(activations.device) / (1 - self.rate)


NO_DROPOUT = Dropout()


class Network(nn.Module):
    output: nn.Linear

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    @property
    def is_compiled(self) -> bool:
        """Whether kernels run it, when no units are dropped. They use only the thread that calls them."""
        return False

    def forward(self, cells: Tensor, dropout: Dropout = NO_DROPOUT) -> Tensor:
        """(positions, outputs) from (positions, cells), in plain PyTorch."""
        raise NotImplementedError

    def differentiable(self, cells: Tensor, dropout: Dropout = NO_DROPOUT) -> Tensor:
        """`forward`, by the fastest route that autograd can follow."""
        return self.forward(cells, dropout)

    def infer(self, cells: Cells, families: Ints | None = None, dropout: Dropout = NO_DROPOUT) -> Floats:
        """`forward` on arrays, by the fastest route. `families` marks off runs of similar positions."""
        with torch.inference_mode():
            # In pieces, so that activations stay small however many positions come.
            pieces = torch.from_numpy(cells).to(self.device).split(4096)
            outputs: Floats = torch.cat([self.forward(piece, dropout) for piece in pieces]).cpu().numpy()
        return outputs

    def twin(self) -> "Network":
        """A copy that shares no weights."""
        copy = build_network(self.shape).to(self.device)
        copy.load_state_dict(self.state_dict())
        return copy

    def constant(self, name: str, values: object, dtype: torch.dtype) -> None:
        """A tensor that follows the network to its device, but is rebuilt from the shape and never stored."""
        self.register_buffer(name, torch.tensor(values, dtype=dtype), persistent=False)


def _one_hot_order(layout: Layout, cells: list[int]) -> tuple[list[int], list[int]]:
    """For each one-hot input, its cell and the content that sets it."""
    pairs = [(cell, kind) for cell in cells for kind in range(layout.kinds[cell])]
    return [cell for cell, _ in pairs], [kind for _, kind in pairs]


class _CompiledMlp(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layers: mlp_kernels.Layers, cells: Tensor, *_parameters: Tensor) -> Tensor:
        outputs, activations = mlp_kernels.forward(layers, cells.numpy(), keep=True)
        context.kept = layers, cells.numpy(), activations
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(context: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        layers, cells, activations = context.kept
        gradients = mlp_kernels.backward(layers, cells, activations, of_outputs[0].numpy())
        return None, None, *map(torch.from_numpy, gradients)


class Mlp(Network):
    input_cells: Tensor
    input_kinds: Tensor
    cell_values: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        layout = shape.layout
        cells, kinds = _one_hot_order(layout, list(range(len(layout.kinds))))
        self.constant("input_cells", cells, torch.int64)
        self.constant("input_kinds", kinds, torch.uint8)
        self.constant("cell_values", layout.values, torch.float32)
        self.squares = sum(cell >= 0 for row in layout.grid for cell in row)
        self.sizes = [self.squares if layout.values else len(cells), *shape.layers, shape.outputs]
        self._suits_kernels = mlp_kernels.suits(self.sizes)
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(self.sizes[:-1]))
        self.output = nn.Linear(shape.layers[-1], shape.outputs)

    def forward(self, cells: Tensor, dropout: Dropout = NO_DROPOUT) -> Tensor:
        if self.shape.layout.values:
            board = cells[:, : self.squares].int()
            activations = self.cell_values.index_select(0, board.flatten()).view(board.shape)
        else:
            activations = (cells[:, self.input_cells] == self.input_kinds).float()
        for layer in self.layers:
            activations = dropout(layer(activations).relu_())
        outputs: Tensor = self.output(activations)
        return outputs

    def differentiable(self, cells: Tensor, dropout: Dropout = NO_DROPOUT) -> Tensor:
        if dropout.rate or not self.is_compiled:
            return self.forward(cells, dropout)
        outputs: Tensor = _CompiledMlp.apply(self._layers, cells, *self.parameters())  # type: ignore[no-untyped-call]
        return outputs

    def infer(self, cells: Cells, families: Ints | None = None, dropout: Dropout = NO_DROPOUT) -> Floats:
        if dropout.rate or not self.is_compiled:
            return super().infer(cells, families, dropout)
        return mlp_kernels.forward(self._layers, cells, keep=False)[0]

    @property
    def is_compiled(self) -> bool:
        return self._suits_kernels and self.input_cells.is_cpu

    @cached_property
    def _layers(self) -> mlp_kernels.Layers:
        """The parameters' own memory, as the kernels take it."""
        layout = self.shape.layout
        input_of = np.zeros((256, len(layout.kinds)), np.uint32)
        level_of = np.zeros(input_of.shape, np.float32)
        if layout.values:
            input_of[:, : self.squares] = np.arange(self.squares)
            level_of.T[: self.squares, : len(layout.values)] = layout.values
        else:
            places = self.input_kinds.numpy(), self.input_cells.numpy()
            input_of[places], level_of[places] = np.arange(self.sizes[0]), 1
        arrays = tuple(parameter.detach().numpy() for parameter in self.parameters())
        starts = mlp_kernels.starts_for(self.sizes[1:])
        return mlp_kernels.Layers(input_of, level_of, arrays[::2], arrays[1::2], starts)


class ResNet(Network):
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

    def forward(self, cells: Tensor, dropout: Dropout = NO_DROPOUT) -> Tensor:
        planes = (cells[:, self.squares].int() == self.plane_kinds).float()
        features = self.stem(planes.contiguous(memory_format=torch.channels_last))
        if self.extras is not None:
            extras = self.extras((cells[:, self.extra_cells] == self.extra_kinds).float())
            features = features + extras[:, :, None, None]
        for block in self.blocks:
            features = features + block(features.relu())
        features = self.squeeze(features.relu()).relu().flatten(1)
        outputs: Tensor = self.output(dropout(self.hidden(features).relu()))
        return outputs


class PatternNet(Network):
    """Each pattern of cells picks a row of a table. The rows' sum passes through one hidden layer."""

    strides: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        width, hidden = shape.layers
        self.constant("strides", strides_for(shape.layout), torch.float32)
        # Rows start at zero, so that one never met in training adds nothing.
        self.table = nn.Parameter(torch.zeros(sum(table_sizes(shape.layout)), width))
        self.table_bias = nn.Parameter(torch.rand(1, width) * 0.1)
        self.hidden = nn.Parameter(torch.randn(width, hidden) * width**-0.5)
        self.hidden_bias = nn.Parameter(torch.full((1, hidden), 0.05))
        self.output = nn.Linear(hidden, shape.outputs)

    def forward(self, cells: Tensor, dropout: Dropout = NO_DROPOUT) -> Tensor:
        strides = self.strides[:, : len(self.shape.layout.patterns)].double()  # A GPU may round float32.
        rows = (cells.double() @ strides[:-1] + strides[-1]).long()
        return self.head(functional.embedding_bag(rows, self.table, mode="sum") + self.table_bias, dropout)

    def head(self, sums: Tensor, dropout: Dropout = NO_DROPOUT) -> Tensor:
        hidden = torch.addmm(self.hidden_bias, dropout(sums.relu()), self.hidden).relu_()
        outputs: Tensor = self.output(dropout(hidden))
        return outputs

    @property
    def is_compiled(self) -> bool:
        return self.table.is_cpu

    @cached_property
    def weights(self) -> Weights:
        """The parameters' own memory, as the kernels take it. Only on the CPU."""
        parameters = (self.table, self.table_bias, self.hidden, self.hidden_bias, *self.output.parameters())
        arrays = (parameter.detach().numpy() for parameter in parameters)
        return Weights(self.strides.numpy(), len(self.shape.layout.patterns), *arrays)

    def sums(self, cells: Cells) -> tuple[Indices, Floats]:
        """The row that each pattern picks (patterns, positions), and the sums (positions, width)."""
        weights = self.weights
        rows = np.empty((weights.patterns, len(cells)), np.uint32)
        sums = np.empty((len(cells), self.shape.layers[0]), np.float32)
        forward(weights, np.ascontiguousarray(cells), rows, sums, scratch_for(weights))
        return rows, sums

    def infer(self, cells: Cells, families: Ints | None = None, dropout: Dropout = NO_DROPOUT) -> Floats:
        if dropout.rate or not self.is_compiled:
            return super().infer(cells, families, dropout)
        outputs = np.empty((len(cells), self.shape.outputs), np.float32)
        families = np.arange(len(cells) + 1) if families is None else families
        infer(self.weights, np.ascontiguousarray(cells), families, outputs, scratch_for(self.weights))
        return outputs


NETWORKS: dict[str, type[Network]] = {"pattern": PatternNet, "mlp": Mlp, "resnet": ResNet}


_SEEDING = threading.Lock()


def build_network(shape: Shape, seed: int = 0) -> Network:
    """Leaves PyTorch's own generator as it was."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return NETWORKS[shape.net](shape)
