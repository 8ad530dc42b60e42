"""Every network in one plain form, so that the Kaggle file and the page need only a few lines to run it.

Each pattern of cells picks a row of a table, and the rows are summed. The first layer of `mlp` and `resnet`
is such a sum too, over patterns of one cell. Every later layer applies ReLU, gathers for each of its squares
some squares of the layer before, and multiplies by a matrix: a dense layer has a single square.
"""

import base64
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sparring.nets import blank_network
from sparring.nets.base import Network
from sparring.nets.compact import BASIS, compacted
from sparring.nets.pattern_rows import pattern_rows
from sparring.nets.ties import ties_of
from sparring.nets.torch_modules import Mlp, Module, PatternNet, ResNet, as_module


class Layer(NamedTuple):
    taps: Tensor  # (squares, taps): the squares that each square reads, from 1; 0 is off the board
    weights: Tensor  # (taps x channels before, channels)
    bias: Tensor  # (channels,)
    residual: bool = False  # Whether the input of the layer before is added.


@dataclass(frozen=True)
class Portable:
    strides: Tensor  # (cells + 1, patterns): the rows picked are cells @ strides[:-1] + strides[-1]
    places: Tensor  # (rows,): in `table`, from 1; 0 is a row of zeros, as most of a pattern table is
    turns: Tensor  # (rows,): in `units`
    units: Tensor  # (symmetries, width): the order in which a tied row has its leader's numbers
    table: Tensor  # (kept rows, width)
    basis: Tensor  # (width, width): a compact table's sum is multiplied by it. Otherwise it has no rows.
    bias: Tensor  # (width,)
    layers: list[Layer]

    @property
    def arrays(self) -> list[Tensor]:
        of_layers = [array for layer in self.layers for array in (layer.taps, layer.weights, layer.bias)]
        of_rows = [self.strides, self.places, self.turns, self.units]
        return [*of_rows, self.table, self.basis, self.bias, *of_layers]

    @property
    def multiplications(self) -> int:
        """For one position."""
        return sum(len(layer.taps) * layer.weights.numel() for layer in self.layers)

    def packed(self) -> str:
        """All the arrays as float32, in base64 of zlib. Every number's first byte comes first, then every
        second, and so on: exponents compress only when they lie together."""
        numbers = np.concatenate([array.numpy(force=True).ravel() for array in self.arrays], dtype="<f4")
        return base64.b64encode(zlib.compress(numbers.view(np.uint8).reshape(-1, 4).T.tobytes())).decode()


@torch.no_grad()
def portable(trained: Network, most_bytes: int) -> Portable:
    """With the weights of a compact agent of this size."""
    weights = compacted(trained.shape, trained.stored_weights(), most_bytes)
    rounded = blank_network(trained.shape)
    basis = weights.pop(BASIS, np.zeros((0, 1), np.float32))
    rounded.load(weights)
    network, layout = as_module(rounded), trained.shape.layout
    if isinstance(network, PatternNet):
        table, bias = network.table.detach(), network.table_bias[0]
        layers = [Layer(torch.ones(1, 1), network.hidden, network.hidden_bias[0])]
    else:
        assert isinstance(network, Mlp | ResNet)
        layout = replace(layout, patterns=tuple((cell,) for cell in range(len(layout.kinds))))
        table, bias, layers = _from_mlp(network) if isinstance(network, Mlp) else _from_resnet(network)
    rows, kept = pattern_rows(layout), table.any(dim=1)
    strides = torch.zeros(len(layout.kinds) + 1, len(rows.firsts))
    strides.scatter_add_(0, torch.tensor(rows.terms.T), torch.tensor(rows.strides.T).float())
    strides[-1] = torch.tensor(rows.firsts)
    ties = ties_of(layout, trained.shape.tied_by, len(bias))
    leaders, turns, units = map(torch.tensor, (*ties.sources(), ties.units))
    places, layers = (kept.cumsum(0) * kept)[leaders], [*layers, _dense(network.output)]
    return Portable(strides, places, turns, units, table[kept], torch.from_numpy(basis), bias, layers)


def _lone_contents(network: Module) -> Tensor:
    """For each content of each cell, a position with only that. The rest hold -2, which matches nothing."""
    kinds = network.shape.layout.kinds
    cells = torch.arange(len(kinds))
    return torch.stack(
        [torch.where(cells == cell, kind, -2) for cell, count in enumerate(kinds) for kind in range(count)]
    )


def _from_mlp(network: Mlp) -> tuple[Tensor, Tensor, list[Layer]]:
    first, *rest = (layer for layer in network.layers if isinstance(layer, nn.Linear))
    if not network.shape.layout.values:
        return first.weight.T, first.bias, [*map(_dense, rest)]
    board = _lone_contents(network)[:, : network.shape.inputs]
    inputs = network.cell_values[board.clamp(min=0)] * (board >= 0)
    return inputs @ first.weight.T, first.bias, [*map(_dense, rest)]


def _from_resnet(network: ResNet) -> tuple[Tensor, Tensor, list[Layer]]:
    lone, (_, height, width) = _lone_contents(network), network.squares.shape
    planes = (lone[:, network.squares] == network.plane_kinds).float()
    table = nn.functional.conv2d(planes, network.stem.weight, padding=1)
    if network.extras is not None:
        table += network.extras((lone[:, network.extra_cells] == network.extra_kinds).float())[
            ..., None, None
        ]
    squares = torch.arange(1.0, height * width + 1).view(1, height, width)

    def convolution(layer: nn.Conv2d, residual: bool = False) -> Layer:
        size = layer.kernel_size[0]
        taps = nn.functional.unfold(squares, size, padding=size // 2).T
        assert layer.bias is not None
        return Layer(taps, layer.weight.permute(2, 3, 1, 0).flatten(0, 2), layer.bias, residual)

    inner = (layer for layer in network.blocks.modules() if isinstance(layer, nn.Conv2d))
    layers = [convolution(layer, residual=index % 2 == 1) for index, layer in enumerate(inner)]
    by_square = network.hidden.weight.unflatten(1, (-1, height * width)).permute(2, 1, 0).flatten(0, 1)
    layers += [convolution(network.squeeze), Layer(squares.view(1, -1), by_square, network.hidden.bias)]
    assert network.stem.bias is not None
    return table.permute(0, 2, 3, 1).flatten(1), network.stem.bias.repeat(height * width), layers


def _dense(layer: nn.Linear) -> Layer:
    return Layer(torch.ones(1, 1), layer.weight.T, layer.bias)
