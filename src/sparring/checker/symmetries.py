"""Faults in the symmetries that a game declares."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from sparring.arrays import Ints, States
from sparring.cancelling import current_scope
from sparring.checker.sample import Fault, Sample, row_keys
from sparring.checker.views import AMBIGUOUS
from sparring.compiled.failures import RuleError
from sparring.rules.batch import Standing, View, status, step, view
from sparring.rules.contract import Game
from sparring.rules.naming import named_moves
from sparring.rules.symmetries import symmetry_tables


def false_symmetries(sample: Sample, notes: list[str]) -> Iterator[Fault]:
    """The first symmetry that is false. Those that cannot be tested in full go in `notes`."""
    nodes, untested = sample.nodes, []
    for number, (cells, actions) in enumerate(zip(*_declared(sample.game), strict=True)):
        if number == 0:
            continue
        current_scope().check()
        image = _image_of_start(sample, cells)
        if image is None:
            untested.append(str(number))
        elif fault := _play_in_step(sample, number, image):
            yield fault
            return
        images = sample.looking_like(nodes.cells[:, cells])
        unlike = (nodes.masks[images] != nodes.masks[:, actions]).any(axis=1)
        for node in sample.shallowest(sample.ongoing & (images >= 0) & unlike):
            yield _unlike_its_image(sample, number, node, images[node], image)
            return
    if untested:
        notes.append(
            f"Symmetries that move the start ({', '.join(untested)}) were tested only on positions "
            "whose images also came up."
        )


def _declared(game: Game) -> tuple[Ints, Ints]:
    return symmetry_tables(game, game.symmetries())


def _unlike_its_image(
    sample: Sample, number: int, node: int, alike: int, image_of_start: States | None
) -> Fault:
    """`alike` has the observation of the image of `node`, but not its legal moves."""
    if mirrored := _mirrored_moves(sample, number, node, image_of_start):
        # Playing in step showed that the true image has the right moves, so the symmetry is not at fault.
        return Fault("ambiguous-observation", AMBIGUOUS, mirrored, sample.moves(alike))
    kind, message = (
        "false-symmetry",
        f"Symmetry {number} is false, or observe leaves out something that decides the legal moves: "
        "a position and one that looks like its image do not have matching legal moves.",
    )
    if image_of_start is not None:
        kind, message = "ambiguous-observation", f"{AMBIGUOUS} The first is seen through symmetry {number}."
    return Fault(kind, message, sample.moves(node), sample.moves(alike))


def _mirrored_moves(
    sample: Sample, number: int, node: int, image_of_start: States | None
) -> list[str] | None:
    """The moves to the image of a node, if the symmetry keeps the start."""
    if image_of_start is None or not np.array_equal(image_of_start, sample.nodes.states[:1]):
        return None
    image_action = _declared(sample.game)[1][number].argsort()
    return named_moves(sample.game, image_action[sample.nodes.actions_to(node)].tolist())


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
    cells, actions = (table[number] for table in _declared(game))
    image_action = actions.argsort()
    images = np.tile(image_of_start, (len(nodes.states), 1))

    def play_images(level: Ints) -> tuple[View, Standing]:
        if level[0] != 0:
            images[level] = step(game, images[nodes.parents[level]], image_action[nodes.actions[level]])[0]
        return view(game, images[level]), status(game, images[level])

    def failure_at(node: int) -> Fault | None:
        try:
            play_images(np.array([node]))
        except RuleError as error:
            if mirrored := _mirrored_moves(sample, number, node, image_of_start):
                return Fault(error.kind, str(error), mirrored)
            return Fault(
                "false-symmetry", f"In the image under symmetry {number}: {error}", sample.moves(node)
            )
        return None

    for level in np.split(sample.by_depth, np.flatnonzero(np.diff(nodes.depths[sample.by_depth])) + 1):
        try:
            seen, found = play_images(level)
        except RuleError:
            return next(filter(None, map(failure_at, level.tolist())))
        differences = {
            "outcomes": found.outcomes != nodes.outcomes[level],
            "movers": found.movers != nodes.movers[level],
            "observations": (seen.cells != nodes.cells[level][:, cells]).any(axis=1),
            "legal moves": (seen.masks != nodes.masks[level][:, actions]).any(axis=1),
        }
        for what, differs in differences.items():
            for node in level[differs & (sample.ongoing[level] | (what == "outcomes"))][:1].tolist():
                message = f"Symmetry {number} is false: a position and its image do not have matching {what}."
                mirrored = _mirrored_moves(sample, number, node, image_of_start)
                return Fault("false-symmetry", message, sample.moves(node), mirrored)
    return None
