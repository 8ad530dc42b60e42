"""Runs as the page lists and charts them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache
from filelock import FileLock, Timeout

from sparring.agents.file import game_of_agent
from sparring.cancelling import current_scope
from sparring.charts.curves import RATINGS, all_charts, ratings_chart
from sparring.charts.figures import COLOURS, LONGEST_NAME, colour
from sparring.errors import UserError
from sparring.shells import quoted
from sparring.training.diagnoses import PATIENCE_GAMES, diagnose
from sparring.training.rating import worth_in_words
from sparring.training.run import (
    AGENT,
    CONFIG,
    LOCK,
    METRICS,
    MetricsLine,
    Run,
    head_start_in,
    latest_numbers,
    parse_lines,
    setting_of,
)
from sparring.web.folder import Folder, Stamp, stamp_of
from sparring.web.metrics import THINNED_ABOVE, Metrics, read_on, sampled

MOST_RUNS, MOST_METRICS_BYTES = 32, 256 * 2**20
MOST_COMPARED, MOST_CURVES = MOST_RUNS, len(COLOURS)
TAIL_BYTES = 2**16

_probing = Lock()  # Two requests that tested one lock at once would take each other for a trainer.


class Runs:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._metrics: LRUCache[Path, Metrics] = LRUCache(MOST_METRICS_BYTES, getsizeof=_room_for)
        self._lock = Lock()
        self._diagnosed: dict[str, tuple[Stamp, list[str]]] = {}

    def listing(self) -> dict[str, Any]:
        """Runs with the latest first, and agent files that belong to no run."""
        runs, files = self._folder.contents()
        summaries = []
        for run in runs:
            with suppress(OSError):  # It was removed just now.
                summaries.append(self._summary(run))
        agents = [{"name": self._folder.name_of(path), "game": game_of_agent(path)} for path in files]
        return {
            "runs": sorted(summaries, key=lambda summary: -summary["updated"]),
            "agents": [agent for agent in agents if agent["game"]],
            "first_command": self._first_command(),
        }

    def details(self, names: Sequence[str], against: str, by_seed: bool, rough: bool) -> dict[str, Any]:
        """Seeds of one setting share a curve, unless `by_seed`.

        `rough` samples very long runs, so that the page has curves to show while they are read.
        """
        runs = {self._title(run): run for run in map(self._folder.run, names)}
        configs = {title: run.config() for title, run in runs.items()}
        alike = defaultdict(list)
        for title, config in configs.items():
            alike[title if by_seed else setting_of(config)].append(title)
        if len(alike) > MOST_CURVES:
            raise UserError(f"That is {len(alike)} curves a chart, and the limit is {MOST_CURVES}.")
        lines = {title: self._lines(run, rough) for title, run in runs.items()}
        curves = dict(zip(_labels(list(alike.values())), alike.values(), strict=True))
        groups = {label: [lines[title] for title in titles] for label, titles in curves.items()}
        charts = all_charts(groups, against)
        rated = {label: self._rated([runs[title] for title in titles]) for label, titles in curves.items()}
        if ratings := ratings_chart(rated):
            charts = {"ratings": ratings} | charts
        colours = {title: colour(index) for index, titles in enumerate(curves.values()) for title in titles}
        about = [
            {
                "title": title,
                "colour": colours[title],
                "config": config,
                "worth": worth_in_words(lines[title]),
                "head_start": head_start_in(config),
                "diagnoses": diagnose(config, lines[title]),
                "games": lines[title][-1]["games"] if lines[title] else None,
            }
            for title, config in configs.items()
        ]
        return {"runs": about, "charts": charts, "games_to_diagnose": PATIENCE_GAMES}

    def warnings(self) -> dict[str, list[str]]:
        """A run is read again only once its metrics have changed."""
        diagnosed = {}
        for run in self._folder.contents()[0]:
            current_scope().check()
            with suppress(OSError, UserError):  # The listing says what is wrong with such a run.
                name, stamp = self._folder.name_of(run.folder), self._stamp(run)
                old_stamp, found = self._diagnosed.get(name, (None, []))
                if stamp != old_stamp:
                    found = [each.name for each in diagnose(run.config(), self._lines(run, rough=False))]
                diagnosed[name] = self._diagnosed[name] = stamp, found
        self._diagnosed = diagnosed
        return {name: found for name, (_, found) in diagnosed.items()}

    def _first_command(self) -> str:
        """What starts a run in the served folder, from anywhere."""
        outs = (self._folder.root / f"connect4-{number}" for number in count(1))
        out = next(path for path in outs if not path.exists())
        return f"sparring train connect4 --minutes 5 --out {quoted(out)}"

    def _state(self, run: Run, done: float) -> str:
        if done >= 1:
            return "finished"
        return (
            "training" if self._folder.holds(run.folder / LOCK) and _is_held(run.folder / LOCK) else "stopped"
        )

    def _rated(self, runs: list[Run]) -> Path | None:
        return next((run.folder for run in runs if self._folder.holds(run.folder / RATINGS)), None)

    def _stamp(self, run: Run) -> Stamp:
        return stamp_of(run.folder / (METRICS if self._folder.holds(run.folder / METRICS) else CONFIG))

    def _lines(self, run: Run, rough: bool) -> list[MetricsLine]:
        if not self._folder.holds(path := run.folder / METRICS):
            return []
        if path.stat().st_size > MOST_METRICS_BYTES:
            raise UserError(
                f"The metrics of {run.name} are over the limit of {MOST_METRICS_BYTES >> 20} MiB."
            )
        if rough and path.stat().st_size > THINNED_ABOVE:
            return sampled(path)
        with self._lock:
            earlier = self._metrics.get(path.resolve())
        metrics = read_on(path, earlier)
        with self._lock:
            self._metrics[path.resolve()] = metrics
        return metrics.lines

    def _title(self, run: Run) -> str:
        path = run.folder.resolve()
        return self._folder.name_of(path) if self._folder.root in path.parents else run.folder.name

    def _summary(self, run: Run) -> dict[str, Any]:
        folder, metrics = self._folder, run.folder / METRICS
        try:
            config, error = run.config(), None
        except UserError as fault:
            config, error = {}, str(fault)
        stamp = self._stamp(run)
        latest, measured_at = latest_numbers(_last_lines(metrics) if folder.holds(metrics) else [])
        done = _done(config, latest)
        return {
            "name": folder.name_of(run.folder),
            "title": self._title(run),
            **{key: str(config.get(key, "")) for key in ("game", "method", "net", "seed")},
            "setting": None if error else setting_of(config),
            "state": "damaged" if error else self._state(run, done),
            "error": error,
            "done": done,
            "updated": stamp.modified / 1e9,
            "size": stamp.size,
            "is_long": stamp.size > THINNED_ABOVE,
            "latest": latest,
            "measured_at": measured_at,
            "has_agent": folder.holds(run.folder / AGENT),
            "snapshots": [
                {"steps": steps, "name": folder.name_of(path)}
                for steps, path in folder.snapshots(run).items()
            ],
        }


def _is_held(lock: Path) -> bool:
    """A trainer that starts during this instant waits for it to pass."""
    try:
        with _probing, FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # The folder is another user's, or is read-only.
        return False


def _labels(groups: list[list[str]]) -> list[str]:
    """A legend's name for each group of runs. Long names lose the start and the end that they all share."""
    names = [titles[0] for titles in groups]
    if len(names) > 1 and max(map(len, names)) > LONGEST_NAME:
        start = _shared_length(names)
        end = _shared_length([name[start:][::-1] for name in names])
        names = [f"…{name[start : len(name) - end]}…" for name in names]
    return [
        f"{name} + {len(titles) - 1} more" if len(titles) > 1 else name
        for name, titles in zip(names, groups, strict=True)
    ]


def _shared_length(names: list[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))))


def _room_for(metrics: Metrics) -> int:
    return min(max(metrics.offset, MOST_METRICS_BYTES // MOST_RUNS), MOST_METRICS_BYTES)


def _last_lines(path: Path) -> list[MetricsLine]:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        return parse_lines(file.read(TAIL_BYTES))


def _done(config: dict[str, Any], latest: dict[str, float]) -> float:
    for budget, metric, unit in (
        ("steps", "steps", 1),
        ("total_games", "games", 1),
        ("minutes", "seconds", 60),
    ):
        if type(config.get(budget)) in (int, float) and config[budget] > 0:
            return float(min(latest.get(metric, 0) / (unit * config[budget]), 1))
    return 0.0
