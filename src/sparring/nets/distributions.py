"""Masked softmax: drawing from it in kernels, and differentiating it in PyTorch."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.arrays import Floats, Ints, Mask
from sparring.compiled.jit import kernel


class Draws(NamedTuple):
    """One entry a position."""

    actions: Ints
    options: Ints
    """How many actions there were to draw from."""
    probabilities: Floats
    """Of the action, under the policy."""
    sampled_probabilities: Floats
    """Of the action, as it was really drawn: with the temperature and epsilon."""
    entropies: Floats
    """Of the policy."""


def draw(logits: Floats, rng: np.random.Generator, temperature: float = 1.0, epsilon: float = 0.0) -> Draws:
    """From softmax(logits / temperature), or with probability `epsilon` uniformly. -inf bars an action."""
    count = len(logits)
    draws = Draws(*np.empty((2, count), np.int64), *np.empty((3, count), np.float32))
    options, weights = np.empty(logits.shape[1] + 1, np.int64), np.empty(logits.shape[1], np.float32)
    _draw(logits, rng.random(count, np.float32), float(temperature), float(epsilon), draws, options, weights)
    return draws


@kernel
def _draw(
    logits: Floats,
    uniforms: Floats,
    temperature: float,
    epsilon: float,
    draws: Draws,
    options: Ints,
    weights: Floats,
) -> None:
    for row in range(len(logits)):
        count, top = 0, np.float32(-np.inf)
        for action in range(logits.shape[1]):
            if logits[row, action] != -np.inf:
                options[count] = action
                count += 1
                top = max(top, logits[row, action])
        if count == 0 or not np.isfinite(top):
            raise FloatingPointError("The network's outputs are not finite.")
        mass = sampled_mass = mean_shift = np.float32(0)
        for index in range(count):
            shift = logits[row, options[index]] - top
            weight = np.exp(shift)
            mass += weight
            mean_shift += weight * shift
            weights[index] = weight if temperature == 1 else np.exp(shift / temperature)
            sampled_mass += weights[index]
        left, scale, floor, chosen = uniforms[row], (1 - epsilon) / sampled_mass, epsilon / count, 0
        for index in range(count):
            chance = weights[index] * scale + floor
            chosen = index if left >= 0 and chance > 0 else chosen
            left -= chance
        draws.actions[row], draws.options[row] = options[chosen], count
        draws.probabilities[row] = np.exp(logits[row, options[chosen]] - top) / mass
        draws.sampled_probabilities[row] = weights[chosen] * scale + floor
        draws.entropies[row] = np.log(mass) - mean_shift / mass


def masked(logits: Floats, masks: Mask) -> Floats:
    return np.where(masks, logits, np.float32(-np.inf))


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities: Floats = weights / weights.sum(axis=1, keepdims=True)
    return probabilities


def masked_log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    """Illegal actions get a huge negative number and not -inf, since 0 x -inf is NaN, in gradients too."""
    barred = logits + (masks.view(torch.uint8) - 1.0) * 1e9  # `where` is several times slower.
    # Rows shorter than a SIMD register are quicker side by side.
    return barred.T.log_softmax(dim=0).T if logits.shape[1] < 16 else barred.log_softmax(dim=1)


def entropy(log_probabilities: Tensor) -> Tensor:
    probabilities = (log_probabilities / math.log(2)).exp2()  # `exp` is slow where it underflows.
    return -(probabilities * log_probabilities).sum(dim=-1)
