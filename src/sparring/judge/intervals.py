"""How far a score can be trusted."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Ints

Z = 1.959964  # Every interval is meant to hold the truth 95% of the time.
FEW_TRIALS = 10


class Evidence(NamedTuple):
    """A score from 0 to 1, as the mean of independent trials. An opening or a deal is one trial."""

    mean: float
    variance: float
    """Among the trials."""
    trials: int
    """Where games start from openings, distinct ones only: a game played again adds nothing."""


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


class Trials(NamedTuple):
    """Which games belong together."""

    numbers: Ints
    """The trial of each game."""
    independent: int

    def evidence(self, points: Doubles) -> Evidence:
        by_trial = np.bincount(self.numbers, points) / np.bincount(self.numbers)
        return Evidence(float(points.mean().clip(0, 1)), float(by_trial.var()), self.independent)

    def interval(self, scores: Doubles, lowest: float, highest: float) -> tuple[float, float]:
        """Of the mean of scores in any unit: `score_interval`, with the extremes seen as a loss and a win.

        A game's stated range is often far wider, and is used only where too little was seen.
        """
        if self.independent >= FEW_TRIALS and scores.min() < scores.max():
            lowest, highest = float(scores.min()), float(scores.max())
        low, high = score_interval(self.evidence((scores - lowest) / (highest - lowest)))
        return lowest + low * (highest - lowest), lowest + high * (highest - lowest)

    def evidence_of_leads(self, leads: Doubles) -> Evidence:
        """A's score in a duel, were each game to count by its margin. It is a half when the mean lead is 0.

        That puts scores in any unit, and any number of players, on the scale that ratings need.
        """
        sizes, decided = abs(leads), leads != 0
        if not decided.any():
            return Evidence(0.5, 0.0, self.independent)
        share = leads.sum() / sizes.sum()
        # The delta method: these have the mean of that ratio, and its variance.
        return self.evidence((1 + share * decided + (leads - share * sizes) / sizes[decided].mean()) / 2)
