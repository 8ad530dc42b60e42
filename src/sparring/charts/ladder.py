"""A run's strength over time, from one fit of all its matches, so later games also correct earlier points."""

from collections.abc import Mapping, Sequence

import numpy as np

from sparring.charts.figures import GRID, INK, Figure, band, colour, curve, figure, mean_curve
from sparring.judge.intervals import Z
from sparring.judge.ratings import ELO_A_LOGIT
from sparring.training.history import RUNGS, History, Result, history_of, kind_in, results_in
from sparring.training.run import MetricsLine

RATING = (
    "With no search, from its games against mcts, random and its own past. Random is at 0. "
    "The band is a 95% interval for its lead over the nearest mcts."
)
RATING_IF_HIDDEN = (
    "From its games against random and its own past, with a 95% interval. Random is at 0. It can fall in a "
    "healthy run: the play that is hardest to exploit is not the play that takes most from a weak player."
)
WORTH = (
    "The playouts at which mcts is the agent's equal, with a 95% interval. It is dotted where the "
    "figure is an extrapolation: there was no time to play so strong an mcts."
)
LADDER_KEYS = ("game_kind", "matches", "rating", "worth")
"""The metrics that these charts stand for."""


class _Curves:
    """Of one run. `elo` and `worth` each have a row of estimates, and rows for its interval's ends."""

    def __init__(self, lines: Sequence[MetricsLine], results: tuple[Result, ...], against: str) -> None:
        self.history = history = history_of(results)
        self.has_ladder = not kind_in(lines).is_hidden
        places = {
            int(line["steps"]): min(max(line[against], 0), 2**63) for line in lines if "matches" in line
        }
        measured = {history.player_at(result.steps): places[result.steps] for result in results}
        self.x = np.array(list(measured.values()), np.float64)
        errors = np.array([_error(history, player, self.has_ladder) for player in measured])
        self.elo = ELO_A_LOGIT * (history.strengths[list(measured)] + np.outer((0, -Z, Z), errors))
        worth = np.array([[history.worth(player, z) for player in measured] for z in (0, -Z, Z)])
        self.worth = worth.clip(max=10 * max(worth[0].max(), history.reach))


def ladder_charts(
    groups: Mapping[str, Sequence[Sequence[MetricsLine]]], against: str = "steps"
) -> dict[str, Figure]:
    """Empty if no run has logged its matches. Runs that share a name get their mean and their range."""
    ratings, worths, fitted = [], [], []
    for index, (name, group) in enumerate(groups.items()):
        ink = colour(index)
        runs = [_Curves(lines, results, against) for lines in group if (results := results_in(lines))]
        laddered = [run for run in runs if run.has_ladder]
        if len(runs) > 1:
            ratings += mean_curve([(run.x, run.elo[0]) for run in runs], name, ink)
            worths += mean_curve([(run.x, run.worth[0]) for run in runs], name, ink) if laddered else []
        elif runs:
            x, elo, worth = runs[0].x, runs[0].elo, runs[0].worth
            played = np.logical_and.accumulate(worth[0] <= runs[0].history.reach)
            ratings += [band(x, elo[1], elo[2], name, ink), curve(x, elo[0], name, ink)]
            worth_traces = [
                band(x, worth[1], worth[2], name, ink),
                curve(x, worth[0], name, ink, "dot"),
                curve(x[played], worth[0, played], name, ink) | {"showlegend": False, "hoverinfo": "skip"},
            ]
            worths += worth_traces if laddered else []
        fitted += runs
    if not fitted:
        return {}
    charts = {"rating": figure("Rating", RATING if worths else RATING_IF_HIDDEN, ratings, against, "Elo")}
    if worths:
        charts["worth"] = figure("Worth", WORTH, worths, against, "mcts playouts", type="log", dtick=1)
    for chart in charts.values():
        chart["layout"]["showlegend"] = len(groups) > 1
        if any(len(group) > 1 for group in groups.values()):
            chart["layout"]["meta"]["about"] += " For several seeds, the band is their range instead."
    if len(fitted) == 1:  # Each run has its own fit of the ladder.
        charts["rating"]["layout"]["shapes"] = _rungs(fitted[0].history)
    return charts


def _error(history: History, player: int, has_ladder: bool) -> float:
    leads, errors = history.leads(player)
    return float(errors[abs(leads[: len(RUNGS)]).argmin() if has_ladder else 0])


def _rungs(history: History) -> list[Figure]:
    """A labelled line for each power of ten that is within reach."""
    label = {"textposition": "end", "yanchor": "top", "font": {"size": 10, "color": INK}}
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"color": GRID, "dash": "dash"}}
    return [
        across | {"y0": elo, "y1": elo, "label": label | {"text": f"mcts@{rung}"}}
        for rung, elo in zip(RUNGS[3::3], (ELO_A_LOGIT * history.strengths[3::3]).tolist(), strict=False)
        if rung <= history.reach
    ]
