"""Faults in the symmetries that a game declares."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from sparring.arrays import Ints, States
from sparring.cancelling import current_scope
from sparring.checker.mirror import Mirror
from sparring.checker.sample import Fault, Sample, row_keys
from sparring.checker.views import AMBIGUOUS
from sparring.compiled.failures import RuleError
from sparring.rules.batch import view
from sparring.rules.kinds import kind_of
from sparring.rules.symmetries import symmetry_tables


def false_symmetries(sample: Sample, notes: list[str]) -> Iterator[Fault]:
    """The first symmetry that is false. Those that cannot be tested in full go in `notes`."""
    game, nodes, untested = sample.game, sample.nodes, []
    for number, (cells, actions) in enumerate(zip(*symmetry_tables(game, game.symmetries()), strict=True)):
        if number == 0:
            continue
        current_scope().check()
        mirror = Mirror(sample, number, cells, actions)
        if (start := _image_of_start(sample, cells)) is not None:
            fault = mirror.play(start, rolls=actions)
            # A roll that does not show may move with the players' actions, or stay as a die's does.
            if fault and (not kind_of(game).has_chance or mirror.play(start, rolls=np.arange(game.actions))):
                yield fault
                return
        if not mirror.is_complete:
            untested.append(str(number))
        images = sample.looking_like(nodes.cells[:, cells])
        unlike = (nodes.masks[images] != nodes.masks[:, actions]).any(axis=1)
        for node in sample.shallowest(sample.chooses & (images >= 0) & unlike):
            yield _unlike_its_image(sample, mirror, node, images[node])
            return
    if untested:
        notes.append(
            f"Symmetries that move the start or the deal ({', '.join(untested)}) were tested only on "
            "positions whose images also came up."
        )


def _unlike_its_image(sample: Sample, mirror: Mirror, node: int, alike: int) -> Fault:
    """`alike` has the observation of the image of `node`, but not its legal moves."""
    number = mirror.number
    if mirror.is_complete and (mirrored := mirror.moves(node)):
        # Playing in step showed that the true image has the right moves, so the symmetry is not at fault.
        return Fault("ambiguous-observation", AMBIGUOUS, mirrored, sample.moves(alike))
    kind, message = (
        "false-symmetry",
        f"Symmetry {number} is false, or observe leaves out something that decides the legal moves: "
        "a position and one that looks like its image do not have matching legal moves.",
    )
    if mirror.is_complete:
        kind, message = "ambiguous-observation", f"{AMBIGUOUS} The first is seen through symmetry {number}."
    return Fault(kind, message, sample.moves(node), sample.moves(alike))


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
