"""One run among those that are compared, and the figures that are read from its metrics."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparring.charts.curves import column
from sparring.charts.figures import Numbers
from sparring.training.diagnoses import WINDOW_GAMES, diagnose
from sparring.training.run import Run

FIGURES_OF_GAMES = ("distinct_games", "game_length")


class Trial:
    """A run, with the label of its variant."""

    def __init__(self, run: Run, label: str) -> None:
        self.run, self.label, self.config, self.lines = run, label, run.config(), run.metrics()

    @cached_property
    def diagnoses(self) -> list[str]:
        return [found.name for found in diagnose(self.config, self.lines)]

    def values(self, key: str) -> Numbers:
        """Those that were logged; one NaN if none was."""
        values = column(self.lines, key)
        known = values[np.isfinite(values)]
        return known if len(known) else np.array([np.nan])

    def means(self, key: str) -> Numbers:
        """Over the window of games that ends at each line. Short windows would show only noise.

        A figure of positions, such as entropy, is the mean over the window's positions.
        """
        games = np.append(0, column(self.lines, "games"))
        counts = games if key in FIGURES_OF_GAMES else np.append(0, column(self.lines, "steps"))
        totals = np.append(0, np.cumsum(np.diff(counts) * column(self.lines, key)))
        window = min(WINDOW_GAMES, games[-1] / 10)
        total, count = (
            (running - np.interp(games - window, games, running))[games >= window]
            for running in (totals, counts)
        )
        means: Numbers = total / count
        return means


Trials = Mapping[str, Sequence[Trial]]
"""By variant, in the order of their seeds."""


class Measure(NamedTuple):
    name: str
    form: str
    of: Callable[[Trial], float]

    def across(self, trials: Sequence[Trial]) -> Numbers:
        return np.array([self.of(trial) for trial in trials])

    def said(self, *arms: Sequence[Trial]) -> str:
        """A sentence with each seed's figure."""
        lists = (f"{listed(self.across(trials), self.form)} ({trials[0].label})" for trials in arms)
        return f"{self.name[0].upper()}{self.name[1:]}: {'; '.join(lists)}."


def at_the_end(name: str, form: str, key: str) -> Measure:
    return Measure(name, form, lambda trial: trial.means(key)[-1])


def last_measured(name: str, key: str, form: str = ".1%") -> Measure:
    return Measure(name, form, lambda trial: trial.values(key)[-1])


def listed(values: Iterable[float], form: str) -> str:
    return ", ".join(format(value, form) for value in values)


def _wins_against_random(trial: Trial) -> float:
    """Where there are scores, they say it better."""
    has_scores = np.isfinite(trial.values("mean_score_of_random")[-1])
    return np.nan if has_scores else float(trial.values("score_vs_random")[-1])


PUNISHER = last_measured("against punisher", "score_vs_punisher")
MISTAKES = last_measured("mistakes", "mistake_rate")
USUAL_COLUMNS = (
    last_measured("exploitability", "exploitability", ".3g"),
    last_measured("mean score", "mean_score_alone", "z,.2f"),
    last_measured("mean score against random", "mean_score_vs_random", "z,.2f"),
    last_measured("random's", "mean_score_of_random", "z,.2f"),
    Measure("against random", ".1%", _wins_against_random),
    PUNISHER,
    last_measured("an even share", "even_score"),
    MISTAKES,
    last_measured("steps", "steps", ",.0f"),
    last_measured("seconds", "seconds", ",.0f"),
)
