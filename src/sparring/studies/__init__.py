"""Experiments made of runs. A new one is a file here and a line in STUDIES."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sparring.charts.page import REPORT, check_report_path
from sparring.errors import UserError, unknown
from sparring.files import PathName, user_path, write_atomically
from sparring.public import type_checked
from sparring.studies.collapse import COLLAPSE
from sparring.studies.cost import COST
from sparring.studies.design import Arm, Design, Trial
from sparring.studies.exploration import EXPLORATION
from sparring.studies.results import Study, conclude
from sparring.studies.runner import Job, run_jobs
from sparring.tasks import Progress
from sparring.training.run import open_run

STUDIES: dict[str, Design] = {"collapse": COLLAPSE, "exploration": EXPLORATION, "cost": COST}
PLAN, LOCK = "study.json", ".lock"
MOST_SEEDS, SCALES = 100, (0.001, 1000)
LENGTHS = ("total_games", "steps", "entropy_half_life")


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
    if not 1 <= seeds <= MOST_SEEDS:
        raise UserError(f"--seeds must be from 1 to {MOST_SEEDS}, not {seeds}.")
    if not SCALES[0] <= scale <= SCALES[1]:
        raise UserError(f"--scale must be from {SCALES[0]} to {SCALES[1]}, not {scale}.")
    folder = user_path(out) if out else Path("runs", f"study-{name}")
    settings = {key: _scaled(arm, scale) for key, arm in design.arms.items()}
    jobs = [
        Job(
            design.game,
            _run_folder(folder, key, seed).absolute(),
            settings[key] | {"seed": seed},
            _run_folder(folder, arm.after, seed).absolute() if arm.after else None,
        )
        for seed in range(seeds)
        for key, arm in design.arms.items()
    ]
    with _claimed(folder, {"study": name, "scale": scale, "settings": settings}):
        check_report_path(folder / REPORT)
        run_jobs(jobs, progress)
        if progress:
            progress("Writing the report", 1.0)
        trials = {
            key: [Trial(open_run(_run_folder(folder, key, seed)), arm.label) for seed in range(seeds)]
            for key, arm in design.arms.items()
        }
        return conclude(name, design, trials, folder, scale)


def _run_folder(folder: Path, arm: str, seed: int) -> Path:
    return folder / f"{arm}-seed{seed}"


def _scaled(arm: Arm, scale: float) -> dict[str, Any]:
    return {key: round(value * scale) if key in LENGTHS else value for key, value in arm.settings.items()}


@contextmanager
def _claimed(folder: Path, plan: dict[str, Any]) -> Iterator[None]:
    """Hold a folder that is empty, or that has this same study in it."""
    held = {path.name for path in folder.iterdir()} - {LOCK} if folder.is_dir() else set()
    if folder.is_file() or (held and PLAN not in held):
        raise UserError(f"{folder} exists, and is neither empty nor a study. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK, timeout=0).acquire()
    except Timeout:
        raise UserError(f"Another process is running a study in {folder}.") from None
    with lock:
        if not (folder / PLAN).exists():
            write_atomically(folder / PLAN, json.dumps(plan, indent=1) + "\n")
        try:
            same = json.loads((folder / PLAN).read_bytes()) == plan
        except ValueError:
            same = False
        if not same:
            what = f"another study, or this one at another scale or with other settings (see its {PLAN})"
            raise UserError(f"{folder} holds {what}. Choose another --out.")
        yield
