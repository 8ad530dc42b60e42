"""Expected scores on a graph of states, by value iteration.

Each player maximises his own expected score. Between equal actions he hurries to the end of the game, unless
endless play would pay him more, and then he delays. Any tie that is left goes to the first action.

Components are solved from the end of the game backwards, so a state that cannot recur takes one backup.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Doubles, Ints
from sparring.cancelling import Cancelled, current_scope
from sparring.compiled.bits import is_set
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.search.exact.components import Components, components
from sparring.search.exact.whole_game import GraphColumn

CHANCE = -1  # In place of a mover.
ENDLESS = 1e12  # The length of play that never ends.
TIE, SETTLED = 1e-9, 1e-13  # As shares of the largest score.
SAME_LENGTH, SETTLED_LENGTH = 1e-6, 1e-2
MOST_SWEEPS = 100_000
DAMPED_EVERY = 8  # A half step now and then stops values from chasing each other round a cycle.


class Process(NamedTuple):
    """State s has the edges first_edges[s] to first_edges[s + 1]. A finished game has none."""

    first_edges: GraphColumn
    targets: GraphColumn
    probabilities: Doubles
    """Of each edge that chance takes."""
    movers: Ints
    values: Doubles
    """A row for each state: a column for each player's score, and then any others that are to be averaged."""
    lengths: Doubles
    """The expected number of actions left."""
    endless: Doubles
    """The row of values for play that never ends."""


def iterate(process: Process, scale: float, first: int = 0) -> bool:
    """Fill in the values and lengths of the unfinished states from `first` on. False if they never settle.

    `scale` is the size of the largest value.
    """
    order = components(process.first_edges, process.targets, first)
    return _solve(process, order, scale, np.empty_like(process.endless), current_scope().address)


@kernel
def _solve(process: Process, order: Components, scale: float, row: Doubles, cancelled: int) -> bool:
    for index in range(len(order.starts) - 1):
        states = order.nodes[order.starts[index] : order.starts[index + 1]]
        if process.first_edges[states[0]] == process.first_edges[states[0] + 1]:
            process.lengths[states[0]] = 0
        elif not _settle(process, states, scale, row, cancelled):
            return False
    return True


@inlined
def _settle(process: Process, states: GraphColumn, scale: float, row: Doubles, cancelled: int) -> bool:
    """Sweep one component. Lengths fall from ENDLESS, so they stay there just where best play never ends."""
    for state in states:
        copy_row(process.endless, process.values[state])
        process.lengths[state] = ENDLESS
    for sweep in range(1, MOST_SWEEPS):
        if is_set(cancelled):
            raise Cancelled
        change, rise, fall = _sweep(process, states, TIE * scale, 1.0 if sweep % DAMPED_EVERY else 0.5, row)
        if change > SETTLED * scale:
            continue
        if rise > SETTLED_LENGTH:  # They were found for actions that are no longer the best.
            for state in states:
                process.lengths[state] = ENDLESS
        elif fall <= SETTLED_LENGTH and not _deflate(process, states, TIE * scale):
            return True
    return False


@inlined
def _sweep(
    process: Process, states: GraphColumn, tie: float, step: float, row: Doubles
) -> tuple[float, float, float]:
    """Gives the largest change in a value, and the largest rise and fall in a length."""
    change = rise = fall = 0.0
    for state in states:
        is_chance = process.movers[state] == CHANCE
        after = _average(process, state, row) if is_chance else _choose(process, state, tie, row)
        for column in range(len(row)):
            error = row[column] - process.values[state, column]
            process.values[state, column] = row[column] - (1 - step) * error
            change = max(change, abs(error))
        length = min(after + 1, ENDLESS)
        rise, fall = max(rise, length - process.lengths[state]), max(fall, process.lengths[state] - length)
        process.lengths[state] = length
    return change, rise, fall


@inlined
def _average(process: Process, state: int, row: Doubles) -> float:
    """Write the mean of the successors' values to `row`, and give the mean of their lengths."""
    edges, length = range(process.first_edges[state], process.first_edges[state + 1]), 0.0
    for column in range(len(row)):
        total = 0.0
        for edge in edges:
            total += process.probabilities[edge] * process.values[process.targets[edge], column]
        row[column] = total
    for edge in edges:
        length += process.probabilities[edge] * process.lengths[process.targets[edge]]
    return length


@inlined
def _choose(process: Process, state: int, tie: float, row: Doubles) -> float:
    """Write the chosen successor's values to `row`, and give its length."""
    values, lengths, mover = process.values, process.lengths, process.movers[state]
    targets = process.targets[process.first_edges[state] : process.first_edges[state + 1]]
    best, chosen = targets[0], -1
    for target in targets:
        if values[target, mover] > values[best, mover]:
            best = target
    haste = 1 if values[best, mover] >= process.endless[mover] - tie else -1
    for target in targets:
        is_equal = values[target, mover] >= values[best, mover] - tie
        if is_equal and (chosen < 0 or haste * (lengths[chosen] - lengths[target]) > SAME_LENGTH):
            chosen = target
    for column in range(len(row)):  # Where a tie makes no real difference, it must not keep values jittering.
        differs = abs(values[chosen, column] - values[best, column]) > 2 * tie
        row[column] = values[chosen if differs else best, column]
    return float(lengths[chosen])


@inlined
def _deflate(process: Process, states: GraphColumn, tie: float) -> bool:
    """A cycle can keep alive a value that no way out of it earns. Reset those, and tell if there were any."""
    found = False
    for state in states:
        for column in range(len(process.endless) if process.lengths[state] == ENDLESS else 0):
            if abs(process.values[state, column] - process.endless[column]) > tie:
                process.values[state, column], found = process.endless[column], True
    return found
