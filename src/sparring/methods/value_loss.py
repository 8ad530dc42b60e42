"""The loss of a value head, with its slope in closed form."""

from typing import NamedTuple

import numpy as np

from sparring.agents.sampling import tanh
from sparring.arrays import Cells, Floats
from sparring.compiled.jit import inlined, kernel
from sparring.compiled.records import kernel_methods


class ValueSamples(NamedTuple):
    cells: Cells
    targets: Floats  # a column for each of the network's outputs, or flat if it has only one
    weights: Floats


@inlined
def cross_entropy(raw: np.float32, target: np.float32) -> tuple[np.float32, np.float32]:
    """Of the chance (tanh(raw) + 1) / 2 against (target + 1) / 2: the loss, and its slope at `raw`."""
    return abs(raw) - target * raw + np.log(1 + np.exp(-2 * abs(raw))), tanh(raw) - target


@inlined
def squared_error(raw: np.float32, target: np.float32) -> tuple[np.float32, np.float32]:
    """Of tanh(raw) against the target: the loss, and its slope at `raw`."""
    value = tanh(raw)
    return (value - target) ** 2, 2 * (value - target) * (1 - value**2)


@kernel_methods
class ValueLoss(NamedTuple):
    """The objective. Its gradient has a closed form, so this method never waits for PyTorch or the GIL."""

    samples: ValueSamples
    is_squared: bool
    losses: Floats  # (2, samples): each one's loss and squared error

    @classmethod
    def on(cls, samples: ValueSamples, is_squared: bool = False) -> "ValueLoss":
        targets = samples.targets[:, None] if samples.targets.ndim == 1 else samples.targets
        samples = samples._replace(targets=np.ascontiguousarray(targets))
        return cls(samples, is_squared, np.zeros((2, len(targets)), np.float32))

    @property
    def least_rows(self) -> int:
        return 48

    @kernel
    def to_slopes(self, first: int, outputs: Floats) -> None:
        _, targets, weights = self.samples
        for row in range(len(outputs)):
            weight, losses, errors = weights[first + row] / targets.size, np.float32(0), np.float32(0)
            for output, target in enumerate(targets[first + row]):
                error, slope = squared_error(outputs[row, output], target)
                loss, slope = (
                    (error, slope) if self.is_squared else cross_entropy(outputs[row, output], target)
                )
                outputs[row, output], losses, errors = weight * slope, losses + loss, errors + error
            self.losses[0, first + row], self.losses[1, first + row] = weight * losses, weight * errors

    def means(self) -> dict[str, float]:
        return dict(zip(("loss", "value_error"), self.losses.sum(axis=1).tolist(), strict=True))
