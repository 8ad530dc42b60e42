"""What a few seeds can tell: an interval for their mean, and whether one mean is really above another."""

from collections.abc import Sequence
from math import pi, sqrt, tan
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

RISK = 0.05  # Of an interval that misses the truth, or of taking luck for a difference.
NEARLY_NORMAL = 1e5  # Degrees of freedom at which Student's t is the normal distribution to four decimals.


class Rated(NamedTuple):
    """One run's strength, and the standard error that is due to playing only so many games."""

    elo: float
    error: float


class Estimate(NamedTuple):
    """The mean over a variant's seeds, and the variance of that mean."""

    mean: float
    seeds: int
    variance: float
    """Judged from how the seeds differ, which includes the luck of the games. 0 for one seed."""
    variance_of_games: float
    """From the luck of the games alone. It keeps seeds that happen to agree from looking certain."""


def estimate(runs: Sequence[Rated]) -> Estimate:
    elos, seeds = [run.elo for run in runs], len(runs)
    of_seeds = variance(elos) if seeds > 1 else 0.0
    return Estimate(fmean(elos), seeds, of_seeds / seeds, fmean(run.error**2 for run in runs) / seeds)


def interval(of: Estimate) -> tuple[float, float] | None:
    """Student's 95% interval. One seed has none, since it cannot show how much another would differ."""
    if of.seeds < 2:
        return None
    margin = _margin([of], RISK)
    return of.mean - margin, of.mean + margin


def is_clearly_above(one: Estimate, other: Estimate, rivals: int) -> bool:
    """Welch's test. Each of a variant's `rivals` is a chance to be fooled, so they share the risk."""
    return min(one.seeds, other.seeds) > 1 and one.mean - other.mean > _margin([one, other], RISK / rivals)


def critical_t(risk: float, freedom: float) -> float:
    """The size that Student's t exceeds with probability `risk`, for 1 or more degrees of freedom."""
    # With t = sqrt(freedom) * tan(angle), the density is in proportion to cos(angle) ** (freedom - 1).
    angles = np.linspace(0, min(pi / 2, 10 / sqrt(freedom)), 20_001)
    areas = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return sqrt(freedom) * tan(np.interp(1 - risk, areas / areas[-1], angles))


def _margin(means: Sequence[Estimate], risk: float) -> float:
    """How far luck may move one mean, or the difference of two."""
    margin = critical_t(risk, NEARLY_NORMAL) * sqrt(sum(each.variance_of_games for each in means))
    if total := sum(each.variance for each in means):
        freedom = 1 / sum((each.variance / total) ** 2 / (each.seeds - 1) for each in means)  # Satterthwaite.
        margin = max(margin, critical_t(risk, freedom) * sqrt(total))
    return margin
