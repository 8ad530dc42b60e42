"""Exact scores from the best source at hand: a game's outside solver, its endgame tables, or the solver."""

from dataclasses import dataclass
from itertools import chain
from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, Mask, States
from sparring.errors import UserError
from sparring.rules.batch import Successors, status
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING
from sparring.search.exact.endgame_tables import endgames_of, keeps_rules_for, table_scores
from sparring.search.exact.null_window import Prover
from sparring.search.exact.solver import Solution, shared_table
from sparring.search.exact.transpositions import new_table
from sparring.search.scores import PUBLIC_WIN, WIN, backed_up, final_scores, rescaled
from sparring.tasks import Progress, TimeLimit, run_tasks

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
    def __init__(
        self, why: str = "The solver ran out of time.", row: int = 0, is_for_time: bool = True
    ) -> None:
        super().__init__(why)
        self.row, self.is_for_time = row, is_for_time


class Exact(NamedTuple):
    scores: Ints
    """As in search/scores.py; 0 where unknown."""
    known: Mask


def exact_scores(
    game: Game, states: States, effort: Effort, progress: Progress | None = None, within: Ints | None = None
) -> Exact:
    """Each state's score for its mover. With `within`, the solver looks only so many turns ahead."""
    movers, outcomes, _ = status(game, states)
    found = Exact(final_scores(movers, outcomes), outcomes != ONGOING)
    if endgames_of(game) and not found.known.all():
        found = Exact(*table_scores(game, states, progress))
    if not (rows := np.flatnonzero(~found.known).tolist()):
        return found
    outside = game.outside_solver() if keeps_rules_for(game, "outside_solver") else None
    done = 0

    def ask_outside(row: int) -> None:
        assert outside
        with limit.applied():
            found.scores[row] = rescaled(outside(states[row : row + 1]), PUBLIC_WIN, WIN)[0]
            found.known[row] = True

    def search(row: int) -> None:
        table = new_table(1 << (effort.nodes // 2).bit_length()) if effort.nodes else shared_table(game)
        solution = Solution(game, states[row], int(movers[row]), table)
        turns = None if within is None else int(within[row])
        with limit.applied():
            _work(solution, effort, turns, progress if len(rows) == 1 else None)
        found.scores[row], found.known[row] = solution.score, solution.known

    def solve(some: list[int]) -> None:
        nonlocal done
        for row in some:
            (ask_outside if outside else search)(row)
            if effort.insist and not found.known[row]:
                raise Unsolved(row=row)
            done += 1
            if progress:
                progress("Solving", done / len(rows))

    if not outside and effort.seconds < inf:
        Prover(game, states[0], new_table(1)).go_on(0, 0, nodes=0)  # So that compiling is not timed.
    with TimeLimit(effort.seconds) as limit:
        # An outside solver works on one state at a time, and waiting for it must not count as trying.
        run_tasks(solve, [rows] if outside else [[row] for row in rows])
    return found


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


def _work(solution: Solution, effort: Effort, within: int | None, progress: Progress | None) -> None:
    """Until the answer is found or the nodes are spent. The caller keeps the time."""
    most_nodes, start = effort.nodes or inf, perf_counter()
    most_listed = int(min(MOST_LISTED, effort.seconds * LISTED_A_SECOND, most_nodes))
    result = solution.prove_result(most_listed) if within is None else solution.prove_within(within)
    for _ in chain(result, solution.prove_distance() if effort.distances else ()):
        if solution.nodes >= most_nodes:
            return
        if progress:
            spent = max((perf_counter() - start) / effort.seconds, solution.nodes / most_nodes)
            progress(f"Solving: {solution.nodes / 1e6:.1f} million nodes", min(spent, 1.0))
