"""Faults in what a network is shown: observations and symmetries."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from sparring.arrays import Ints, States
from sparring.checker.sample import Fault, Sample, row_keys
from sparring.compiled.failures import RuleError
from sparring.rules.batch import status, step, view
from sparring.rules.naming import named_moves
from sparring.rules.results import DRAW, ONGOING

MOST_HANDOVERS = 2000


def hidden_state(sample: Sample) -> Iterator[Fault]:
    nodes, ongoing = sample.nodes, sample.ongoing
    if len(sample.first_seen) == 1:
        for node in sample.shallowest(ongoing & (nodes.states != nodes.states[0]).any(axis=1)):
            message = "The observation never changes. observe must write the position into `cells`."
            yield Fault("constant-observation", message, sample.moves(node))
        return
    alike = sample.looking_like(nodes.cells)
    for node in sample.shallowest(ongoing & (nodes.masks != nodes.masks[alike]).any(axis=1)):
        message = (
            "Two positions have the same observation but different legal moves. "
            "Show the difference in a cell, or in one of extra_cells."
        )
        yield Fault("ambiguous-observation", message, sample.moves(node), sample.moves(alike[node]))


def wrong_side(sample: Sample) -> Iterator[Fault]:
    """An observation may ignore who moves only if the rules do, as in Nim."""
    nodes = sample.nodes
    handovers = sample.by_depth[(nodes.movers != nodes.movers[nodes.parents])[sample.by_depth]]
    if len(sample.first_seen) < 2 or not len(handovers):
        return
    handovers = handovers[:: 1 + len(handovers) // MOST_HANDOVERS]
    exposing = handovers[:0]
    with suppress(RuleError):  # The rules need not cope with states that no game reaches.
        swapped = _with_other_mover(sample, handovers)
        exposing = _by_colour(sample, handovers) if swapped is None else _by_swap(sample, handovers, swapped)
    for node in exposing[:1].tolist():
        message = (
            "The observation is not from the mover's side: it shows a board the same way to both players, "
            "though their moves do different things. Write the mover's pieces as 1 and the other's as 2, "
            "or the mover's half of the board first."
        )
        yield Fault("wrong-side", message, sample.moves(node))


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


def false_symmetries(sample: Sample, notes: list[str]) -> Iterator[Fault]:
    """The first symmetry that is false. Those that cannot be tested in full go in `notes`."""
    nodes, untested = sample.nodes, []
    for number, (cells, actions) in enumerate(zip(*sample.game.symmetry_tables, strict=True)):
        if number == 0:
            continue
        image = _image_of_start(sample, cells)
        if image is None:
            untested.append(str(number))
        elif fault := _play_in_step(sample, number, image):
            yield fault
            return
        images = sample.looking_like(nodes.cells[:, cells])
        unlike = (nodes.masks[images] != nodes.masks[:, actions]).any(axis=1)
        for node in sample.shallowest(sample.ongoing & (images >= 0) & unlike):
            message = (
                f"Symmetry {number} is false: a position and its image do not have matching legal moves."
            )
            yield Fault("false-symmetry", message, sample.moves(node), sample.moves(images[node]))
            return
    if untested:
        notes.append(
            f"Symmetries that move the start ({', '.join(untested)}) were tested only on positions "
            "whose images also came up."
        )


def _image_of_start(sample: Sample, order: Ints) -> States | None:
    """A state that looks like the start's image: the start, or the start with its board rearranged."""
    nodes = sample.nodes
    start, wanted = nodes.states[:1], nodes.cells[:1, order]
    if np.array_equal(nodes.cells[:1], wanted):
        return start
    size = len(order) - sample.game.extra_cells
    if size > start.shape[1] or order[:size].max() >= size:
        return None
    # Safe only if the state is the board, then numbers that cannot depend on where the pieces are.
    when = np.column_stack([nodes.depths, nodes.movers])[sample.ongoing]
    rest = np.column_stack([when, nodes.states[sample.ongoing, size:]])
    if len(set(row_keys(rest))) > len(set(row_keys(when))):
        return None
    image = np.column_stack([start[:, order[:size]], start[:, size:]])
    with suppress(RuleError):
        if np.array_equal(view(sample.game, image).cells, wanted):
            return image
    return None


def _play_in_step(sample: Sample, number: int, image_of_start: States) -> Fault | None:
    """Play the image of every line, and compare each position with its image."""
    game, nodes = sample.game, sample.nodes
    cells, actions = (table[number] for table in game.symmetry_tables)
    image_action = actions.argsort()
    images = np.tile(image_of_start, (len(nodes.states), 1))
    for level in np.split(sample.by_depth, np.flatnonzero(np.diff(nodes.depths[sample.by_depth])) + 1):
        if level[0] != 0:
            images[level] = step(game, images[nodes.parents[level]], image_action[nodes.actions[level]])[0]
        seen, found = view(game, images[level]), status(game, images[level])
        differences = {
            "outcomes": found.outcomes != nodes.outcomes[level],
            "movers": found.movers != nodes.movers[level],
            "observations": (seen.cells != nodes.cells[level][:, cells]).any(axis=1),
            "legal moves": (seen.masks != nodes.masks[level][:, actions]).any(axis=1),
        }
        for what, differs in differences.items():
            for node in level[differs & (sample.ongoing[level] | (what == "outcomes"))][:1].tolist():
                message = f"Symmetry {number} is false: a position and its image do not have matching {what}."
                mirrored = None
                if np.array_equal(image_of_start, nodes.states[:1]):
                    mirrored = named_moves(game, image_action[nodes.actions[sample.line(node)[1:]]].tolist())
                return Fault("false-symmetry", message, sample.moves(node), mirrored)
    return None
