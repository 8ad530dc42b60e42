"""Whitening the errors that train a pattern table.

A value network has one output, so most of each error points the same way, and the rows would learn little
else. Dividing by the root of the errors' covariance lets all directions learn equally fast. This is one
side of Shampoo (Gupta, Koren and Singer, 2018), for each group of units.
"""

import numpy as np

from sparring.arrays import Floats
from sparring.nets.dense import add_product, aligned_zeros
from sparring.nets.storage import Arrays
from sparring.ranks import Ranks
from sparring.threads import in_parallel, shares

GROUP = 64  # Units. Whitening a wide layer as a whole would cost the square of its width.
STEPS_APART, MOST_SAMPLED, MEMORY = 16, 2048, 0.8
DAMPING = 0.01  # Of the mean variance. It limits how far a direction with next to no error is stretched.
ITERATIONS = 16  # Enough for a variance of DAMPING beside one of GROUP.
LEAST_ROWS_A_THREAD = 1000
IDENTITY = np.eye(GROUP, dtype=np.float32)


class Whitening:
    def __init__(self, width: int) -> None:
        self.covariances, self.steps = np.tile(IDENTITY, (width // GROUP, 1, 1)), 0
        self.matrices = self.covariances.copy()
        """For each group of units, what to multiply its errors by."""

    def follow(self, errors: Floats, ranks: Ranks) -> None:
        """Count a step. The first few, and then some now and then, look at its `errors`."""
        self.steps += 1
        if self.steps >= STEPS_APART and self.steps % STEPS_APART:
            return
        groups = np.split(errors[:MOST_SAMPLED], len(self.covariances), axis=1)
        scatters = ranks.mean(np.array([_scatter(group) for group in groups]))
        for kept, latest in zip(self.covariances, scatters, strict=True):
            if (variance := latest.trace() / GROUP) > 0:
                kept += (1 - MEMORY) * (latest / variance - kept)
        self._invert()

    def applied(self, errors: Floats) -> Floats:
        whitened = aligned_zeros(*errors.shape)

        def fill(rows: slice) -> None:
            for group, matrix in enumerate(self.matrices):
                units = slice(group * GROUP, (group + 1) * GROUP)
                add_product(errors[rows, units], matrix, whitened[rows, units])

        in_parallel(fill, shares(len(errors), LEAST_ROWS_A_THREAD))
        return whitened

    def state(self) -> Arrays:
        return {"covariances": self.covariances, "whitened_steps": np.array(self.steps)}

    def restore(self, state: Arrays) -> None:
        if "covariances" in state:  # Formats 1 to 4 have none.
            self.covariances[:], self.steps = state["covariances"], int(state["whitened_steps"])
            self._invert()

    def _invert(self) -> None:
        self.matrices = np.array([inverse_root(each + DAMPING * IDENTITY) for each in self.covariances])


def inverse_root(matrix: Floats) -> Floats:
    """By the Newton-Schulz iteration. NumPy's own algebra would leave its threads spinning against ours."""
    scale = matrix.trace()
    root, inverse = matrix / scale, IDENTITY
    for _ in range(ITERATIONS):
        step = 1.5 * IDENTITY - 0.5 * _product(inverse, root)
        root, inverse = _product(root, step), _product(step, inverse)
    unscaled: Floats = inverse / np.sqrt(scale)
    return unscaled


def _scatter(errors: Floats) -> Floats:
    centred = errors - errors.mean(axis=0)
    return _product(np.ascontiguousarray(centred.T), centred)


def _product(left: Floats, right: Floats) -> Floats:
    product = np.zeros((len(left), GROUP), np.float32)
    add_product(left, right, product)
    return product
