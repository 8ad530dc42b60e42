"""Reading a finished search: the values of the root's actions, and the line that it expects."""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Floats, Ints
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, choices, mid_turn, outcome, play
from sparring.rules.contract import Game
from sparring.rules.results import ONGOING
from sparring.search.guided.graph import NONE, OPEN, Cursor, Graph, widened

LONGEST_SHOWN = 64
VISIT_BONUS = 0.04  # In the final choice, for each unit of log(visits): a value is surer with more visits.


class Conclusions(NamedTuple):
    """For each state's mover."""

    visits: Floats  # (states, actions)
    action_values: Floats  # (states, actions); NaN where illegal or never tried
    lines: Ints  # (states, LONGEST_SHOWN): the actions expected, then NONE. The first is the choice.
    scores: Ints  # exact, or OPEN


def joined(parts: list[Conclusions]) -> Conclusions:
    return parts[0] if len(parts) == 1 else Conclusions(*map(np.concatenate, zip(*parts, strict=True)))


def conclusions(game: Game, graph: Graph, roots: Ints, cursor: Cursor) -> Conclusions:
    count = len(roots)
    found = Conclusions(
        np.zeros((count, game.actions), np.float32),
        np.full((count, game.actions), np.nan, np.float32),
        np.full((count, LONGEST_SHOWN), NONE),
        np.full(count, OPEN),
    )
    _conclude(game.rules, graph, roots.copy(), cursor, found)
    return found


@kernel
def _conclude(rules: Rules, graph: Graph, roots: Ints, cursor: Cursor, found: Conclusions) -> None:
    for row, index in enumerate(roots):
        root = graph.nodes[index]
        for edge in graph.edges[root.first : root.first + root.count]:
            found.visits[row, edge.action] = edge.visits
            found.action_values[row, edge.action] = edge.value if edge.score == OPEN else np.sign(edge.score)
        if root.score != OPEN:
            earlier_turns = root.turn - (not mid_turn(rules, graph.states[index]))
            found.scores[row] = root.score + np.sign(root.score) * earlier_turns
        _write_line(rules, graph, index, cursor, found.lines[row])


@inlined
def _write_line(rules: Rules, graph: Graph, index: int, cursor: Cursor, line: Ints) -> None:
    state, spare, mask = cursor
    copy_row(graph.states[index], state)
    for length in range(len(line)):
        if outcome(rules, state) != ONGOING:
            return
        if length and choices(rules, state, mask) == 1:
            line[length] = nth_true(mask, 0)
        elif index == NONE:
            return
        else:
            edge = graph.edges[_best_edge(graph, index)]
            line[length], index = edge.action, edge.child
        copy_row(state, spare)
        play(rules, spare, line[length], state)


@inlined
def _best_edge(graph: Graph, index: int) -> int:
    node, best, chosen = graph.nodes[index], -np.inf, widened(graph.nodes[index].first)
    for place in range(node.first, node.first + node.count):
        edge = graph.edges[place]
        if edge.score != OPEN:  # The fastest win, the slowest loss; a draw is as sure as can be.
            merit = float(edge.score)
        elif np.isnan(edge.value):
            merit = edge.prior - 10.0
        else:
            merit = edge.value + VISIT_BONUS * np.log((edge.visits + 1) / (node.visits + 1))
        if merit > best:
            best, chosen = merit, place
    return int(chosen)
