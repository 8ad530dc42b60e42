"""What a study is made of: the variants of a sweep, and claims to test on their runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from sparring.arrays import Mask
from sparring.charts.curves import band_chart
from sparring.charts.figures import Figure
from sparring.charts.policies import Scene
from sparring.sweeps.runner import Variant
from sparring.sweeps.trials import Measure, Trial, Trials

PLAIN: dict[str, Any] = {
    "epochs": 1,
    "momentum": 0.9,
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

LARGEST_GRADIENT = Measure("largest gradient", ".3g", lambda trial: trial.values("max_gradient_norm").max())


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
    variants: Mapping[str, Variant]
    columns: Sequence[Measure]
    sections: Callable[[Trials], list[Section]]
