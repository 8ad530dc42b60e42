"""Methods whose loss is written in PyTorch. It sees only outputs, so any network can learn from it."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

from sparring.arrays import Floats
from sparring.compiled.records import NeedsPython
from sparring.methods.base import Method, OwnSettings, Samples

Column = TypeVar("Column")
"""A column of samples: an array, or inside `loss` a tensor."""
Loss = tuple[Tensor, dict[str, Tensor]]
"""The mean loss on some samples, and other means to log."""


class AutogradMethod(Method[OwnSettings, Samples]):
    @abstractmethod
    def loss(self, outputs: Tensor, batch: Any) -> Loss:
        """`batch` is some of the samples, with a tensor in place of each array."""

    def objective(self, minibatch: Samples) -> "_Autograd":
        return _Autograd(self.loss, minibatch)


class _Autograd(NeedsPython):
    least_rows = 450

    def __init__(self, loss: Callable[[Tensor, Any], Loss], samples: tuple[Any, ...]) -> None:
        self.loss, self.samples = loss, samples
        self._pieces: dict[int, dict[str, float]] = {}

    def to_slopes(self, first: int, outputs: Floats) -> None:
        rows, share = slice(first, first + len(outputs)), len(outputs) / len(self.samples[0])
        batch = type(self.samples)(*[torch.from_numpy(column[rows]) for column in self.samples])
        leaf = torch.from_numpy(outputs).requires_grad_()
        loss, means = self.loss(leaf, batch)
        self._pieces[first] = {name: mean.item() * share for name, mean in (means | {"loss": loss}).items()}
        outputs[:] = torch.autograd.grad(loss * share, leaf)[0].numpy()

    def means(self) -> dict[str, float]:
        return {name: math.fsum(piece[name] for piece in self._pieces.values()) for name in self._pieces[0]}


def masked_log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    """Illegal actions get a huge negative number and not -inf, since 0 x -inf is NaN, in gradients too."""
    barred = logits + (masks.view(torch.uint8) - 1.0) * 1e9  # `where` is several times slower.
    # Rows shorter than a SIMD register are quicker side by side.
    return barred.T.log_softmax(dim=0).T if logits.shape[1] < 16 else barred.log_softmax(dim=1)


def entropy(log_probabilities: Tensor) -> Tensor:
    probabilities = (log_probabilities / math.log(2)).exp2()  # `exp` is slow where it underflows.
    return -(probabilities * log_probabilities).sum(dim=-1)
