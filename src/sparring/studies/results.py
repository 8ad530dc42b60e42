"""From a study's finished runs to its table, verdicts and page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.charts.page import REPORT, compared, write_page
from sparring.studies.design import Design, Finding, Measure, Trial, Trials


@dataclass(frozen=True)
class Spread:
    """Over the seeds."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class ArmSummary:
    arm: str
    label: str
    figures: dict[str, Spread | None]
    diagnoses: dict[str, int]
    """On how many seeds each one fired."""
    runs: list[Path]


@dataclass(frozen=True)
class Study:
    name: str
    folder: Path
    report: Path
    seeds: int
    scale: float
    table: list[ArmSummary]
    verdicts: list[Finding]


def conclude(name: str, design: Design, trials: Trials, folder: Path, scale: float) -> Study:
    sections = design.sections(trials)
    table = [
        ArmSummary(
            arm,
            runs[0].label,
            {column.name: _spread(column, runs) for column in design.columns},
            dict(Counter(found for trial in runs for found in trial.diagnoses)),
            [trial.run.folder for trial in runs],
        )
        for arm, runs in trials.items()
    ]
    verdicts = [verdict for section in sections for verdict in section.verdicts]
    result = Study(name, folder, folder / REPORT, len(table[0].runs), scale, table, verdicts)
    settings = compared([runs[0].config | {"seed": f"0 to {result.seeds - 1}"} for runs in trials.values()])
    write_page(
        result.report, "study.html", design=design, result=result, sections=sections, settings=settings
    )
    return result


def _spread(measure: Measure, trials: Sequence[Trial]) -> Spread | None:
    values = measure.across(trials)
    return None if np.isnan(values).any() else Spread(*(float(f(values)) for f in (np.mean, np.min, np.max)))
