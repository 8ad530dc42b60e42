"""Bradley-Terry ratings on the Elo scale, with intervals."""

from collections.abc import Mapping
from math import log

import numpy as np
from numpy.typing import NDArray

from sparring.judge.intervals import Evidence, Z

ELO_A_LOGIT = 400 / log(10)


def ratings(count: int, results: Mapping[tuple[int, int], Evidence]) -> tuple[NDArray[np.float64], ...]:
    """The Elo of each of `count` players about a mean of 0, and its interval's half width.

    `results[i, j]` is i's score against j, with a draw as half a win. Games must link all the players.
    """
    points, trials = np.zeros((2, count, count))
    for (i, j), result in results.items():
        points[i, j], points[j, i] = result.trials * result.mean, result.trials * (1 - result.mean)
        trials[i, j] = trials[j, i] = result.trials
    # Each player is given one more drawn trial, shared among its opponents, so that a sweep stays finite.
    prior = (trials > 0) / (count - 1)
    points, trials = points + prior / 2, trials + prior

    strengths = np.zeros(count)
    for _ in range(200):  # Newton's method on the log-likelihood.
        expected = 1 / (1 + np.exp(strengths[None] - strengths[:, None]))
        weights = trials * expected * (1 - expected)
        covariance = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count) - 1 / count
        change = covariance @ (points - trials * expected).sum(axis=1)
        strengths += change / max(1, abs(change).max())
        if abs(change).max() < 1e-9:
            break

    # Draws and paired openings make a trial vary less than a single win or loss. Measure by how much.
    seen = sum(result.trials * result.variance for result in results.values())
    most = sum(result.trials * result.mean * (1 - result.mean) for result in results.values())
    dispersion = (seen + 1) / (most + 1)
    return ELO_A_LOGIT * strengths, ELO_A_LOGIT * Z * np.sqrt(dispersion * np.diag(covariance))
