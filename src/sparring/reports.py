"""One page about one run, several side by side, or a sweep."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from pydantic import ValidationError

from sparring.charts.curves import RATINGS, all_charts, ratings_chart
from sparring.charts.figures import colour
from sparring.charts.key_positions import KeyPosition, key_positions
from sparring.charts.page import REPORT, check_report_path, compared, write_page
from sparring.charts.policies import Scene, scenes
from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import GameLike, named_game
from sparring.games import game as find_game
from sparring.methods import method_named
from sparring.nets import NetLike, net_classes
from sparring.nets.shape import OWN
from sparring.public import public
from sparring.rules.contract import Game
from sparring.sweeps.folder import PLAN
from sparring.sweeps.results import write_report
from sparring.sweeps.table import BY_OWN_RATING, for_page, noise_warnings, own_ratings, table_of
from sparring.sweeps.trials import USUAL_COLUMNS, Trial, Trials
from sparring.training.diagnoses import Diagnosis, diagnose
from sparring.training.rating import worth_in_words
from sparring.training.run import (
    AGENT,
    CONFIG,
    Run,
    as_of,
    head_start_in,
    latest_numbers,
    open_run,
    setting_of,
)

MOST_RUNS = 50
HEADLINES = {
    "steps": ("steps", ",.0f"),
    "games": ("games", ",.0f"),
    "seconds": ("seconds", ",.0f"),
    "entropy": ("entropy", ".2f"),
    "rating": ("Elo", ".0f"),
    "exploitability": ("exploitability", ".3g"),
    "mean_score_alone": ("mean score", "z,.2f"),
    "mean_score_vs_random": ("mean score against random", "z,.2f"),
    "mean_score_of_random": ("random's mean score", "z,.2f"),
    "score_vs_random": ("against random", ".1%"),
    "score_vs_punisher": ("against punisher", ".1%"),
    "even_score": ("an even share", ".1%"),
    "mistake_rate": ("mistakes", ".1%"),
    "illegal_mass": ("illegal mass", ".1%"),
}


@dataclass(frozen=True)
class Account:
    """What the page says of one run."""

    name: str
    colour: str
    config: dict[str, Any]
    headlines: dict[str, str]
    worth: str
    diagnoses: list[Diagnosis]
    notes: list[str]
    scenes: list[Scene]


@public
def report(
    folders: PathName | Sequence[PathName],
    out: PathName | None = None,
    game: GameLike | None = None,
    *,
    net: NetLike | None = None,
) -> Path:
    """Write one HTML page with the charts of one or more runs, or of a sweep, and return its path.

    Runs that differ only in their seed share a curve and a row of a table. By default the page is
    `report.html`, in the run's or the sweep's folder, or else in the current folder. To draw the boards of
    your own game, give it as `game`, and for those of your own network, give that as `net`.
    """
    given = [user_path(each) for each in ([folders] if isinstance(folders, str | PathLike) else folders)]
    is_sweep = len(given) == 1 and (given[0] / PLAN).is_file()
    runs = {} if is_sweep else _named(given)
    home = next(iter(runs.values())).folder if len(runs) == 1 else given[0] if is_sweep else Path()
    path = user_path(out) if out else home
    path = path / REPORT if path.is_dir() else path
    check_report_path(path)
    if is_sweep:
        return write_report(given[0], path).report
    trials = [Trial(run, name) for name, run in runs.items()]
    configs = [trial.config for trial in trials]
    own, nets = None if game is None else find_game(game), net_classes(net)
    if own and all(config.get("game") != own.name for config in configs):
        raise UserError(f"--game is {own.name}, but none of these runs plays it.")

    @cache
    def positions_of(name: str) -> list[KeyPosition]:
        return key_positions(own if own and own.name == name else _known_game(name))

    groups = _seed_groups(trials)
    inks = {trial: colour(index) for index, group in enumerate(groups.values()) for trial in group}
    accounts = [_account(trial, inks[trial], positions_of, nets) for trial in trials]
    ratings = ratings_chart({label: _rated(group) for label, group in groups.items()})
    curves = all_charts({label: [trial.lines for trial in group] for label, group in groups.items()})
    write_page(
        path,
        "report.html",
        runs=accounts,
        table=_ranking(groups) if len(groups) < len(trials) else None,
        charts=({"ratings": ratings} if ratings else {}) | curves,
        settings=compared(configs),
    )
    return path


def _named(folders: Sequence[Path]) -> dict[str, Run]:
    """A folder that holds runs, such as a study's, stands for them."""
    found = [run for folder in folders for run in _runs_in(folder) or [open_run(folder)]]
    if not 1 <= len(found) <= MOST_RUNS:
        raise UserError(f"A report takes 1 to {MOST_RUNS} run folders, or one sweep, not {len(found)} runs.")
    runs = {run.folder.resolve(): run for run in found}
    return dict(zip(short_names(list(runs)), runs.values(), strict=True))


def _runs_in(folder: Path) -> list[Run]:
    inside = [] if (folder / CONFIG).is_file() else sorted(folder.glob(f"[!.]*/{CONFIG}"))
    return [Run(config.parent) for config in inside]


def _seed_groups(trials: Sequence[Trial]) -> Trials:
    """Runs that differ only in their seed. A repeated seed is no new evidence, so it stands apart."""
    alike, copies = defaultdict(list), Counter[tuple[str, str]]()
    for trial in trials:
        setting, seed = setting_of(trial.config), str(trial.config.get("seed"))
        alike[setting, copies[setting, seed]].append(trial)
        copies[setting, seed] += 1
    return {
        group[0].label + (f" + {len(group) - 1} more" if group[1:] else ""): group for group in alike.values()
    }


def _ranking(groups: Trials) -> dict[str, Any]:
    one_game = len({str(group[0].config.get("game")) for group in groups.values()}) == 1
    table = table_of(
        {label: label for label in groups}, groups, own_ratings(groups) if one_game else {}, USUAL_COLUMNS
    )
    rated_by = BY_OWN_RATING if one_game else "Runs of different games are not ranked."
    return for_page(table, USUAL_COLUMNS, rated_by, noise_warnings(table))


def _rated(group: Sequence[Trial]) -> Path | None:
    return next((trial.run.folder for trial in group if (trial.run.folder / RATINGS).is_file()), None)


def short_names(paths: Sequence[PurePath]) -> list[str]:
    """The last parts of distinct paths, as few as tell them all apart. That may take a Windows drive."""
    length = next(n for n in count(1) if len({path.parts[-n:] for path in paths}) == len(paths))
    return [str(type(path)(*path.parts[-length:])) for path in paths]


def _known_game(name: str) -> Game:
    try:
        return named_game(name)
    except UserError:
        raise UserError(f"{name!r} is not a built-in game: name its file with --game.") from None


def _account(
    trial: Trial, ink: str, positions_of: Callable[[str], list[KeyPosition]], net: NetLike
) -> Account:
    name, run, config, lines = trial.label, trial.run, trial.config, trial.lines
    latest, measured_at = latest_numbers(lines)
    now = latest.get("steps", 0)
    headlines = {
        label + as_of(measured_at[key], now): format(latest[key], form)
        for key, (label, form) in HEADLINES.items()
        if key in latest and not (key == "score_vs_random" and "mean_score_of_random" in latest)
    }
    notes = (
        head_start_in(config) + _settings_notes(config) + ([] if lines else ["This run has no metrics yet."])
    )
    early = {f"At {steps:,} steps": path for steps, path in list(run.snapshots().items())[:-1][:1]}
    try:
        boards = scenes(early | {"Latest": run.folder / AGENT}, positions_of(str(config.get("game"))), net)
    except UserError as error:
        boards, notes = [], [*notes, f"No boards are drawn. {error}"]
    return Account(
        name, ink, config, headlines, worth_in_words(lines), diagnose(config, lines), notes, boards
    )


def _settings_notes(config: dict[str, Any]) -> list[str]:
    if str(config.get("method")).startswith(OWN):  # Only its class knows its settings.
        return []
    try:
        return method_named(str(config.get("method"))).settings_type.model_validate(config).notes()
    except (UserError, ValidationError):
        return ["Its config.toml holds settings that `sparring resume` would refuse."]
