"""A network that PyTorch runs and trains: `resnet`, a user's own, and any network on a GPU."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from sparring.arrays import Cells, Floats, Ints
from sparring.cancelling import current_scope
from sparring.compiled.records import NeedsPython
from sparring.nets.base import (
    ADAM_EPSILON,
    BETA_2,
    WEIGHT_DECAY,
    Dropout,
    Network,
    Objective,
    Optimiser,
    StepSize,
)
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays
from sparring.nets.torch_devices import mixed_precision, own_device, turn_on
from sparring.nets.torch_modules import PatternNet, blank_module
from sparring.nets.torch_table_step import TorchTableStep
from sparring.ranks import Ranks
from sparring.threads import core_count, even_slices, in_parallel

# The most cells, over all positions, in one pass: activations then stay small, and a stop is soon heard.
CELLS_A_PASS, CELLS_A_GPU_PASS = 50_000, 2_000_000


class TorchNetwork(Network):
    def __init__(self, shape: Shape, device: str = "cpu") -> None:
        self.shape, self.device = shape, own_device(device)
        self.module = self._blank_module()
        self.positions_a_pass = 1 + (CELLS_A_PASS if device == "cpu" else CELLS_A_GPU_PASS) // len(
            shape.layout.kinds
        )

    def _blank_module(self) -> nn.Module:
        return blank_module(self.shape).to(self.device)

    def forward(self, cells: Tensor, dropout: Dropout | None) -> Tensor:
        outputs: Tensor = self.module(cells, partial(_drop, dropout))
        return outputs

    def on_device(self, cells: Cells) -> Tensor:
        """Every pass begins here, so it is also where a stop is heard."""
        current_scope().check()
        return torch.from_numpy(cells).to(self.device)

    def weights(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self.module.state_dict().items()}

    def _write(self, weights: Arrays) -> None:
        # The types are changed first, since `mps` takes no float64.
        cast = {name: weights[name].astype(own.dtype) for name, own in self.weights().items()}
        self.module.load_state_dict({name: torch.from_numpy(array) for name, array in cast.items()})

    def runner(self, dropout: Dropout | None = None) -> "_TorchRunner":
        return _TorchRunner(self, dropout)

    def optimiser(self) -> Optimiser:
        return _PatternOptimiser(self) if self.shape.net == "pattern" else TorchOptimiser(self)

    @torch.no_grad()
    def move_towards(self, other: Any, share: float) -> None:
        """Buffers, such as BatchNorm's statistics, move too. Those that count are copied."""
        latest = other.module.state_dict()
        names = {mean: name for name, mean in self.module.state_dict(keep_vars=True).items()}  # Tied: once.
        for mean, name in names.items():
            mean.copy_(mean.lerp(latest[name], share) if mean.is_floating_point() else latest[name])


@dataclass(frozen=True)
class _TorchRunner(NeedsPython):
    network: TorchNetwork
    dropout: Dropout | None

    @torch.inference_mode()
    def infer(self, cells: Cells, families: Ints, outputs: Floats) -> None:
        network = self.network
        for piece in even_slices(len(cells), math.ceil(len(cells) / network.positions_a_pass)):
            with turn_on(network.device):
                outputs[piece] = network.forward(network.on_device(cells[piece]), self.dropout).cpu().numpy()


def _drop(dropout: Dropout | None, activations: Tensor) -> Tensor:
    """From our own generator: PyTorch's is shared by all threads, so runs would not repeat."""
    if not (dropout and dropout.rate):
        return activations
    kept = torch.from_numpy(dropout.rng.random(activations.shape, np.float32) >= dropout.rate)
    return activations * kept.to(activations.device) / (1 - dropout.rate)


class TorchOptimiser(Optimiser):
    """AdamW. Its state is the same as the kernels' optimisers keep."""

    least_rows_a_piece = 1
    first_dense = 0
    """The parameters before this one are left to a subclass."""

    def __init__(self, network: TorchNetwork) -> None:
        self.network = network
        self.parameters = [parameter for parameter in network.module.parameters() if parameter.requires_grad]
        self.dense = self.parameters[self.first_dense :]
        self.sizes = [parameter.numel() for parameter in self.dense]
        self.moments = torch.zeros(2, sum(self.sizes), device=network.device)
        self.counts = torch.zeros(len(self.dense), device=network.device)
        self._gradient = torch.zeros_like(self.moments[0])

    def find_gradient(self, cells: Cells, objective: Objective, dropout: Dropout) -> None:
        network = self.network
        on_cpu = network.device == "cpu"
        threads = min(core_count(), len(cells)) if on_cpu else 1
        pieces = threads * math.ceil(len(cells) / threads / network.positions_a_pass)
        pieces = max(1, min(pieces, len(cells) // self.least_rows_a_piece))
        spans, rngs = even_slices(len(cells), pieces), dropout.rng.spawn(pieces)

        def work(piece: int) -> Tensor:
            rows = spans[piece]
            with mixed_precision(network.device) if network.shape.net == "resnet" else nullcontext():
                outputs = self._forward(
                    piece, network.on_device(cells[rows]), Dropout(dropout.rate, rngs[piece])
                ).float()
            slopes = outputs.detach().cpu().numpy().copy()
            objective.to_slopes(rows.start, slopes)
            return self._backward(outputs, torch.from_numpy(slopes))

        found = in_parallel(work, range(pieces))
        self._gradient = sum(found[1:], found[0])

    def _forward(self, piece: int, cells: Tensor, dropout: Dropout) -> Tensor:
        return self.network.forward(cells, dropout)

    def _backward(self, outputs: Tensor, slopes: Tensor) -> Tensor:
        if not slopes.any():  # As when an objective only wants to see the outputs.
            return outputs.new_zeros(sum(parameter.numel() for parameter in self.parameters))
        found = torch.autograd.grad(
            outputs, self.parameters, slopes.to(outputs.device), materialize_grads=True
        )
        return torch.cat([gradient.to_dense().flatten() for gradient in found])

    @torch.no_grad()
    def update(self, size: StepSize, ranks: Ranks) -> float:
        gradient = self._gradient
        if ranks.size > 1:
            gradient = torch.from_numpy(ranks.mean(gradient.cpu().numpy())).to(gradient.device)
        return self._descend(gradient, size, ranks)

    def _descend(self, gradient: Tensor, size: StepSize, ranks: Ranks) -> float:
        norm: float = torch.linalg.vector_norm(gradient).item()
        if 0 < size.max_gradient_norm < norm:
            gradient *= size.max_gradient_norm / norm
        lists: Any = [
            self.dense,
            *map(self._as_parameters, (gradient, *self.moments)),
            [],
            list(self.counts),
        ]
        constants: Any = {
            "fused": True,
            "beta1": float(size.momentum),
            "beta2": BETA_2,
            "eps": ADAM_EPSILON,
            "weight_decay": WEIGHT_DECAY,
        }
        # The function, since the AdamW class imports PyTorch's compiler, which adds a second to each start.
        adamw(*lists, lr=size.rate, **constants, amsgrad=False, maximize=False)
        return norm

    def _as_parameters(self, flat: Tensor) -> list[Tensor]:
        return [piece.view_as(like) for piece, like in zip(flat.split(self.sizes), self.dense, strict=True)]

    def state(self) -> Arrays:
        rows = np.zeros((0, 2), np.float32)
        return {"moments": self.moments.cpu().numpy(), "counts": self.counts.cpu().numpy(), "rows": rows}

    def restore(self, state: Arrays) -> None:
        """Runs that earlier versions saved on a GPU have the table's moments in front of these."""
        self.moments.copy_(torch.tensor(state["moments"][:, -self.moments.shape[1] :]))
        self.counts.copy_(torch.tensor(state["counts"][-len(self.counts) :]))


class _PatternOptimiser(TorchOptimiser):
    """The table, which is the first parameter, takes a step of its own."""

    first_dense = 1

    def __init__(self, network: TorchNetwork) -> None:
        super().__init__(network)
        assert isinstance(network.module, PatternNet)
        self.module, self.table_step = network.module, TorchTableStep(network.module)
        self._cells = np.zeros((0, 0), np.uint8)
        self._errors: dict[int, Tensor] = {}  # For each piece, the gradient at each sum of rows.

    def find_gradient(self, cells: Cells, objective: Objective, dropout: Dropout) -> None:
        self._cells, self._errors = cells, {}
        super().find_gradient(cells, objective, dropout)

    def _forward(self, piece: int, cells: Tensor, dropout: Dropout) -> Tensor:
        sums: Any = self.module.first_layer(cells)
        self._errors[piece] = torch.zeros_like(sums)
        sums.register_hook(self._errors[piece].copy_)
        return self.module.outputs_from(sums, partial(_drop, dropout))

    def _descend(self, gradient: Tensor, size: StepSize, ranks: Ranks) -> float:
        of_table, gradient = gradient.split([self.module.table.numel(), sum(self.sizes)])
        errors = torch.cat([self._errors[piece] for piece in sorted(self._errors)])
        of_bias = gradient[: self.sizes[0]]
        table_norm = self.table_step.take(of_table, of_bias, self._cells, errors, size, ranks)
        return math.hypot(super()._descend(gradient, size, ranks), table_norm)

    def state(self) -> Arrays:
        return super().state() | self.table_step.state()

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.table_step.restore(state)
