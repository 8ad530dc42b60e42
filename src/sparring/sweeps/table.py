"""The table that ranks variants by strength, and the warnings that go with it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sparring.judge.intervals import Z
from sparring.sweeps.statistics import Rated, estimate, interval, is_clearly_above
from sparring.sweeps.trials import Measure, Trial, Trials
from sparring.training.rating import rating_of

BY_TOURNAMENT = "Elo comes from games between the runs' final agents, with their mean at 0."
BY_OWN_RATING = "Elo is each run's own last rating, with random at 0."


@dataclass(frozen=True)
class Spread:
    """One figure over a variant's seeds: its mean, its lowest and its highest."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Row:
    """One variant, which is one choice of settings, over all of its seeds."""

    arm: str
    """The name that its runs' folders start with."""
    label: str
    rank: int | None
    """1 is the strongest. None if no run of it could be rated."""
    elo: float | None
    interval: tuple[float, float] | None
    """The 95% interval of `elo`. It takes two seeds."""
    clearly_above: list[int]
    """The ranks of the variants that it leads by more than luck explains."""
    elos: list[float]
    """Of each seed that was rated."""
    figures: dict[str, Spread | None]
    diagnoses: dict[str, int]
    """On how many seeds each one fired."""
    runs: list[Path]


def own_ratings(groups: Trials) -> dict[Path, Rated]:
    """What the runs measured as they trained. That takes no more games, but is rougher than a tournament."""
    found = {trial.run.folder: rating_of(trial.lines) for trials in groups.values() for trial in trials}
    return {folder: Rated(each.elo, each.margin / Z) for folder, each in found.items() if each}


def table_of(
    labels: Mapping[str, str],
    groups: Trials,
    ratings: Mapping[Path, Rated],
    columns: Sequence[Measure],
) -> list[Row]:
    """A row for each group of seeds, in the order given."""
    rated = {
        name: [ratings[trial.run.folder] for trial in trials if trial.run.folder in ratings]
        for name, trials in groups.items()
    }
    means = {name: estimate(runs) for name, runs in rated.items() if runs}
    ranks = {name: rank for rank, name in enumerate(sorted(means, key=lambda name: -means[name].mean), 1)}

    def clearly_above(name: str) -> list[int]:
        below = list(ranks)[ranks.get(name, len(ranks)) :]
        return [ranks[each] for each in below if is_clearly_above(means[name], means[each], len(ranks) - 1)]

    return [
        Row(
            arm=name,
            label=labels[name],
            rank=ranks.get(name),
            elo=means[name].mean if name in means else None,
            interval=interval(means[name]) if name in means else None,
            clearly_above=clearly_above(name),
            elos=[run.elo for run in rated[name]],
            figures={column.name: _spread(column, trials) for column in columns},
            diagnoses=dict(Counter(found for trial in trials for found in trial.diagnoses)),
            runs=[trial.run.folder for trial in trials],
        )
        for name, trials in groups.items()
    ]


def by_rank(table: Sequence[Row]) -> list[Row]:
    return sorted(table, key=lambda row: row.rank or len(table) + 1)


def noise_warnings(table: Sequence[Row]) -> list[str]:
    """Where the order of the table may be luck."""
    ranked = [row for row in by_rank(table) if row.rank]
    if len(ranked) < 2:
        return []
    if all(len(row.elos) == 1 for row in ranked):
        return ["With one seed each, any of these differences may be within the noise. Add seeds."]
    warnings, leader = [], ranked[0]
    if rivals := [rank for rank in range(2, len(ranked) + 1) if rank not in leader.clearly_above]:
        behind = f"ranks {_ranges(rivals)}" if rivals[1:] else ranked[rivals[0] - 1].label
        warnings.append(f"The lead of {leader.label} over {behind} is within the noise: it may be luck.")
    if ties := [f"{a.rank} and {b.rank}" for a, b in pairwise(ranked[1:]) if b.rank not in a.clearly_above]:
        warnings.append(f"The gaps between these ranks are within the noise: {'; '.join(ties)}.")
    if warnings:
        warnings[-1] += " More seeds would narrow the intervals."
    return warnings


def in_words(table: Sequence[Row], columns: Sequence[Measure]) -> dict[str, list[str]]:
    """The ranked table as the terminal and the page show it: each heading with its cells, if it has any."""
    rows = by_rank(table)
    cells = {
        "rank": [str(row.rank or "") for row in rows],
        "variant": [row.label for row in rows],
        "Elo": ["" if row.elo is None else f"{round(row.elo):+}" for row in rows],
        "95% interval": [" to ".join(f"{round(end):+}" for end in row.interval or ()) for row in rows],
        "clearly above": [_ranges(row.clearly_above) for row in rows],
        "seeds": [str(len(row.runs)) for row in rows],
    }
    for name, form, _ in columns:
        cells[name] = [format(spread.mean, form) if (spread := row.figures[name]) else "" for row in rows]
    cells["diagnoses"] = [
        ", ".join(f"{name.replace('_', ' ')} ({seeds})" for name, seeds in row.diagnoses.items())
        for row in rows
    ]
    return {heading: column for heading, column in cells.items() if any(column)}


def for_page(
    table: Sequence[Row], columns: Sequence[Measure], rated_by: str, warnings: list[str]
) -> dict[str, Any]:
    """What the templates' `ranked_table` takes. The page has room for each figure's range over the seeds."""
    ranges = {
        name: [
            f"{each.low:{form}} to {each.high:{form}}" if (each := row.figures[name]) and row.runs[1:] else ""
            for row in by_rank(table)
        ]
        for name, form, _ in columns
    }
    return {"cells": in_words(table, columns), "ranges": ranges, "rated_by": rated_by, "warnings": warnings}


def _spread(measure: Measure, trials: Sequence[Trial]) -> Spread | None:
    values = measure.across(trials)
    if not trials or np.isnan(values).any():
        return None
    return Spread(float(values.mean()), float(values.min()), float(values.max()))


def _ranges(ranks: Sequence[int]) -> str:
    """Such as "2, 4-7"."""
    firsts, lasts = ([rank for rank in ranks if rank + step not in ranks] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
