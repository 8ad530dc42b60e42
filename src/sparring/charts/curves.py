"""Every chart of a run, defined once for reports, studies and the browser. It loads without PyTorch."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sparring.charts.figures import (
    COLOURS,
    INK,
    Figure,
    Numbers,
    Trace,
    as_text,
    band,
    colour,
    curve,
    figure,
    mean_curve,
)
from sparring.charts.ladder import LADDER_KEYS, ladder_charts
from sparring.methods.metric_names import own_metrics
from sparring.training.run import MetricsLine

RATINGS = "ratings.json"
DASHES = ("solid", "dot", "dash", "dashdot")
BAND_POINTS = 40
COUNTS = ("steps", "games", "seconds")
MOST_OTHER_CHARTS = 100
EVEN = "an even share"

Groups = Mapping[str, Sequence[Sequence[MetricsLine]]]
"""For each name, the metrics of one run, or of several that differ only in their seed."""

FROM_ZERO = {"rangemode": "tozero"}
PERCENT = FROM_ZERO | {"tickformat": ".0%", "hoverformat": ".1%"}
SHARE = PERCENT | {"range": [-0.02, 1.02]}
LOG = {"type": "log", "exponentformat": "e", "minorloglabels": "complete", "nticks": 3}


@dataclass(frozen=True)
class Chart:
    title: str
    about: str
    unit: str
    series: Mapping[str, str]
    """Keys of the metrics, with their labels."""
    y_axis: Mapping[str, Any] = field(default_factory=lambda: FROM_ZERO)


CHARTS = {
    "mistakes": Chart(
        "Mistakes",
        "The share of exam positions where the agent's move, with no search, worsens the exact result.",
        "of positions",
        {"mistake_rate": "mistakes"},
        PERCENT,
    ),
    "exploitability": Chart(
        "Exploitability",
        "What a player who knew the policy could gain in a game. It is 0 for play that cannot be exploited.",
        "score a game",
        {"exploitability": "exploitability"},
        LOG,
    ),
    "mean_score": Chart(
        "Mean score",
        "What a game pays the agent, and random on the same deals. Self-play also tries worse moves.",
        "score a game",
        {
            "mean_score_alone": "the agent",
            "mean_score_vs_random": "against random",
            "mean_score_of_random": "random",
            "mean_score": "in self-play",
        },
    ),
    "strength": Chart(
        "Strength against fixed opponents",
        "With no search. A win scores 1, and a draw is shared among the seats.",
        "score",
        {"score_vs_punisher": "against punisher", "score_vs_random": "against random", "even_score": EVEN},
        SHARE,
    ),
    "past": Chart(
        "Strength against its past",
        "Against a snapshot from the first half of the run so far. Under an even share, it is forgetting.",
        "score",
        {"score_vs_past": "against its past", "even_score": EVEN},
        SHARE,
    ),
    "lead_over_past": Chart(
        "Lead over its past",
        "Its mean score less that of a snapshot from the first half of the run so far, on the same deals.",
        "score a game",
        {"lead_over_past": "its lead"},
    ),
    "entropy": Chart(
        "Entropy",
        "How undecided the policy is: 0 when it is certain, log(legal moves) when it is uniform.",
        "nats",
        {"entropy": "entropy", "max_entropy": "its maximum"},
    ),
    "entropy_by_move": Chart(
        "Entropy by move number",
        "A healthy policy keeps some choice in the opening, and grows sure as the game is decided.",
        "nats",
        {},
    ),
    "entropy_win_in_one": Chart(
        "Entropy with a win in one",
        "Where a move wins at once, a good policy is near 0.",
        "nats",
        {"entropy_win_in_one": "with a win in one"},
    ),
    "distinct_games": Chart(
        "Distinct games",
        "Among the last 1,000. A collapsed policy plays the same few again and again, unless dice vary them.",
        "of games",
        {"distinct_games": "distinct games"},
        SHARE,
    ),
    "game_length": Chart(
        "Game length",
        "Games grow longer as both sides learn to defend.",
        "actions",
        {"game_length": "game length"},
    ),
    "illegal_mass": Chart(
        "Illegal mass",
        "How much of an unmasked network's output is on illegal moves.",
        "of the output",
        {"illegal_mass": "illegal mass", "illegal_first_draws": "illegal first draws"},
        SHARE,
    ),
    "entropy_bonus": Chart(
        "Entropy bonus",
        "Beta. The controller raises it while entropy is under its target, and lowers it while over.",
        "beta",
        {"entropy_bonus": "bonus"},
    ),
    "value_error": Chart(
        "Value error",
        "The squared error of the values against their targets. It need not fall: the games get harder.",
        "mean squared error",
        {"value_error": "value error"},
    ),
    "gradient_norm": Chart(
        "Gradient norm",
        "The size of each step's gradient, before any clipping.",
        "norm",
        {"gradient_norm": "mean", "max_gradient_norm": "largest"},
        LOG,
    ),
    "kl": Chart(
        "KL per update",
        "How far one batch of games moves the policy. Under 0.5 is usual.",
        "nats",
        {"kl": "KL"},
        LOG,
    ),
    "min_probability": Chart(
        "Smallest probability played",
        "The policy's own probability of the least likely move that self-play made.",
        "probability",
        {"min_probability": "smallest probability"},
        LOG,
    ),
    "speed": Chart(
        "Speed",
        "Self-play and learning together.",
        "steps a second",
        {"steps_per_second": "speed"},
    ),
}


def run_charts(runs: Mapping[str, Sequence[MetricsLine]]) -> dict[str, Figure]:
    """Plotly figures by chart id, for the metrics of one run or several. A chart with no data is left out."""
    groups = {name: [lines] for name, lines in runs.items()}
    return ladder_charts(groups) | group_charts(groups, _own_charts(groups) | CHARTS)


def all_charts(groups: Groups, against: str = "steps") -> dict[str, Figure]:
    """Of all that was logged. Groups that would repeat a colour are hidden until their names are clicked."""
    charts = ladder_charts(groups, against) | group_charts(groups, every_chart(groups), against)
    charts = dict(sorted(charts.items(), key=lambda item: item[0] not in ("exploitability", "mean_score")))
    hidden = {as_text(name) for name in list(groups)[len(COLOURS) :]}
    for trace in (trace for chart in charts.values() for trace in chart["data"]):
        if trace["legendgroup"] in hidden:
            trace["visible"] = "legendonly"
    return charts


def group_charts(groups: Groups, charts: Mapping[str, Chart], against: str = "steps") -> dict[str, Figure]:
    """Like `run_charts`, where a name may stand for several seeds. `against` is steps, games or seconds."""
    places = {name: [column(lines, against) for lines in runs] for name, runs in groups.items()}
    figures, logged = {}, _logged(groups)
    for chart_id, whole in charts.items():
        chart = replace(whole, series={key: label for key, label in whole.series.items() if key in logged})
        if whole.series and set(chart.series) <= {"even_score"}:
            continue
        traces = _over_training(chart, groups, places) if chart.series else _by_move(groups)
        if traces:
            x_title = against if chart.series else "actions played"
            figures[chart_id] = figure(chart.title, chart.about, traces, x_title, chart.unit, **chart.y_axis)
            figures[chart_id]["layout"]["showlegend"] = len(groups) > 1 or len(whole.series) != 1
    return figures


def every_chart(groups: Groups) -> dict[str, Chart]:
    """A user's own charts, CHARTS, and then a plain chart for each other metric that was logged."""
    others = _logged(groups) - {
        *COUNTS,
        *LADDER_KEYS,
        *CHARTS,
        *(key for chart in CHARTS.values() for key in chart.series),
    }
    return _own_charts(groups) | CHARTS | _plain_charts(sorted(others)[:MOST_OTHER_CHARTS])


def _logged(groups: Groups) -> set[str]:
    return {key for runs in groups.values() for lines in runs for line in lines for key in line}


def _own_charts(groups: Groups) -> dict[str, Chart]:
    """What a user's own method logs, with its loss. An id must not be that of a chart in CHARTS."""
    names = own_metrics(_logged(groups))
    charts = _plain_charts([*names, "loss"] if names else [])
    return {f"own_{key}" if key in CHARTS else key: chart for key, chart in charts.items()}


def _plain_charts(keys: Iterable[str]) -> dict[str, Chart]:
    return {
        key: Chart(key.replace("_", " ").capitalize(), f"Logged as {key}.", "", {key: key}) for key in keys
    }


def band_chart(key: str, groups: Groups, against: str = "games") -> Figure:
    """One metric. For each group of runs, their mean, in a band from the lowest to the highest."""
    chart, traces = next(chart for chart in CHARTS.values() if key in chart.series), []
    for index, (name, runs) in enumerate(groups.items()):
        points = [_points(column(lines, against), column(lines, key), chart) for lines in runs]
        if points := [(x, y) for x, y in points if len(x)]:
            ends = max(x[0] for x, _ in points), min(x[-1] for x, _ in points)
            grid = np.unique(np.linspace(*ends, BAND_POINTS).round())
            values = np.array([_smoothed(x, y, grid) for x, y in points])
            traces += [
                band(grid, values.min(axis=0), values.max(axis=0), name, colour(index)),
                curve(grid, values.mean(axis=0), name, colour(index)) | {"showlegend": True},
            ]
    title = f"Score {chart.series[key]}" if key.startswith("score_vs_") else chart.title
    return figure(title, chart.about, traces, against, chart.unit, **chart.y_axis)


def ratings_chart(folders: Mapping[str, Path | None]) -> Figure | None:
    """Elo over training, for the runs whose snapshots have played a tournament; None if none has.

    A run with no folder still takes up a colour, so that each run has the same one in every chart.
    """
    traces = []
    for index, (name, folder) in enumerate(folders.items()):
        if folder and len(rows := _ratings(folder)):
            steps, elo, low, high = rows.T
            traces += [
                band(steps, low - elo[0], high - elo[0], name, colour(index)),
                curve(steps, elo - elo[0], name, colour(index)) | {"showlegend": len(folders) > 1},
            ]
    about = (
        "From a round robin of a run's own snapshots, with 95% intervals. "
        "Each run's first is set at 0, so heights do not compare runs."
    )
    return figure("Rating over training", about, traces, "steps", "Elo") if traces else None


def column(lines: Sequence[MetricsLine], key: str) -> Numbers:
    """One metric for each line; NaN where it is missing or no number."""
    return _numbers([line.get(key) for line in lines])


def _numbers(values: Iterable[Any]) -> Numbers:
    kept = [v if type(v) is float or (type(v) is int and v.bit_length() < 64) else np.nan for v in values]
    return np.array(kept, np.float64)


def _points(x: Numbers, y: Numbers, chart: Chart) -> tuple[Numbers, Numbers]:
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if chart.y_axis is LOG and len(y):  # A log axis has no place for 0, so it joins the lowest point.
        y = np.maximum(y, y[y > 0].min(initial=1))
    return x, y


def _over_training(chart: Chart, groups: Groups, places: dict[str, list[Numbers]]) -> list[Trace]:
    """One group's series differ in colour. With several, colour tells the group and dash the series."""
    traces, dashes = [], {}
    for group, (name, runs) in enumerate(groups.items()):
        named = False
        for series, (key, label) in enumerate(chart.series.items()):
            points = [
                _points(x, column(lines, key), chart) for x, lines in zip(places[name], runs, strict=True)
            ]
            if not (points := [(x, y) for x, y in points if len(x)]):
                continue
            if len(groups) == 1:
                traces += mean_curve(points, label, colour(series))
            else:
                traces += mean_curve(points, name, colour(group), DASHES[series])
                traces[-1]["showlegend"] = not named
                named, dashes[label] = True, DASHES[series]
    if len(chart.series) > 1:  # Entries of the legend alone.
        blank = {"x": [None], "y": [None], "mode": "lines"}
        traces += [
            curve(np.zeros(0), np.zeros(0), label, INK, dash) | blank for label, dash in dashes.items()
        ]
    return traces


def _by_move(groups: Groups) -> list[Trace]:
    """The latest profile of each group's first run, and for a group alone the first profile too."""
    traces = []
    for group, (name, runs) in enumerate(groups.items()):
        profiles = [found for line in runs[0] if type(found := line.get("entropy_by_move")) is list]
        shown = [(name, group, -1)] if len(groups) > 1 else [("latest", 0, -1), ("at the start", 1, 0)]
        for label, index, which in shown[: len(profiles)]:
            entropies = _numbers(profiles[which])
            if len(moves := np.flatnonzero(np.isfinite(entropies))):
                traces.append(curve(moves.astype(np.float64), entropies[moves], label, colour(index)))
    return traces


def _smoothed(x: Numbers, y: Numbers, grid: Numbers) -> Numbers:
    """Means of the points round each place on the grid. The first point stays: it is the untrained agent."""
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, x) + 1
    nearest[0] = 0
    counts = np.bincount(nearest)
    x, y = (np.bincount(nearest, values)[counts > 0] / counts[counts > 0] for values in (x, y))
    smooth: Numbers = np.interp(grid, x, y)
    return smooth


def _ratings(folder: Path) -> Numbers:
    """Rows of steps, Elo and its interval; none if the file is absent or damaged."""
    try:
        saved = json.loads((folder / RATINGS).read_bytes())["ratings"]
        rows = np.array([_numbers([row["steps"], row["elo"], *row["interval"]]) for row in saved])
        rows = rows.reshape(len(saved), 4)
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        return np.zeros((0, 4))
    whole: Numbers = rows[np.isfinite(rows).all(axis=1)]
    return whole
