"""From raw outputs to numbers with a meaning: a value from -1 to 1, and a draw from a softmax."""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints, Mask
from sparring.compiled.jit import inlined, kernel

BARRED = np.float32(-np.inf)
"""The logit of an action that is never drawn."""


class Draw(NamedTuple):
    option: int
    choices: int
    """How many there were to draw from."""
    probability: np.float32
    """Under the policy."""
    sampled_probability: np.float32
    """As it was really drawn: with the temperature and epsilon."""
    entropy: np.float32
    """Of the policy."""


@inlined
def tanh(raw: np.float32) -> np.float32:
    """A third of the cost of the maths library's."""
    value: np.float32 = np.float32(1) - np.float32(2) / (np.exp(raw + raw) + np.float32(1))
    return value


@kernel
def draw_one(
    logits: Floats, uniform: float, temperature: float, epsilon: float, given: int, weights: Floats
) -> Draw:
    """From softmax(logits / temperature), or with chance `epsilon` uniformly, unless an index is `given`."""
    count, top = 0, BARRED
    for logit in logits:
        count += logit != BARRED
        top = max(top, logit)
    mass = sampled_mass = mean_shift = np.float32(0)
    for index, logit in enumerate(logits):
        if logit != BARRED:
            weight = np.exp(logit - top)
            mass += weight
            mean_shift += weight * (logit - top)
            weights[index] = weight if temperature == 1 else np.exp((logit - top) / temperature)
            sampled_mass += weights[index]
    if not mass >= 1:
        raise FloatingPointError("The network's outputs are not finite.")
    scale, floor, chosen = (1 - epsilon) / sampled_mass, epsilon / count, 0
    for index, logit in enumerate(logits):
        chance = 0 if logit == BARRED else weights[index] * scale + floor
        chosen = index if uniform >= 0 and chance > 0 else chosen
        uniform -= chance
    chosen = chosen if given < 0 else given
    probability = (weights[chosen] if temperature == 1 else np.exp(logits[chosen] - top)) / mass
    return Draw(
        chosen,
        count,
        probability,
        np.float32(weights[chosen] * scale + floor),
        np.log(mass) - mean_shift / mass,
    )


def draw(logits: Floats, rng: np.random.Generator, temperature: float = 1.0, epsilon: float = 0.0) -> Ints:
    """A column of each row, as `draw_one` draws it."""
    columns, weights = np.empty(len(logits), np.int64), np.empty(logits.shape[1], np.float32)
    uniforms = rng.random(len(logits))
    _draw_rows(np.ascontiguousarray(logits), uniforms, float(temperature), float(epsilon), weights, columns)
    return columns


@kernel
def _draw_rows(
    logits: Floats, uniforms: np.ndarray, temperature: float, epsilon: float, weights: Floats, columns: Ints
) -> None:
    for row in range(len(logits)):
        columns[row] = draw_one(logits[row], uniforms[row], temperature, epsilon, -1, weights).option


def masked(logits: Floats, masks: Mask) -> Floats:
    return np.where(masks, logits, BARRED)


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities: Floats = weights / weights.sum(axis=1, keepdims=True)
    return probabilities
