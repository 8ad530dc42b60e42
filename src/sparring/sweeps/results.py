"""From a sweep's runs to its table, its warnings and its page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.charts.curves import all_charts
from sparring.charts.page import compared, write_page
from sparring.errors import UserError
from sparring.judge.match import match
from sparring.nets import NetLike
from sparring.players import player
from sparring.players.base import Player
from sparring.rules.blame import blaming_user
from sparring.rules.contract import Game
from sparring.sweeps.folder import Outcome, Plan
from sparring.sweeps.runner import is_finished
from sparring.sweeps.statistics import Rated
from sparring.sweeps.table import (
    BY_OWN_RATING,
    BY_TOURNAMENT,
    Row,
    by_rank,
    for_page,
    noise_warnings,
    own_ratings,
    table_of,
)
from sparring.sweeps.tournament import play_tournament
from sparring.sweeps.trials import USUAL_COLUMNS, Measure, Trial, Trials
from sparring.tasks import Progress
from sparring.training.run import CONFIG, Run, head_start_in


@dataclass(frozen=True)
class Sweep:
    """What a sweep found."""

    folder: Path
    report: Path
    table: list[Row]
    """A row for each variant."""
    rated_by: str
    """Where the table's Elo comes from."""
    warnings: list[str]
    """Where the ranking may be luck, and which runs are missing from it."""
    values: dict[str, dict[str, Any]]
    """For each row's `arm`, the settings that are its own."""
    failures: dict[str, str]
    """For each run that failed, the name of its folder and the cause."""


def started_trials(folder: Path, plan: Plan, outcome: Outcome) -> Trials:
    """All but those that failed."""
    return {
        name: [
            Trial(Run(run), planned.label)
            for run in plan.runs(folder, name)
            if (run / CONFIG).is_file() and run.name not in outcome.failures
        ]
        for name, planned in plan.variants.items()
    }


def finished_among(trials: Trials, outcome: Outcome) -> Trials:
    return {
        name: [each for each in group if is_finished(each.run.folder) and _name(each) not in outcome.failures]
        for name, group in trials.items()
    }


def rate(game: Game, net: NetLike, trials: Trials, outcome: Outcome, progress: Progress | None) -> None:
    """Bring the outcome's tournament up to date. An agent that cannot play joins the failures."""

    def player_of(trial: Trial) -> Player:
        return player(trial.run.folder, game, net=net)

    if outcome.rated_at == _steps(finished_among(trials, outcome)):
        return
    for trial in (trial for group in finished_among(trials, outcome).values() for trial in group):
        try:
            with blaming_user("playing"):
                match(game, player_of(trial), "random", 2)
        except UserError as error:
            outcome.failures[_name(trial)] = str(error)
    finished = finished_among(trials, outcome)
    if sum(map(bool, finished.values())) > 1:  # One variant alone would always be rated 0.
        rated = play_tournament(
            [trial for group in finished.values() for trial in group], player_of, progress
        )
        outcome.ratings = {folder.name: rating for folder, rating in rated.items()}
        outcome.rated_at = _steps(finished)


def summarise(
    folder: Path, report: Path, plan: Plan, trials: Trials, outcome: Outcome, columns: Sequence[Measure]
) -> Sweep:
    finished = finished_among(trials, outcome)
    ratings: Mapping[Path, Rated] = {folder / name: rating for name, rating in outcome.ratings.items()}
    rated_by = BY_TOURNAMENT
    if outcome.rated_at != _steps(finished):
        ratings, rated_by = own_ratings(finished), BY_OWN_RATING
    table = table_of({name: each.label for name, each in plan.variants.items()}, finished, ratings, columns)
    warnings = [*noise_warnings(table), *_missing(folder, plan, outcome)]
    values = {name: planned.values for name, planned in plan.variants.items()}
    return Sweep(folder, report, table, rated_by, warnings, values, outcome.failures)


def write_report(folder: Path, path: Path) -> Sweep:
    """Of the sweep as it stands, which need not be finished."""
    plan, outcome = Plan.read(folder), Outcome.read(folder)
    trials = started_trials(folder, plan, outcome)
    result = summarise(folder, path, plan, trials, outcome, USUAL_COLUMNS)
    result.table[:] = by_rank(result.table)
    shown = {row.label: trials[row.arm] for row in result.table if trials[row.arm]}
    configs = [group[0].config for group in shown.values()]
    budgets = {"minutes": "seconds", "total_games": "games"}
    against = next((axis for key, axis in budgets.items() if all(key in each for each in configs)), "steps")
    charts = all_charts({label: [trial.lines for trial in group] for label, group in shown.items()}, against)
    write_sweep_page("sweep.html", result, shown, USUAL_COLUMNS, game=plan.game, charts=charts)
    return result


def write_sweep_page(
    template: str, result: Sweep, trials: Trials, columns: Sequence[Measure], **more: Any
) -> None:
    groups = {group[0].label: group for group in trials.values()}
    configs = [
        group[0].config | {"seed": ", ".join(str(trial.config.get("seed")) for trial in group)}
        for group in groups.values()
    ]
    table = for_page(result.table, columns, result.rated_by, result.warnings)
    write_page(
        result.report,
        template,
        result=result,
        table=table,
        settings=compared(configs),
        labels=list(groups),
        head_starts={label: head_start_in(group[0].config) for label, group in groups.items()},
        **more,
    )


def _name(trial: Trial) -> str:
    return trial.run.folder.name


def _steps(trials: Trials) -> dict[str, float]:
    """They tell whether a run was resumed by hand since the tournament."""
    return {
        _name(each): each.lines[-1]["steps"] if each.lines else 0
        for group in trials.values()
        for each in group
    }


def _missing(folder: Path, plan: Plan, outcome: Outcome) -> list[str]:
    warnings, unfinished = [], []
    for name, planned in plan.variants.items():
        runs = plan.runs(folder, name)
        if failed := [run.name for run in runs if run.name in outcome.failures]:
            bias = " Its row shows only the others, which may flatter it." if len(failed) < len(runs) else ""
            cause = f"In {failed[0]}: {outcome.failures[failed[0]]}"
            warnings.append(f"{planned.label} failed on {len(failed)} of {len(runs)} seeds.{bias} {cause}")
        if left := sum(run.name not in failed and not is_finished(run) for run in runs):
            unfinished.append(f"{left} of {planned.label}")
    if unfinished:
        warnings.append(f"The table leaves out runs that are not finished: {'; '.join(unfinished)}.")
    return warnings
