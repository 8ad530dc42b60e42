"""What a study is made of: variants of one run, figures read from their metrics, and claims to test."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from sparring.arrays import Mask
from sparring.charts.curves import band_chart, column
from sparring.charts.figures import Figure, Numbers
from sparring.charts.policies import Scene
from sparring.training.diagnoses import WINDOW_GAMES, diagnose
from sparring.training.run import Run

PLAIN: dict[str, Any] = {
    "epochs": 1,
    "settle_steps": 0,
    "max_gradient_norm": 0,
    "averaging": 0,
    "random_starts": 0,
    "temperature": 1,
    "epsilon": 0,
    "dropout": 0,
    "dropout_in_sampling": False,
    "save_seconds": 5,
    "measuring_share": 0.1,
}
"""Every aid is off. Studies name all that they depend on, so that a change of defaults leaves them alone."""
FIGURES_OF_GAMES = ("distinct_games", "game_length")


@dataclass(frozen=True)
class Arm:
    """One variant, which is run once for each seed."""

    label: str
    settings: Mapping[str, Any]
    after: str | None = None
    """The arm whose finished run this one copies and goes on from. Its settings are then only the changes."""


class Trial:
    """A finished run."""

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
"""By arm, in the order of their seeds."""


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


def last_measured(name: str, key: str) -> Measure:
    return Measure(name, ".1%", lambda trial: trial.values(key)[-1])


LARGEST_GRADIENT = Measure("largest gradient", ".3g", lambda trial: trial.values("max_gradient_norm").max())


def listed(values: Iterable[float], form: str) -> str:
    return ", ".join(format(value, form) for value in values)


@dataclass(frozen=True)
class Finding:
    claim: str
    outcome: Literal["holds", "mixed", "does not hold", "untested"]
    evidence: str


def judged(claim: str, test: str, passed: Iterable[Any], figures: str) -> Finding:
    """`passed` has the result of `test` for each seed to which it applies."""
    results = [bool(each) for each in passed]
    tally = f" Passed on {sum(results)} of {len(results)} seeds." if len(results) > 1 else ""
    evidence = f"Test: {test}.{tally} {figures}"
    if not results:
        return Finding(claim, "untested", evidence)
    return Finding(claim, "holds" if all(results) else "mixed" if any(results) else "does not hold", evidence)


def diagnosed(name: str, trials: Sequence[Trial]) -> Mask:
    return np.array([name in trial.diagnoses for trial in trials])


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    verdicts: list[Finding] = field(default_factory=list)
    charts: dict[str, Figure] = field(default_factory=dict)
    scenes: list[Scene] = field(default_factory=list)


def bands(
    prefix: str, keys: Iterable[str], arms: Iterable[Sequence[Trial]], against: str = "games"
) -> dict[str, Figure]:
    groups = {trials[0].label: [trial.lines for trial in trials] for trials in arms}
    return {f"{prefix}-{key}": band_chart(key, groups, against) for key in keys}


@dataclass(frozen=True)
class Design:
    title: str
    about: str
    game: str
    arms: Mapping[str, Arm]
    columns: Sequence[Measure]
    sections: Callable[[Trials], list[Section]]
