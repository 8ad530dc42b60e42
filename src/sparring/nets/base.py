"""What every network is: named weights, a way to run it, and an optimiser that trains it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple, Protocol

import numpy as np

from sparring.arrays import Cells, Floats, Ints
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays
from sparring.ranks import Ranks

BETA_1, BETA_2, ADAM_EPSILON, WEIGHT_DECAY = 0.9, 0.999, 1e-8, 0.01


class Dropout(NamedTuple):
    """The share of hidden units to drop, and the generator that picks them."""

    rate: float
    rng: np.random.Generator


class Runner(Protocol):
    """A network with the working memory of one thread."""

    def infer(self, cells: Cells, families: Ints, outputs: Floats) -> None:
        """Fill in `outputs`. Rows families[i] to families[i + 1] are alike, as a position's children are."""


class Objective(Protocol):
    """A loss on one minibatch, as a function of the network's outputs."""

    @property
    def least_rows(self) -> int:
        """A smaller piece of the minibatch would cost more to hand to a thread than to work out."""

    def to_slopes(self, first: int, outputs: Floats) -> None:
        """Overwrite the outputs for the rows from `first` on with the mean loss's gradient at them."""

    def means(self) -> dict[str, float]:
        """`loss`, and any other figures to log, once every row has been through `to_slopes`."""


@dataclass(frozen=True)
class StepSize:
    rate: float
    table_rate: float
    max_gradient_norm: float
    momentum: float = BETA_1
    whitening: bool = False

    @property
    def of_table(self) -> float:
        return self.rate * self.table_rate


class Optimiser(ABC):
    @abstractmethod
    def find_gradient(self, cells: Cells, objective: Objective, dropout: Dropout) -> None:
        """Work out the objective's gradient on all threads. No weight changes yet."""

    @abstractmethod
    def update(self, size: StepSize, ranks: Ranks) -> float:
        """Step along the mean of all ranks' gradients. Gives its norm."""

    @abstractmethod
    def state(self) -> Arrays:
        """AdamW's `moments` in the order of the weights, its `counts`, and what a table's step keeps."""

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...


class Network(ABC):
    """Maps cells to raw outputs. A head, in `sparring.agents`, says what those mean."""

    shape: Shape
    device = "cpu"
    own_class: type[Any] | None = None
    """The user's class that it was built from."""

    @abstractmethod
    def weights(self) -> Arrays:
        """By name. On the CPU they are the network's own memory, not copies."""

    def stored_weights(self) -> Arrays:
        """Tied rows are zeros, which take no room, but for their leaders. `compact.expanded` undoes it."""
        weights = self.weights()
        if not self.shape.tied_by:
            return weights
        leaders, table = self.shape.ties.is_leader, np.zeros(weights["table"].shape, np.float32)
        table[leaders] = weights["table"][leaders]
        return weights | {"table": table}

    @abstractmethod
    def runner(self, dropout: Dropout | None = None) -> Runner:
        """For the calling thread alone."""

    @abstractmethod
    def optimiser(self) -> Optimiser: ...

    def load(self, weights: Arrays) -> None:
        """Copy `weights` in. Raises ValueError if they are another shape's."""
        own = self.weights()
        if {name: array.shape for name, array in own.items()} != {n: a.shape for n, a in weights.items()}:
            raise ValueError("its weights do not fit the network that it describes")
        self._write(weights)

    def _write(self, weights: Arrays) -> None:
        for name, array in self.weights().items():
            array[...] = weights[name]

    @abstractmethod
    def move_towards(self, other: Any, share: float) -> None:
        """Move each weight this share of the way to that of another network of the same kind."""

    def randomise(self, rng: np.random.Generator) -> None:
        """Uniform within 1 / sqrt(inputs), as PyTorch starts its layers."""
        drawn, bound = {}, 1.0
        for name, array in self.weights().items():
            if name in PATTERN_STARTS:
                drawn[name] = PATTERN_STARTS[name](rng, array.shape)
            else:  # A bias follows its layer's weight, and shares its bound.
                bound = prod(array.shape[1:]) ** -0.5 if array.ndim > 1 else bound
                drawn[name] = rng.uniform(-bound, bound, array.shape)
        self._write(drawn)

    def infer(self, cells: Cells) -> Floats:
        outputs = np.empty((len(cells), self.shape.outputs), np.float32)
        self.runner().infer(np.ascontiguousarray(cells), np.arange(len(cells) + 1), outputs)
        return outputs

    def probe(self) -> list[float] | None:
        """For a user's class, some outputs to know it again by: two classes may take the same weights."""
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is built afresh, since the weights are views of memory that kernels also hold."""
        return type(self), (self.shape, self.device), self.weights()

    def __setstate__(self, weights: Arrays) -> None:
        self.load(weights)


# Table rows start at zero, so that one never met in training adds nothing.
PATTERN_STARTS: dict[str, Any] = {
    "table": lambda rng, shape: np.zeros(shape, np.float32),
    "table_bias": lambda rng, shape: rng.uniform(0, 0.1, shape),
    "hidden": lambda rng, shape: rng.normal(0, shape[0] ** -0.5, shape),
    "hidden_bias": lambda rng, shape: np.full(shape, 0.05),
}
