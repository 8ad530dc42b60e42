"""The legal actions of a batch of positions, end to end, and what an agent thinks of each.

Nothing here has a column for every action of the game, so a move costs what its legal actions cost.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Cells, Floats, Indices, Ints, Mask, State, States
from sparring.compiled.jit import kernel
from sparring.rules.contract import Game


class Options(NamedTuple):
    """Position i's options are starts[i] to starts[i + 1]. A head fills in the logits and the values."""

    starts: Ints
    actions: Ints
    logits: Floats
    action_values: Floats  # for the position's mover; 0 from a head that has none
    values: Floats  # (positions,)
    chosen: Ints  # (positions,): an action that a search has settled on; -1 to draw from the logits
    families: Ints  # (positions + 1,): each position's span of the network's inputs
    images: Cells  # those inputs under one of the board's symmetries
    outputs: Floats  # what the network makes of them


class Afterstates(NamedTuple):
    """Where each option leads, after any forced actions. Only a head that looks ahead has any."""

    states: States
    outcomes: Ints
    lengths: Ints  # the actions played to get there
    factors: Floats  # turns its value into the option's: a sign and a discount
    input_rows: Ints  # its row in `cells`; -1 where the network is not asked
    cells: Cells
    spare: State
    mask: Mask


class Symmetries(NamedTuple):
    """A row for each, the identity first."""

    cells: Indices  # the cell whose content each cell of the image has
    actions: Ints  # what each action is in the image


def room_for(
    game: Game, outputs: int, looks_ahead: bool, most: int, most_bytes: int
) -> tuple[Options, Afterstates]:
    """Room for at least one position, and at most `most`, even if all their actions are legal."""
    cells, state_size = game.cell_count, len(game.start_state)
    bytes_an_option = 16 + looks_ahead * (32 + 2 * cells + 8 * state_size)
    count = max(1, min(most, most_bytes // (game.actions * bytes_an_option)))
    room = count * game.actions
    inputs, children = (room, room) if looks_ahead else (count, 0)
    options = Options(
        np.zeros(count + 1, np.int64),
        np.empty(room, np.int64),
        np.empty(room, np.float32),
        np.zeros(room, np.float32),
        np.zeros(count, np.float32),
        np.full(count, -1),
        np.arange(count + 1),
        np.empty((inputs, cells), np.uint8),
        np.empty((inputs, outputs), np.float32),
    )
    afterstates = Afterstates(
        np.empty((children, state_size), np.int64),
        np.empty(children, np.int64),
        np.empty(children, np.int64),
        np.empty(children, np.float32),
        np.empty(children, np.int64),
        np.empty((children, cells), np.uint8),
        np.empty(state_size, np.int64),
        np.empty(game.actions, np.bool_),
    )
    return options, afterstates


def symmetries_of(game: Game, every: bool) -> Symmetries:
    """All the board's symmetries, or else only the identity."""
    cells, actions = (table[: None if every else 1] for table in game.symmetry_tables)
    return Symmetries(cells.astype(np.uint32), actions.argsort(axis=1))


@kernel
def write_images(cells: Cells, order: Indices, images: Cells) -> None:
    for row in range(len(cells)):
        for cell in range(cells.shape[1]):
            images[row, cell] = cells[row, order[cell]]
