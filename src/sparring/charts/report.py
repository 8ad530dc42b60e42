"""One page about one run, or several side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from pydantic import ValidationError

from sparring.charts.curves import ratings_chart, run_charts
from sparring.charts.figures import colour
from sparring.charts.key_positions import KeyPosition, key_positions
from sparring.charts.page import REPORT, check_report_path, compared, write_page
from sparring.charts.policies import Scene, scenes
from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import GameLike, named_game
from sparring.games import game as find_game
from sparring.methods import method_named
from sparring.public import public
from sparring.rules.contract import Game
from sparring.training.diagnoses import Diagnosis, diagnose
from sparring.training.rating import worth_in_words
from sparring.training.run import AGENT, MetricsLine, Run, as_of, latest_numbers, open_run

MOST_RUNS = 50
HEADLINES = {
    "steps": ("steps", ",.0f"),
    "games": ("games", ",.0f"),
    "seconds": ("seconds", ",.0f"),
    "entropy": ("entropy", ".2f"),
    "rating": ("Elo", ".0f"),
    "score_vs_random": ("against random", ".1%"),
    "score_vs_punisher": ("against punisher", ".1%"),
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
    folders: PathName | Sequence[PathName], out: PathName | None = None, game: GameLike | None = None
) -> Path:
    """Write one HTML page with the charts of one or more runs, and return its path.

    By default the page is `report.html`, in the run's folder, or in the current folder if there are several
    runs. To draw the boards of your own game, give it as `game`.
    """
    runs = _named([folders] if isinstance(folders, str | PathLike) else folders)
    configs = {name: run.config() for name, run in runs.items()}
    home = next(iter(runs.values())).folder if len(runs) == 1 else Path()
    path = user_path(out) if out else home
    path = path / REPORT if path.is_dir() else path
    check_report_path(path)
    own = None if game is None else find_game(game)
    if own and all(config.get("game") != own.name for config in configs.values()):
        raise UserError(f"--game is {own.name}, but none of these runs plays it.")

    @cache
    def positions_of(name: str) -> list[KeyPosition]:
        return key_positions(own if own and own.name == name else _known_game(name))

    metrics = {name: run.metrics() for name, run in runs.items()}
    accounts = [
        _account(name, colour(index), run, configs[name], metrics[name], positions_of)
        for index, (name, run) in enumerate(runs.items())
    ]
    ratings = ratings_chart({name: run.folder for name, run in runs.items()})
    charts = ({"ratings": ratings} if ratings else {}) | run_charts(metrics)
    write_page(path, "report.html", runs=accounts, charts=charts, settings=compared(list(configs.values())))
    return path


def _named(folders: Sequence[PathName]) -> dict[str, Run]:
    if not 1 <= len(folders) <= MOST_RUNS:
        raise UserError(f"A report takes 1 to {MOST_RUNS} run folders, not {len(folders)}.")
    runs = {run.folder.resolve(): run for run in (open_run(folder) for folder in folders)}
    return dict(zip(short_names(list(runs)), runs.values(), strict=True))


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
    name: str,
    ink: str,
    run: Run,
    config: dict[str, Any],
    lines: list[MetricsLine],
    positions_of: Callable[[str], list[KeyPosition]],
) -> Account:
    latest, measured_at = latest_numbers(lines)
    now = latest.get("steps", 0)
    headlines = {
        label + as_of(measured_at[key], now): format(latest[key], form)
        for key, (label, form) in HEADLINES.items()
        if key in latest
    }
    notes = _settings_notes(config) + ([] if lines else ["This run has no metrics yet."])
    early = {f"At {steps:,} steps": path for steps, path in list(run.snapshots().items())[:-1][:1]}
    try:
        boards = scenes(early | {"Latest": run.folder / AGENT}, positions_of(str(config.get("game"))))
    except UserError as error:
        boards, notes = [], [*notes, f"No boards are drawn. {error}"]
    return Account(
        name, ink, config, headlines, worth_in_words(lines), diagnose(config, lines), notes, boards
    )


def _settings_notes(config: dict[str, Any]) -> list[str]:
    try:
        return method_named(str(config.get("method"))).settings_type.model_validate(config).notes()
    except (UserError, ValidationError):
        return ["Its config.toml holds settings that `sparring resume` would refuse."]
