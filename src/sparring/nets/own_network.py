"""A user's own `torch.nn.Module` as a network.

The module stays in evaluation mode, so any thread may play with it. Gradients come from copies in training
mode, which share its parameters but have buffers of their own.
"""

import threading
from contextlib import nullcontext
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sparring.arrays import Cells
from sparring.errors import UserError
from sparring.nets.base import Dropout, Objective, Optimiser, StepSize
from sparring.nets.own_module import OwnModule, probe_cells
from sparring.nets.shape import Shape
from sparring.nets.torch_network import TorchNetwork, TorchOptimiser
from sparring.nets.torch_seeds import seeded
from sparring.ranks import Ranks
from sparring.rules.blame import blaming_user


class OwnNetwork(TorchNetwork):
    own_class: type[nn.Module]

    def __init__(self, shape: Shape, device: str, own_class: type[nn.Module]) -> None:
        self.own_class = own_class
        super().__init__(shape, device)

    def _blank_module(self) -> nn.Module:
        """The weights keep the names that they have in the user's class."""
        self.whole = OwnModule(self.shape, self.own_class, seed=0).to(self.device)
        return self.whole.net

    def randomise(self, rng: np.random.Generator) -> None:
        """As the user's class starts them."""
        fresh = OwnModule(self.shape, self.own_class, seed=int(rng.integers(2**63)))
        self.module.load_state_dict(fresh.net.state_dict())

    def forward(self, cells: Tensor, dropout: Dropout | None) -> Tensor:
        outputs: Tensor = self.whole(cells)
        return outputs

    def optimiser(self) -> Optimiser:
        return _OwnOptimiser(self)

    @torch.no_grad()
    def probe(self) -> list[float]:
        """On the CPU, since a GPU rounds more coarsely."""
        whole = self.whole if self.device == "cpu" else deepcopy(self.whole).cpu()
        outputs: list[float] = whole(probe_cells(self.shape))[:, -8:].nan_to_num().flatten().tolist()
        return outputs

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnNetwork, (self.shape, self.device, self.own_class), self.weights()


class _OwnOptimiser(TorchOptimiser):
    """Every piece of a minibatch starts from the same buffers, which then become the mean of the pieces'."""

    network: OwnNetwork
    least_rows_a_piece = 64  # BatchNorm's statistics come from one piece.

    def __init__(self, network: OwnNetwork) -> None:
        super().__init__(network)
        self._of_thread = threading.local()
        self._buffers: dict[int, list[Tensor]] = {}

    def find_gradient(self, cells: Cells, objective: Objective, dropout: Dropout) -> None:
        self._buffers = {}
        super().find_gradient(cells, objective, dropout)

    def _forward(self, piece: int, cells: Tensor, dropout: Dropout) -> Tensor:
        network = self.network
        if len(cells) == 1:  # BatchNorm refuses to train on that.
            return network.forward(cells, None)
        if not hasattr(self._of_thread, "copy"):
            self._of_thread.copy = network.whole.for_training()
        copy: OwnModule = self._of_thread.copy
        with torch.no_grad():
            for own, shared in zip(copy.stored_buffers(), network.whole.stored_buffers(), strict=True):
                own.copy_(shared)
        with seeded(int(dropout.rng.integers(2**63)), network.device) if copy.is_random else nullcontext():
            outputs: Tensor = copy(cells)
        self._buffers[piece] = [buffer.detach().clone() for buffer in copy.stored_buffers()]
        return outputs

    def _backward(self, outputs: Tensor, slopes: Tensor) -> Tensor:
        name = self.network.own_class.__name__
        if not outputs.requires_grad:
            raise UserError(f"{name}'s outputs have no gradient. Look for a detach(), or a no_grad block.")
        with blaming_user(f"the gradient of {name}.forward"):
            return super()._backward(outputs, slopes)

    @torch.no_grad()
    def update(self, size: StepSize, ranks: Ranks) -> float:
        buffers = self.network.whole.stored_buffers()
        pieces = [self._buffers[piece] for piece in sorted(self._buffers)] or [buffers]
        for buffer, first, *others in zip(buffers, *pieces, strict=True):
            if not buffer.is_floating_point():  # A count, which every piece has raised alike.
                buffer.copy_(first)
                continue
            # As changes, so that a constant stays exactly what it is.
            change = torch.stack([first, *others]).sub(buffer).mean(dim=0)
            buffer += torch.tensor(ranks.mean(change.cpu().numpy())).view_as(buffer).to(buffer.device)
        return super().update(size, ranks)
