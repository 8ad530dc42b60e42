"""What `pattern` and `mlp` share on the CPU: NumPy weights that kernels run, and AdamW."""

import math
import threading
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from sparring.arrays import Cells, Floats, Ints
from sparring.compiled.claims import claim
from sparring.compiled.jit import kernel
from sparring.compiled.records import fused
from sparring.compiled.streams import Stream, stream_from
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
from sparring.nets.dense import Dense, Workspace, activations_for, aligned_zeros, workspace_for
from sparring.nets.storage import Arrays
from sparring.ranks import Ranks
from sparring.threads import core_count, in_parallel, shares

LARGEST_PIECE = 4096  # Positions. Their activations wait in the cache for the loss.
MOST_GRADIENT_NUMBERS = 2**26  # Each piece has a gradient of its own, so a large network gets fewer pieces.


class KernelNetwork(Network):
    dense: Dense

    def __init__(self) -> None:
        self._of_thread = threading.local()

    @abstractmethod
    def named(self, numbers: Floats) -> Arrays:
        """Views of `numbers`, which are laid out as the dense layers are, by their stored names."""

    @abstractmethod
    def _runner_with(self, work: Workspace) -> Any: ...

    def weights(self) -> Arrays:
        return self.named(self.dense.numbers)

    def runner(self, dropout: Dropout | None = None) -> Any:
        if (runner := getattr(self._of_thread, "runner", None)) is None:
            runner = self._of_thread.runner = self._runner_with(workspace_for(self.dense))
        runner.work.dropout[0] = dropout.rate if dropout else 0
        if dropout and dropout.rate:
            runner.work.stream[:] = stream_from(dropout.rng)
        return runner

    def optimiser(self) -> "DenseOptimiser":
        return DenseOptimiser(self)

    def move_towards(self, other: Any, share: float) -> None:
        blend(self.dense.numbers, other.dense.numbers, share)


def blend(mean: Floats, latest: Floats, share: float) -> None:
    in_parallel(lambda part: _blend(mean[part], latest[part], np.float32(share)), shares(len(mean), 100_000))


@kernel
def _blend(mean: Floats, latest: Floats, share: np.float32) -> None:
    for index in range(len(mean)):
        mean[index] += share * (latest[index] - mean[index])


class Piece(NamedTuple):
    """A part of a minibatch."""

    first: int
    cells: Cells
    activations: Floats
    gradient: Floats


class Minibatch(NamedTuple):
    cells: Cells
    gradients: Floats  # a row for each piece
    seeds: Stream  # for each piece's dropout
    claimed: Ints
    tape: Any


@fused
def _find_gradients(
    runner: Any, objective: Objective, batch: Minibatch, activations: Floats, room: Floats
) -> None:
    """Take pieces until none is left, so that a fast core does more of them than a slow one."""
    count, pieces, index = len(batch.cells), len(batch.gradients), claim(batch.claimed)
    while index < pieces:
        first, last = count * index // pieces, count * (index + 1) // pieces
        piece, outputs = (
            Piece(first, batch.cells[first:last], activations, batch.gradients[index]),
            room[: last - first],
        )
        runner.work.stream[0] = batch.seeds[index]
        runner.forward(piece, outputs, batch.tape)
        objective.to_slopes(first, outputs)
        runner.backward(piece, outputs, batch.tape)
        index = claim(batch.claimed)


class DenseOptimiser(Optimiser):
    """Threads take pieces of a minibatch. Their gradients are summed in a fixed order, so runs repeat."""

    def __init__(self, network: KernelNetwork) -> None:
        self.network, size = network, len(network.dense.numbers)
        self.moments, self.count = np.zeros((2, size), np.float32), 0
        self._gradients, self._pieces = aligned_zeros(0, size), 0
        self._of_thread = threading.local()

    def _tape(self, count: int) -> Any:
        """Room for what the first layer keeps of a minibatch until the update."""
        return None

    def find_gradient(self, cells: Cells, objective: Objective, dropout: Dropout) -> None:
        count, size = len(cells), self.moments.shape[1]
        # Even pieces for all threads if there is enough for that, and more where they would still be large.
        cores = core_count()
        large = max(count // (4 * objective.least_rows), math.ceil(count / LARGEST_PIECE))
        pieces = min(cores * math.ceil(large / cores), max(count // objective.least_rows, 1))
        self._pieces = pieces = min(pieces, max(cores, MOST_GRADIENT_NUMBERS // size))
        if len(self._gradients) < pieces:
            self._gradients = aligned_zeros(pieces, size)
        seeds, room = dropout.rng.bit_generator.random_raw(pieces), count // pieces + 1
        batch = Minibatch(cells, self._gradients[:pieces], seeds, np.zeros(1, np.int64), self._tape(count))

        def work(_thread: int) -> None:
            runner, kept = self.network.runner(), vars(self._of_thread)
            runner.work.dropout[0] = dropout.rate
            if len(kept.get("outputs", ())) < room:
                kept["activations"] = activations_for(self.network.dense, room + room // 4)
                kept["outputs"] = np.empty((room + room // 4, self.network.shape.outputs), np.float32)
            _find_gradients(runner, objective, batch, kept["activations"], kept["outputs"])

        in_parallel(work, range(min(pieces, core_count())))

    def update(self, size: StepSize, ranks: Ranks) -> float:
        return self._descend(ranks.mean(self._gradients[: self._pieces].sum(axis=0)), size, ranks)

    def _descend(self, gradient: Floats, size: StepSize, ranks: Ranks) -> float:
        self.count += 1
        numbers = self.network.dense.numbers
        return adamw(
            numbers,
            gradient,
            self.moments,
            self.count,
            size.rate,
            size.max_gradient_norm,
            float(size.momentum),
        )

    def state(self) -> Arrays:
        moments = [list(self.network.named(moment).values()) for moment in self.moments]
        return {
            "moments": np.array([np.concatenate(parts, axis=None) for parts in moments]),
            "counts": np.full(len(moments[0]), self.count, np.float32),
            "rows": np.zeros((0, 2), np.float32),
        }

    def restore(self, state: Arrays) -> None:
        self.count = int(state["counts"][-1])
        for moment, stored in zip(self.moments, state["moments"], strict=True):
            # From the end, since earlier versions saved the table's moments in front of these on a GPU.
            for part in reversed(self.network.named(moment).values()):
                part[...], stored = stored[-part.size :].reshape(part.shape), stored[: -part.size]


@kernel
def adamw(
    numbers: Floats,
    gradient: Floats,
    moments: Floats,
    count: int,
    rate: float,
    max_norm: float,
    beta_1: float,
) -> float:
    """Step number `count` of AdamW (Loshchilov and Hutter, 2019). Gives the norm before clipping."""
    squares = 0.0
    for slope in gradient:
        squares += slope * slope
    norm = math.sqrt(squares)
    clip = max_norm / norm if 0 < max_norm < norm else 1.0
    step, unbias = rate / (1 - beta_1**count), 1 / (1 - BETA_2**count)
    for index in range(len(numbers)):
        slope = gradient[index] * clip
        mean = beta_1 * moments[0, index] + (1 - beta_1) * slope
        square = BETA_2 * moments[1, index] + (1 - BETA_2) * slope * slope
        moments[0, index], moments[1, index] = mean, square
        change = step * mean / (math.sqrt(square * unbias) + ADAM_EPSILON)
        numbers[index] = numbers[index] * (1 - rate * WEIGHT_DECAY) - change
    return norm
