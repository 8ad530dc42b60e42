"""A loss in PyTorch, as an objective. It sees only outputs, so any network can learn from it."""

import math
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparring.arrays import Floats
from sparring.compiled.records import NeedsPython
from sparring.errors import UserError
from sparring.methods.base import Method, logger
from sparring.methods.batch import Batch
from sparring.methods.metric_names import MEASURED
from sparring.nets.base import Dropout, Optimiser
from sparring.nets.torch_seeds import seeded
from sparring.rules.blame import at_function, blaming_user


class Autograd(NeedsPython):
    """The built-in losses are means over rows, so each thread takes the loss of its own piece."""

    least_rows = 450

    def __init__(self, method: Method[Any, Any], samples: Any) -> None:
        self.method, self.samples = method, samples
        self._pieces: dict[int, dict[str, float]] = {}

    def to_slopes(self, first: int, outputs: Floats) -> None:
        rows, share = slice(first, first + len(outputs)), len(outputs) / len(self.samples[0])
        columns = {name: torch.from_numpy(column[rows]) for name, column in self.samples._asdict().items()}
        leaf = torch.from_numpy(outputs).requires_grad_()
        with _logging() as logged:
            loss = self._loss(Batch(leaf, columns, self.method.head.has_values))
        self._pieces[first] = {name: mean * share for name, mean in (logged | {"loss": loss.item()}).items()}
        outputs[:] = torch.autograd.grad(loss * share, leaf)[0].numpy()

    def _loss(self, batch: Batch) -> Tensor:
        return self.method.loss(batch)

    def means(self) -> dict[str, float]:
        return {name: math.fsum(piece[name] for piece in self._pieces.values()) for name in self._pieces[0]}


class OwnAutograd(Autograd):
    """A user's loss may compare rows or keep a running figure, so it gets the whole minibatch, once."""

    def prepare(self, optimiser: Optimiser, dropout: Dropout) -> None:
        """Run the network as the gradient's pass will, with the same units dropped, and take the loss."""
        rng, outputs = deepcopy(dropout.rng), _Outputs()
        optimiser.find_gradient(self.samples[0], outputs, Dropout(dropout.rate, rng))
        self._slopes = np.concatenate([outputs.pieces[first] for first in sorted(outputs.pieces)])
        with seeded(int(rng.integers(2**63))), blaming_user(f"the gradient of {self._name}"):
            super().to_slopes(0, self._slopes)

    def to_slopes(self, first: int, outputs: Floats) -> None:
        outputs[:] = self._slopes[first : first + len(outputs)]

    @property
    def _name(self) -> str:
        return f"{type(self.method).__name__}.loss"

    def _loss(self, batch: Batch) -> Tensor:
        with blaming_user(self._name):
            loss: object = self.method.loss(batch)
        if not isinstance(loss, Tensor):
            problem = f"must return a tensor, but returned {reprlib.repr(loss)}."
        elif loss.numel() != 1:
            problem = f"must return one number, but returned the shape {tuple(loss.shape)}. Take its .mean()."
        elif not loss.requires_grad:
            problem = "has no gradient: it must use the network's outputs, such as batch.log_probabilities."
        else:
            return loss
        raise UserError(at_function(type(self.method).loss, f"{self._name} {problem}"))


class _Outputs(NeedsPython):
    """An objective that only keeps the outputs."""

    least_rows = Autograd.least_rows

    def __init__(self) -> None:
        self.pieces: dict[int, Floats] = {}

    def to_slopes(self, first: int, outputs: Floats) -> None:
        self.pieces[first] = outputs.copy()
        outputs[:] = 0

    def means(self) -> dict[str, float]:
        return {}


@contextmanager
def _logging() -> Iterator[dict[str, float]]:
    """What `Method.log` is given on this thread."""
    logged: dict[str, float] = {}

    def log(name: str, value: Any) -> None:
        if name in MEASURED:
            raise ValueError(f"training already logs {name!r}. Choose another name, such as my_{name}.")
        logged[name] = torch.as_tensor(value).detach().float().mean().item()

    token = logger.set(log)
    try:
        yield logged
    finally:
        logger.reset(token)
