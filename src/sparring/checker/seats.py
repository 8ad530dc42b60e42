"""Whether a network must be told who moves."""

from contextlib import suppress
from itertools import combinations

import numpy as np

from sparring.arrays import Doubles, Ints, States
from sparring.checker.playouts import played_out
from sparring.checker.sample import Sample
from sparring.compiled.failures import RuleError
from sparring.rules.batch import status, step, view
from sparring.rules.kinds import kind_of
from sparring.rules.results import DRAW, ONGOING

MOST_HANDOVERS, MOST_PAIRS = 2000, 64


def seat_matters(sample: Sample) -> bool:
    """Whether the same cells mean something else to another player."""
    nodes, kind = sample.nodes, kind_of(sample.game)
    if kind.players == 1 or kind.is_hidden:  # A player who knows little else still knows his seat.
        return kind.players > 1
    alike = sample.first_with(np.column_stack([nodes.cells, nodes.by_chance]))
    in_other_seat = sample.ongoing & (nodes.movers != nodes.movers[alike])
    if (in_other_seat & sample.chooses & (nodes.masks != nodes.masks[alike]).any(axis=1)).any():
        return True
    if _has_fixed_side(sample):
        return True
    pairs = np.array(sample.shallowest(in_other_seat, MOST_PAIRS), np.int64)
    return not kind.is_classic and not np.allclose(
        _shares(sample, pairs), _shares(sample, alike[pairs]), equal_nan=True
    )


def _shares(sample: Sample, nodes: Ints) -> Doubles:
    """The scores of a random game from each node, in the order of play from its mover on."""
    players = sample.game.players
    paid = played_out(sample.game, sample.nodes.states[nodes], np.arange(len(nodes)))
    return np.take_along_axis(paid, (sample.nodes.movers[nodes, None] + np.arange(players)) % players, axis=1)


def _has_fixed_side(sample: Sample) -> bool:
    """Whether all players see the board alike, although their moves differ. In Nim, for one, they do not."""
    nodes = sample.nodes
    handovers = sample.by_depth[(nodes.movers != nodes.movers[nodes.parents])[sample.by_depth]]
    if sample.is_blank or not len(handovers):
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
    showing = (seen.cells != nodes.cells[parents]).any(axis=0)
    if showing.sum() > (0 if kind_of(game).is_classic else 1):  # One cell may count the turns.
        return handovers[:0]
    same_mask = (seen.masks == nodes.masks[parents]).all(axis=1)
    differs = ~same_mask & seen.masks.any(axis=1)
    played = handovers[same_mask]
    after, outcomes = step(game, swapped[same_mask], nodes.actions[played])
    both_go_on = (outcomes == ONGOING) & sample.ongoing[played]
    same_winner = (outcomes == nodes.outcomes[played]) & (outcomes != ONGOING) & (outcomes != DRAW)
    looks_other = ((view(game, after).cells != nodes.cells[played]) & ~showing).any(axis=1)
    differs[same_mask] = same_winner | both_go_on & looks_other
    exposing: Ints = handovers[differs]
    return exposing


def _by_colour(sample: Sample, handovers: Ints) -> Ints:
    """Where the board itself says who moves: the handovers, if the players never change a cell alike."""
    nodes, parents = sample.nodes, sample.nodes.parents[handovers]
    if sample.game.extra_cells and kind_of(sample.game).is_classic:
        return handovers[:0]
    board = nodes.cells[:, : sample.game.layout.squares]
    before, after = board[parents].astype(np.int64), board[handovers]
    changes = [
        set((before * 256 + after)[(before != after) & (nodes.movers[parents] == player)[:, None]].tolist())
        for player in range(sample.game.players)
    ]
    apart = all(changes) and all(one.isdisjoint(other) for one, other in combinations(changes, 2))
    return handovers if apart else handovers[:0]
