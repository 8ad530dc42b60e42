"""Gradient steps, with each thread and each rank working on its own part of the samples."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from sparring.arrays import Floats
from sparring.methods.base import Columns, Method, take
from sparring.nets.networks import Dropout, Network, PatternNet
from sparring.nets.pattern_kernels import Indices, descend
from sparring.nets.storage import Arrays
from sparring.ranks import Ranks
from sparring.threads import even_slices, in_parallel, shares

ROW_MOMENT_DECAY = 0.99
# The most samples in one pass, so that activations stay in the cache. The MLP's kernels go block by block.
PIECE_SIZES = {"pattern": 3000, "mlp": 20_000, "resnet": 3000}
GPU_PIECE_SIZE = 48_000
ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.01,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}


class Gradient(NamedTuple):
    """One piece's share of a step."""

    dense: Tensor  # All dense parameters' gradients, end to end.
    logged: dict[str, float]
    rows: Indices | None = None
    of_sums: Floats | None = None


class Optimiser:
    """AdamW, but for a pattern table on the CPU, where only the rows that were used take a step."""

    def __init__(self, network: Network, method: Method[Any], team: Ranks) -> None:
        self.network, self.method, self.team, self.settings = network, method, team, method.settings
        self.sparse = network if isinstance(network, PatternNet) and network.is_compiled else None
        self.dense: list[Tensor] = [
            p for p in network.parameters() if self.sparse is None or p is not self.sparse.table
        ]
        self.sizes = [parameter.numel() for parameter in self.dense]
        self.moments = torch.zeros(2, sum(self.sizes), device=network.device)
        self.counts = torch.zeros(len(self.dense), device=network.device)
        rows = 0 if self.sparse is None else len(self.sparse.table)
        self.row_moments = np.zeros((rows, 2), np.float32)
        self._last_user = np.full(rows, -1, np.int32)
        self._summed = torch.zeros_like(self.moments[0])
        self._adam_arguments: Any = [
            self.dense,
            *map(self._as_parameters, (self._summed, *self.moments)),
            [],
            list(self.counts),
        ]

    def step(self, parts: list[Columns], rate: float, rngs: list[np.random.Generator]) -> dict[str, float]:
        """One step on all the parts. Gives the loss, the gradient's norm and what the method logs."""
        count = sum(len(part["cells"]) for part in parts) * self.team.size
        by_thread = in_parallel(
            lambda work: self._gradients(*work, count), list(zip(parts, rngs, strict=True))
        )
        gradients = [gradient for pieces in by_thread for gradient in pieces]
        if self.team.size > 1:
            gradients = [self._across_ranks(gradients)]
        logged = {name: sum(each.logged[name] for each in gradients) for name in gradients[0].logged}
        if not math.isfinite(logged["loss"]):
            raise FloatingPointError("The loss is not finite.")
        squares = self._step_dense(gradients, rate)
        if self.sparse is not None:
            squares += self._step_table(self.sparse, gradients, rate * self.settings.table_rate)
        return logged | {"gradient_norm": math.sqrt(squares)}

    def state(self) -> Arrays:
        return {
            "moments": self.moments.cpu().numpy(),
            "counts": self.counts.cpu().numpy(),
            "rows": self.row_moments,
        }

    def restore(self, state: Arrays) -> None:
        self.moments.copy_(torch.from_numpy(state["moments"]))
        self.counts.copy_(torch.from_numpy(state["counts"]))
        self.row_moments[:] = state["rows"]

    def _as_parameters(self, flat: Tensor) -> list[Tensor]:
        return [piece.view_as(like) for piece, like in zip(flat.split(self.sizes), self.dense, strict=True)]

    def _gradients(self, part: Columns, rng: np.random.Generator, count: int) -> list[Gradient]:
        size, on_cpu = len(part["cells"]), self.network.device.type == "cpu"
        pieces = math.ceil(size / (PIECE_SIZES[self.settings.net] if on_cpu else GPU_PIECE_SIZE))
        return [self._gradient(take(part, span), rng, count) for span in even_slices(size, pieces)]

    def _gradient(self, part: Columns, rng: np.random.Generator, count: int) -> Gradient:
        device = self.network.device
        batch = {name: torch.from_numpy(column).to(device) for name, column in part.items()}
        dropout, share = Dropout(self.settings.dropout, rng), len(part["cells"]) / count
        rows, leaves = None, self.dense
        if self.sparse is not None:
            # The sums stand in for the table, and for its bias, whose gradient is their total.
            rows, sums = self.sparse.sums(part["cells"])
            leaves = [torch.from_numpy(sums).requires_grad_(), *self.dense[1:]]
            outputs = self.sparse.head(leaves[0], dropout)
        else:
            mixed = device.type == "cuda" and self.settings.net == "resnet"
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
                outputs = self.network.differentiable(batch["cells"], dropout).float()
        loss, means = self.method.loss(outputs, batch)
        found = list(torch.autograd.grad(loss * share, leaves))
        of_sums = None
        if rows is not None:
            of_sums, found[0] = found[0].numpy(), found[0].sum(dim=0)
        logged = {name: mean.item() * share for name, mean in (means | {"loss": loss}).items()}
        return Gradient(torch.cat([gradient.flatten() for gradient in found]), logged, rows, of_sums)

    def _across_ranks(self, gradients: list[Gradient]) -> Gradient:
        dense = torch.stack([each.dense for each in gradients]).sum(dim=0)
        names = list(gradients[0].logged)
        means = [sum(each.logged[name] for each in gradients) for name in names]
        totals = self.team.total(np.concatenate([dense.cpu().numpy(), means], dtype=np.float32))
        merged = Gradient(
            torch.from_numpy(totals[: len(dense)]).to(dense.device),
            dict(zip(names, totals[len(dense) :].tolist(), strict=True)),
        )
        if self.sparse is None:
            return merged
        # The rows and the sums' gradients are a small fraction of the table's gradient.
        rows = self.team.joined(np.concatenate([each.rows for each in gradients], axis=1).T.view(np.int32))
        of_sums = self.team.joined(np.concatenate([each.of_sums for each in gradients]))
        return merged._replace(rows=np.ascontiguousarray(rows.T).view(np.uint32), of_sums=of_sums)

    def _step_dense(self, gradients: list[Gradient], rate: float) -> float:
        self._summed.copy_(sum((each.dense for each in gradients[1:]), gradients[0].dense))
        norm: float = torch.linalg.vector_norm(self._summed).item()
        if 0 < self.settings.max_gradient_norm < norm:
            self._summed *= self.settings.max_gradient_norm / norm
        # The function, since the AdamW class imports PyTorch's compiler, which adds a second to each start.
        with torch.no_grad():
            adamw(*self._adam_arguments, lr=rate, **ADAM)
        return norm * norm

    def _step_table(self, network: PatternNet, gradients: list[Gradient], rate: float) -> float:
        of_sums = np.concatenate([each.of_sums for each in gradients])
        all_rows = [each.rows for each in gradients if each.rows is not None]
        count, width = of_sums.shape

        def step(patterns: slice) -> float:
            rows = np.concatenate([rows[patterns] for rows in all_rows], axis=1)
            scratch = (
                np.empty(count, np.int32),
                np.empty(count + 1, np.uint32),
                np.empty((1, width), np.float32),
            )
            table, moments = network.weights.table, self.row_moments
            return descend(table, moments, rows, of_sums, rate, ROW_MOMENT_DECAY, self._last_user, *scratch)

        # Patterns share no rows, so threads can update them side by side.
        return sum(in_parallel(step, shares(len(all_rows[0])) if len(gradients) > 1 else [slice(None)]))
