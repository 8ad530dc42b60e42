"""The legal actions of a batch of positions, end to end, and what an agent thinks of each.

Nothing here has a column for every action of the game, so a move costs what its legal actions cost.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Cells, Floats, Indices, Ints, Mask, State, States
from sparring.compiled.jit import inlined
from sparring.rules.calls import Rules, mover, observe
from sparring.rules.contract import Game


class Query(NamedTuple):
    """Unfinished positions for a head to evaluate."""

    rules: Rules
    states: States
    cells: Cells
    images: int  # over how many of the board's symmetries to average
    only_wins: bool  # whether a sure win bars the options that are not, which saves their evaluation


class Afterstates(NamedTuple):
    """Where each option leads, after any forced actions. Only a head that looks ahead has any."""

    states: States
    outcomes: Ints
    lengths: Ints  # the actions played to get there
    factors: Floats  # turns its value into the option's: a sign and a discount
    input_rows: Ints  # its row in `cells`; -1 where the network is not asked
    cells: Cells


class Symmetries(NamedTuple):
    """A row for each, the identity first."""

    cells: Indices  # the cell whose content each cell of the image has
    actions: Ints  # what each action is in the image


class Options(NamedTuple):
    """Position i's options are starts[i] to starts[i + 1]. A head fills in the logits and the values."""

    starts: Ints
    actions: Ints
    logits: Floats
    action_values: Floats  # for the position's mover; 0 from a head that has none
    values: Floats  # (positions,)
    chosen: Ints  # (positions,): an action that a search has settled on; -1 to draw from the logits
    after: Afterstates
    symmetries: Symmetries
    families: Ints  # (positions + 1,): each position's span of the network's inputs
    images: Cells  # those inputs under one of the symmetries
    outputs: Floats  # what the network makes of them
    observed: int  # how many of an input's cells the game writes
    spare: State
    mask: Mask


def options_for(
    game: Game, symmetries: Symmetries, outputs: int, looks_ahead: bool, most: int, most_bytes: int
) -> Options:
    """Room for at least one position, and at most `most`, even if all their actions are legal."""
    cells, state_size = symmetries.cells.shape[1], len(game.start_state)
    bytes_an_option = 16 + looks_ahead * (32 + 2 * cells + 8 * state_size)
    count = max(1, min(most, most_bytes // (game.actions * bytes_an_option)))
    room = count * game.actions
    inputs, children = (room, room) if looks_ahead else (count, 0)
    outcomes, lengths, input_rows = np.empty((3, children), np.int64)
    states, seen = np.empty((children, state_size), np.int64), np.empty((children, cells), np.uint8)
    return Options(
        starts=np.zeros(count + 1, np.int64),
        actions=np.empty(room, np.int64),
        logits=np.empty(room, np.float32),
        action_values=np.zeros(room, np.float32),
        values=np.zeros(count, np.float32),
        chosen=np.full(count, -1),
        after=Afterstates(states, outcomes, lengths, np.empty(children, np.float32), input_rows, seen),
        symmetries=symmetries,
        families=np.arange(count + 1),
        images=np.empty((inputs, cells), np.uint8),
        outputs=np.empty((inputs, outputs), np.float32),
        observed=game.cell_count,
        spare=np.empty(state_size, np.int64),
        mask=np.empty(game.actions, np.bool_),
    )


@inlined
def write_input(rules: Rules, state: State, observed: int, cells: Cells) -> None:
    """What the game observes, and then the mover, if the network has a cell for that."""
    observe(rules, state, cells[:observed])
    if observed < len(cells):
        cells[observed] = mover(rules, state)


@inlined
def write_images(cells: Cells, order: Indices, images: Cells) -> None:
    for row in range(len(cells)):
        for cell in range(cells.shape[1]):
            images[row, cell] = cells[row, order[cell]]
