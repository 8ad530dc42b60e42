"""Bradley-Terry ratings on the Elo scale, with intervals."""

from collections.abc import Collection, Mapping
from math import log

import numpy as np
from numpy.typing import NDArray

from sparring.judge.intervals import Evidence, Z

ELO_A_LOGIT = 400 / log(10)

Numbers = NDArray[np.float64]


def ratings(count: int, results: Mapping[tuple[int, int], Evidence]) -> tuple[Numbers, Numbers]:
    """The Elo of each of `count` players about a mean of 0, and its interval's half width.

    `results[i, j]` is i's score against j, with a draw as half a win. Games must link all the players.
    """
    points = np.zeros((count, count))
    for (i, j), result in results.items():
        points[i, j] += result.trials * result.mean
        points[j, i] += result.trials * (1 - result.mean)
    # Each player is given one more drawn trial, shared among its opponents, so that a sweep stays finite.
    points += (points + points.T > 0) / (count - 1) / 2
    # This prior holds the mean at 0, and says nothing else.
    strengths, covariance = fit(points, np.zeros(count), np.full((count, count), 1 / count))
    variances = dispersion(results.values()) * (np.diag(covariance) - 1 / count)
    return ELO_A_LOGIT * strengths, ELO_A_LOGIT * Z * np.sqrt(variances)


def fit(points: Numbers, prior_mean: Numbers, prior_precision: Numbers) -> tuple[Numbers, Numbers]:
    """The likeliest strengths, in logits, and their covariance. `points[i, j]` is what i took from j."""
    trials, strengths = points + points.T, prior_mean.copy()
    for _ in range(200):  # Newton's method on the log-posterior.
        expected = 1 / (1 + np.exp(strengths[None] - strengths[:, None]))
        weights = trials * expected * (1 - expected)
        covariance = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + prior_precision)
        gradient = (points - trials * expected).sum(axis=1) - prior_precision @ (strengths - prior_mean)
        change = covariance @ gradient
        strengths += change / max(1, abs(change).max())
        if abs(change).max() < 1e-7:
            break
    return strengths, covariance


def dispersion(results: Collection[Evidence]) -> float:
    """How much a trial varies, beside a single win or loss. Draws and paired openings make it less."""
    seen = sum(result.trials * result.variance for result in results)
    most = sum(result.trials * result.mean * (1 - result.mean) for result in results)
    return (seen + 1) / (most + 1)
