"""How far a score can be trusted."""

from math import sqrt
from typing import NamedTuple

import numpy as np

Z = 1.959964  # Every interval is meant to hold the truth 95% of the time.


class Evidence(NamedTuple):
    """A score from 0 to 1, as the mean of independent trials. The two games of an opening are one trial."""

    mean: float
    variance: float
    """Among the trials."""
    trials: int
    """Distinct ones only: a game played again adds nothing."""


def score_interval(evidence: Evidence) -> tuple[float, float]:
    """Agresti and Coull's interval, on the trials' own variance.

    It adds about two won and two lost trials, which keeps a sweep, or a run of draws, from looking certain.
    """
    mean, variance, trials = evidence
    total = trials + Z**2
    centre = (trials * mean + Z**2 / 2) / total
    spread = (trials * (variance + mean**2) + Z**2 / 2) / total - centre**2
    margin = Z * sqrt(spread / total)
    return float(np.clip(centre - margin, 0, mean)), float(np.clip(centre + margin, mean, 1))
