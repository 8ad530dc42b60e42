"""Sweeps that test claims. A new one is a file here and a line in STUDIES."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sparring.charts.page import REPORT
from sparring.errors import UserError, unknown
from sparring.files import PathName, user_path, write_atomically
from sparring.games import named_game
from sparring.public import type_checked
from sparring.studies.collapse import COLLAPSE
from sparring.studies.cost import COST
from sparring.studies.design import Design, Finding
from sparring.studies.exploration import EXPLORATION
from sparring.sweeps.folder import Outcome, Plan, Planned, claimed
from sparring.sweeps.results import Sweep, rate, started_trials, summarise, write_sweep_page
from sparring.sweeps.runner import Variant, check_seeds, jobs_for, run_jobs
from sparring.tasks import Progress

STUDIES: dict[str, Design] = {"collapse": COLLAPSE, "exploration": EXPLORATION, "cost": COST}
PLAN, SCALES = "study.json", (0.001, 1000)
LENGTHS = ("total_games", "steps", "entropy_half_life")


@dataclass(frozen=True)
class Study(Sweep):
    """A sweep, with a verdict on each of its claims. Its table is in the study's own order."""

    name: str
    seeds: int
    scale: float
    verdicts: list[Finding]


@type_checked
def study(
    name: str,
    out: PathName | None = None,
    *,
    seeds: int = 3,
    scale: float = 1.0,
    progress: Progress | None = None,
) -> Study:
    """Run a study into the folder `out`, by default runs/study-NAME, and write its report there.

    A second call keeps what is finished and does the rest. `scale` multiplies the length of every run.
    """
    if (design := STUDIES.get(name := name.strip().lower())) is None:
        raise unknown("study", name, STUDIES)
    check_seeds(seeds)
    if not SCALES[0] <= scale <= SCALES[1]:
        raise UserError(f"--scale must be from {SCALES[0]} to {SCALES[1]}, not {scale}.")
    folder = user_path(out) if out else Path("runs", f"study-{name}")
    variants = {key: scaled(variant, scale) for key, variant in design.variants.items()}
    with claimed(folder, "study"):
        _record(
            folder,
            {
                "study": name,
                "scale": scale,
                "settings": {key: each.settings for key, each in variants.items()},
            },
        )
        for run, cause in run_jobs(jobs_for(design.game, variants, range(seeds), folder), progress).items():
            raise UserError(f"The run {run} failed. {cause}")  # The claims need every run.
        return conclude(name, folder, seeds, scale, progress)


def scaled(variant: Variant, scale: float) -> Variant:
    lengths = {key: round(value * scale) for key, value in variant.settings.items() if key in LENGTHS}
    return replace(variant, settings={**variant.settings, **lengths})


def conclude(name: str, folder: Path, seeds: int, scale: float, progress: Progress | None = None) -> Study:
    design, outcome = STUDIES[name], Outcome()
    variants = {
        key: Planned(label=each.label, values=dict(scaled(each, scale).settings), seeds=list(range(seeds)))
        for key, each in design.variants.items()
    }
    plan = Plan(game=design.game, shared={}, variants=variants)
    trials = started_trials(folder, plan, outcome)
    rate(named_game(design.game), (), trials, outcome, progress)
    if progress:
        progress("Writing the report", 1.0)
    found = summarise(folder, folder / REPORT, plan, trials, outcome, design.columns)
    sections = design.sections(trials)
    verdicts = [verdict for section in sections for verdict in section.verdicts]
    result = Study(**vars(found), name=name, seeds=seeds, scale=scale, verdicts=verdicts)
    write_sweep_page("study.html", result, trials, design.columns, design=design, sections=sections)
    return result


def _record(folder: Path, plan: dict[str, Any]) -> None:
    if not (folder / PLAN).exists():
        write_atomically(folder / PLAN, json.dumps(plan, indent=1) + "\n")
    with suppress(ValueError):
        if json.loads((folder / PLAN).read_bytes()) == plan:
            return
    what = f"another study, or this one at another scale or with other settings (see its {PLAN})"
    raise UserError(f"{folder} holds {what}. Choose another --out.")
