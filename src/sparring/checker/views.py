"""What a network is shown: its faults, and whether it says who moves."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from sparring.arrays import Ints, States
from sparring.checker.sample import Fault, Sample
from sparring.compiled.failures import RuleError
from sparring.rules.batch import status, step, view
from sparring.rules.results import DRAW, ONGOING

MOST_HANDOVERS = 2000
AMBIGUOUS = (
    "Two positions have the same observation but different legal moves. "
    "Show the difference in a cell, or in one of extra_cells."
)


def hidden_state(sample: Sample, sees_mover: bool) -> Iterator[Fault]:
    nodes, ongoing = sample.nodes, sample.ongoing
    if len(sample.first_seen) == 1:
        for node in sample.shallowest(ongoing & (nodes.states != nodes.states[0]).any(axis=1)):
            message = "The observation never changes. observe must write the position into `cells`."
            yield Fault("constant-observation", message, sample.moves(node))
        return
    alike = sample.looking_like(nodes.cells)
    confused = ongoing & (nodes.masks != nodes.masks[alike]).any(axis=1)
    if sees_mover or has_fixed_side(sample):
        confused &= nodes.movers == nodes.movers[alike]
    for node in sample.shallowest(confused):
        yield Fault("ambiguous-observation", AMBIGUOUS, sample.moves(node), sample.moves(alike[node]))


def has_fixed_side(sample: Sample) -> bool:
    """Whether both players see the board alike, although their moves differ. In Nim, for one, they do not."""
    nodes = sample.nodes
    handovers = sample.by_depth[(nodes.movers != nodes.movers[nodes.parents])[sample.by_depth]]
    if len(sample.first_seen) < 2 or not len(handovers):
        return False
    handovers = handovers[:: 1 + len(handovers) // MOST_HANDOVERS]
    exposing = handovers[:0]
    with suppress(RuleError):  # The rules need not cope with states that no game reaches.
        swapped = _with_other_mover(sample, handovers)
        exposing = _by_colour(sample, handovers) if swapped is None else _by_swap(sample, handovers, swapped)
    return bool(len(exposing))


def _with_other_mover(sample: Sample, handovers: Ints) -> States | None:
    """The state before each handover, but with the other player to move, if one number says who moves."""
    before, after = sample.nodes.states[sample.nodes.parents[handovers]], sample.nodes.states[handovers]
    for column in (before != after).all(axis=0).nonzero()[0]:
        swapped = before.copy()
        swapped[:, column] = after[:, column]
        if np.array_equal(status(sample.game, swapped).movers, sample.nodes.movers[handovers]):
            return swapped
    return None


def _by_swap(sample: Sample, handovers: Ints, swapped: States) -> Ints:
    """If the swap never shows in the observation: the handovers where it changes what the action does."""
    game, nodes = sample.game, sample.nodes
    seen, parents = view(game, swapped), nodes.parents[handovers]
    if not np.array_equal(seen.cells, nodes.cells[parents]):
        return handovers[:0]
    same_mask = (seen.masks == nodes.masks[parents]).all(axis=1)
    differs = ~same_mask & seen.masks.any(axis=1)
    played = handovers[same_mask]
    after, outcomes = step(game, swapped[same_mask], nodes.actions[played])
    both_go_on = (outcomes == ONGOING) & sample.ongoing[played]
    same_winner = (outcomes == nodes.outcomes[played]) & (outcomes != ONGOING) & (outcomes != DRAW)
    differs[same_mask] = same_winner | both_go_on & (view(game, after).cells != nodes.cells[played]).any(
        axis=1
    )
    exposing: Ints = handovers[differs]
    return exposing


def _by_colour(sample: Sample, handovers: Ints) -> Ints:
    """Where the board itself says who moves: the handovers, if the players never change a cell alike."""
    nodes, parents = sample.nodes, sample.nodes.parents[handovers]
    before, after = nodes.cells[parents].astype(np.int64), nodes.cells[handovers]
    first, second = (
        set((before * 256 + after)[(before != after) & (nodes.movers[parents] == player)[:, None]].tolist())
        for player in (0, 1)
    )
    apart = first and second and first.isdisjoint(second) and not sample.game.extra_cells
    return handovers if apart else handovers[:0]
