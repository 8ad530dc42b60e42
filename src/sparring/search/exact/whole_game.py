"""Solving a small game whole: list every reachable state, then work back from the ends.

Unlike a search, this proves draws in games that can go round in circles.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, State, States
from sparring.rules.batch import status
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING
from sparring.rules.successors import after_actions
from sparring.search.scores import backed_up, final_scores

STATES_A_BATCH = 4096


class Graph(NamedTuple):
    """States, the root first, and the legal actions between them as edges sorted by source."""

    states: States
    sources: Ints
    actions: Ints
    targets: Ints


def reachable(game: Game, root: State, most: int) -> Graph | None:
    """Everything reachable from `root`, breadth first; None if that is over `most` states."""
    numbers, waiting, done = {root.tobytes(): 0}, [root.tobytes()], 0
    edges = []
    while batch := waiting[done : done + STATES_A_BATCH]:
        after = after_actions(game, _as_states(batch))
        keys = after.states.view(f"V{root.nbytes}").ravel().tolist()
        for key in keys:
            if key not in numbers:
                numbers[key] = len(waiting)
                waiting.append(key)
        if len(waiting) > most:
            return None
        edges.append((after.rows + done, after.actions, np.array([numbers[key] for key in keys], np.int64)))
        done += len(batch)
    return Graph(_as_states(waiting), *map(np.concatenate, zip(*edges, strict=True)))


def graph_scores(game: Game, graph: Graph) -> tuple[Ints, Ints]:
    """The exact score of each state and of each edge. What nobody can force to an end is a draw."""
    movers, outcomes, mid_turn = status(game, graph.states)
    scores = np.where(outcomes == ONGOING, 0, final_scores(movers, outcomes))
    sources, first_edges = np.unique(graph.sources, return_index=True)
    sides = movers[graph.sources], mid_turn[graph.sources], movers[graph.targets]
    while True:  # Round n finds the wins and losses that take n actions.
        edge_scores = backed_up(*sides, scores[graph.targets])
        best = np.maximum.reduceat(edge_scores, first_edges)
        if np.array_equal(best, scores[sources]):
            return scores, edge_scores
        scores[sources] = best


def _as_states(keys: list[bytes]) -> States:
    return np.frombuffer(bytearray().join(keys), np.int64).reshape(len(keys), -1)
