"""Runs as the page lists and charts them."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache

from sparring.charts.curves import RATINGS, ratings_chart, run_charts
from sparring.errors import UserError
from sparring.training.diagnoses import diagnose
from sparring.training.run import AGENT, CONFIG, METRICS, MetricsLine, Run, parse_lines
from sparring.web.folder import Folder, game_of_agent, stamp_of
from sparring.web.metrics import THINNED_ABOVE, Metrics, read_on, sampled

MOST_RUNS, MOST_METRICS_BYTES = 16, 256 * 2**20
TAIL_BYTES = 2**16
QUIET_SECONDS = 20  # A run that has written nothing for longer, plus its own gap between lines, has stopped.


class Runs:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._metrics: LRUCache[Path, Metrics] = LRUCache(MOST_METRICS_BYTES, getsizeof=_room_for)
        self._lock = Lock()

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
        }

    def details(self, names: Sequence[str], rough: bool) -> dict[str, Any]:
        """`rough` samples very long runs, so that the page has curves to show while they are read."""
        runs = {self._title(run): run for run in map(self._folder.run, names)}
        lines = {title: self._lines(run, rough) for title, run in runs.items()}
        charts = run_charts(lines)
        rated = {title: run.folder for title, run in runs.items() if self._folder.holds(run.folder / RATINGS)}
        if ratings := ratings_chart(rated):
            charts["ratings"] = ratings
        configs = {title: run.config() for title, run in runs.items()}
        about = [
            {"title": title, "config": config, "diagnoses": diagnose(config, lines[title])}
            for title, config in configs.items()
        ]
        return {"runs": about, "charts": charts}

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
        logged = folder.holds(metrics)
        stamp, latest = (
            stamp_of(metrics if logged else run.folder / CONFIG),
            _latest(metrics) if logged else {},
        )
        updated, done = stamp.modified / 1e9, _done(config, latest)
        is_quiet = time.time() - updated > QUIET_SECONDS + latest.get("seconds", 0) / 500
        return {
            "name": folder.name_of(run.folder),
            "title": self._title(run),
            **{key: str(config.get(key, "")) for key in ("game", "method", "net")},
            "state": "damaged"
            if error
            else "finished"
            if done >= 1
            else "stopped"
            if is_quiet
            else "training",
            "error": error,
            "done": done,
            "updated": updated,
            "size": stamp.size,
            "is_long": stamp.size > THINNED_ABOVE,
            "latest": latest,
            "has_agent": folder.holds(run.folder / AGENT),
            "snapshots": [
                {"steps": steps, "name": folder.name_of(path)}
                for steps, path in folder.snapshots(run).items()
            ],
        }


def _room_for(metrics: Metrics) -> int:
    return min(max(metrics.offset, MOST_METRICS_BYTES // MOST_RUNS), MOST_METRICS_BYTES)


def _latest(path: Path) -> dict[str, float]:
    """The latest value of each metric, from the end of the file."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        lines = parse_lines(file.read(TAIL_BYTES))
    return {key: value for line in lines for key, value in line.items() if type(value) in (int, float)}


def _done(config: dict[str, Any], latest: dict[str, float]) -> float:
    for budget, metric, unit in (
        ("steps", "steps", 1),
        ("total_games", "games", 1),
        ("minutes", "seconds", 60),
    ):
        if type(config.get(budget)) in (int, float) and config[budget] > 0:
            return float(min(latest.get(metric, 0) / (unit * config[budget]), 1))
    return 0.0
