"""Running a sweep."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sparring.charts.page import REPORT
from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.public import type_checked
from sparring.sweeps.folder import Outcome, Plan, add_to_plan, claimed, slug
from sparring.sweeps.grid import check_starts, grid
from sparring.sweeps.results import Sweep, rate, started_trials, write_report
from sparring.sweeps.runner import Variant, check_seeds, is_finished, jobs_for, run_jobs
from sparring.tasks import Progress
from sparring.training.config import from_file, overlaid
from sparring.training.run import read_config


@type_checked
def sweep(
    game: GameLike,
    vary: Mapping[str, Any],
    *,
    seeds: int = 3,
    out: PathName | None = None,
    config: PathName | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Sweep:
    """Train every combination of the values in `vary` with several seeds, rank them, and write a report.

    `vary` gives a list of values for each setting, such as `{"learning_rate": [0.001, 0.003]}`. `config` and
    `settings` are as for `train`, and all runs share them. The runs go into the folder `out`, by default
    runs/sweep-GAME-SETTING. A second call keeps what is finished and does the rest, and may add values or
    seeds. In the result, `table` has the strongest variant first.
    """
    check_seeds(seeds)
    rules = find_game(game)
    below = from_file(read_config(user_path(config))) if config else {}
    points = grid(rules, vary, overlaid({}, settings), below)
    check_starts(rules, points, progress)
    first = points[0].settings.seed
    numbers = range(first, first + seeds)
    folder = (
        user_path(out)
        if out
        else Path("runs", slug(" ".join(["sweep", rules.name, *sorted(points[0].varied)])))
    )
    with claimed(folder, "sweep"):
        named = add_to_plan(folder, rules, points, numbers)
        variants = {name: Variant(point.label, point.given) for name, point in named.items()}
        jobs, outcome = jobs_for(game, variants, numbers, folder), Outcome.read(folder)
        again = {job.folder.name for job in jobs}
        outcome.failures = {
            name: cause
            for name, cause in outcome.failures.items()
            if name not in again and not is_finished(folder / name)
        }
        outcome.write(folder)
        outcome.failures |= {run.name: cause for run, cause in run_jobs(jobs, progress).items()}
        outcome.write(folder)
        nets = [net for point in points if (net := point.settings.own.net)]
        rate(rules, nets, started_trials(folder, Plan.read(folder), outcome), outcome, progress)
        outcome.write(folder)
        if progress:
            progress("Writing the report", 1.0)
        result = write_report(folder, folder / REPORT)
    if not any(row.runs for row in result.table):
        raise UserError(f"Every run failed. In {jobs[0].folder}: {result.failures[jobs[0].folder.name]}")
    return result
