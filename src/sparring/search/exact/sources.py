"""Exact scores from the best source at hand: a game's outside solver, its endgame tables, or the solver."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, Mask, States
from sparring.errors import UserError
from sparring.rules.batch import status
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING
from sparring.rules.successors import Successors
from sparring.search.exact.endgame_tables import endgame_scores
from sparring.search.exact.null_window import new_table
from sparring.search.exact.solver import Solution, shared_table
from sparring.search.scores import backed_up, final_scores
from sparring.tasks import Progress, Task, run_tasks

MOST_LISTED = 500_000
LISTED_A_SECOND = 50_000


@dataclass(frozen=True)
class Effort:
    """How hard the solver tries on each state."""

    seconds: float = inf
    nodes: int | None = None
    """With this limit, each state has a table of its own, so that what is solved never varies."""
    distances: bool = False
    """Whether to find how long wins take. Otherwise they may score UNTIMED."""
    insist: bool = False
    """Whether to raise `Unsolved` at the first state that stays unknown."""

    def __post_init__(self) -> None:
        if not self.seconds > 0:
            raise UserError(f"The time limit must be above 0 seconds, not {self.seconds:g}.")


class Unsolved(UserError):
    def __init__(self, row: int) -> None:
        super().__init__("The solver ran out of time.")
        self.row = row


class Exact(NamedTuple):
    scores: Ints
    """As in search/scores.py; 0 where unknown."""
    known: Mask


def exact_scores(
    game: Game, states: States, effort: Effort, progress: Progress | None = None, within: Ints | None = None
) -> Exact:
    """Each state's score for its mover. With `within`, the solver looks only so many turns ahead."""
    movers, outcomes, _ = status(game, states)
    known = outcomes != ONGOING
    scores = np.where(known, final_scores(movers, outcomes), 0)
    if game.endgames is not None and not known.all():
        scores, known = endgame_scores(game, states, progress)
    rows = np.flatnonzero(~known).tolist()
    outside = game.outside_solver() if rows else None
    done = 0

    def solve(row: int) -> Task:
        nonlocal done
        if outside:
            scores[row], known[row] = outside(states[row : row + 1])[0], True
        else:
            table = new_table(1 << (effort.nodes // 2).bit_length()) if effort.nodes else shared_table(game)
            solution = Solution(game, states[row], int(movers[row]), table)
            for spent in _work(solution, effort, None if within is None else int(within[row])):
                if progress and len(rows) == 1:
                    progress(f"Solving: {solution.nodes / 1e6:.1f} million nodes", spent)
                yield
            scores[row], known[row] = solution.score, solution.known
            if effort.insist and not solution.known:
                raise Unsolved(row)
        done += 1
        if progress:
            progress("Solving", done / len(rows))

    run_tasks([solve(row) for row in rows])
    return Exact(scores, known)


def successor_scores(
    game: Game,
    states: States,
    after: Successors,
    effort: Effort,
    progress: Progress | None = None,
    within: Ints | None = None,
) -> Exact:
    """The score of each successor for the mover of the state that it follows."""
    found = exact_scores(game, after.states, effort, progress, None if within is None else within[after.rows])
    before, owners = status(game, states[after.rows]), status(game, after.states).movers
    return Exact(backed_up(before.movers, before.mid_turn, owners, found.scores), found.known)


def _work(solution: Solution, effort: Effort, within: int | None) -> Iterator[float]:
    """Work until the effort is spent, yielding the fraction that is."""
    most_listed = int(min(MOST_LISTED, effort.seconds * LISTED_A_SECOND, effort.nodes or inf))
    start = inf
    for _ in solution.work(effort.distances, within, most_listed):
        start = min(start, perf_counter())  # After the first slice, so that compiling is not counted.
        spent = max((perf_counter() - start) / effort.seconds, solution.nodes / (effort.nodes or inf))
        if spent >= 1:
            return
        yield spent
