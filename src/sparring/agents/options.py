"""The legal actions of a batch of positions, end to end, and what an agent thinks of each.

Nothing here has a column for every action of the game, so a move costs what its legal actions cost.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Cells, Doubles, Floats, Indices, Ints, Mask, State, States
from sparring.compiled.jit import inlined
from sparring.rules.calls import Rules, is_chance, mover, observe
from sparring.rules.contract import Game

MOST_TURN_NODES, MOST_TURN_BYTES = 8192, 2**24  # Backgammon's widest turns pass through under 4,000 states.


class Query(NamedTuple):
    """Unfinished positions for a head to evaluate."""

    rules: Rules
    states: States
    cells: Cells
    images: int  # over how many of the board's symmetries to average
    only_wins: bool  # whether a sure win bars the options that are not, which saves their evaluation


class Afterstates(NamedTuple):
    """Where each option leads, after any forced actions and before any roll. Only value heads have any."""

    states: States
    outcomes: Ints
    lengths: Ints  # the actions played to get there
    viewers: Ints  # its mover, from whose side the network sees it
    discounts: Floats
    worth: Floats  # discounted; see `rules/worth.py`
    input_rows: Ints  # its row in `cells`; -1 where the network is not asked
    cells: Cells


class TurnGraph(NamedTuple):
    """The distinct states that some positions' turns pass through and end in.

    Position i's nodes are roots[i] to roots[i + 1], its own state first. A node's children are in `edges`,
    from first_edges[node] to first_edges[node + 1], in the order of their actions.
    """

    nodes: Afterstates
    roots: Ints
    first_edges: Ints
    edges: Ints
    best_ends: Ints  # the best end that can be reached from each node
    merits: Floats  # what that is worth to the player whose turn it is
    keys: Ints  # a hash of each node's state
    places: Ints  # and where it lies in `table`
    table: Ints  # an open-addressed hash table of one position's nodes; 0 where empty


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
    best: Ints  # (positions,): the option with the highest action value
    after: Afterstates
    turns: TurnGraph | None
    symmetries: Symmetries
    families: Ints  # (positions + 1,): each position's span of the network's inputs
    images: Cells  # those inputs under one of the symmetries
    outputs: Floats  # what the network makes of them
    observed: int  # how many of an input's cells the game writes
    spare: State
    mask: Mask
    paid: Doubles  # (players,)


def options_for(
    game: Game,
    symmetries: Symmetries,
    outputs: int,
    looks_ahead: bool,
    whole_turns: bool,
    most: int,
    most_bytes: int,
) -> Options:
    """Room for at least one position, and at most `most`, even if all their actions are legal."""
    cells, state_size = symmetries.cells.shape[1], len(game.start_state)
    bytes_an_option = 16 + looks_ahead * (48 + 2 * cells + 8 * state_size)
    count = max(1, min(most, most_bytes // (game.actions * bytes_an_option)))
    room = count * game.actions

    def afterstates(rows: int) -> Afterstates:
        outcomes, lengths, viewers, input_rows = np.empty((4, rows), np.int64)
        discounts, worth = np.empty(rows, np.float32), np.empty((rows, outputs), np.float32)
        states, seen = np.empty((rows, state_size), np.int64), np.empty((rows, cells), np.uint8)
        return Afterstates(states, outcomes, lengths, viewers, discounts, worth, input_rows, seen)

    nodes = max(min(MOST_TURN_NODES, MOST_TURN_BYTES // bytes_an_option), 4 * game.actions + 8)
    inputs = nodes if whole_turns else room if looks_ahead else count
    return Options(
        starts=np.zeros(count + 1, np.int64),
        actions=np.empty(room, np.int64),
        logits=np.empty(room, np.float32),
        action_values=np.zeros(room, np.float32),
        values=np.zeros(count, np.float32),
        chosen=np.full(count, -1),
        best=np.zeros(count, np.int64),
        after=afterstates(room * looks_ahead),
        turns=_turn_graph(afterstates(nodes), count) if whole_turns else None,
        symmetries=symmetries,
        families=np.arange(count + 1),
        images=np.empty((inputs, cells), np.uint8),
        outputs=np.empty((inputs, outputs), np.float32),
        observed=game.cell_count,
        spare=np.empty(state_size, np.int64),
        mask=np.empty(game.actions, np.bool_),
        paid=np.empty(game.players),
    )


def _turn_graph(nodes: Afterstates, positions: int) -> TurnGraph:
    room = len(nodes.states)
    best_ends, keys, places = np.empty((3, room), np.int64)
    roots, first_edges, edges = (np.empty(size, np.int64) for size in (positions + 1, room + 1, 8 * room))
    merits, table = np.empty(room, np.float32), np.zeros(1 << room.bit_length(), np.int64)
    return TurnGraph(nodes, roots, first_edges, edges, best_ends, merits, keys, places, table)


@inlined
def write_input(rules: Rules, state: State, observed: int, cells: Cells) -> None:
    """What the game observes, and then the cells of `Layout.by_mover` and `Layout.by_chance`, if any."""
    observe(rules, state, cells[:observed])
    if observed < len(cells):
        cells[observed] = mover(rules, state)
    if rules.chances:  # Such a game's networks always have this cell.
        cells[len(cells) - 1] = is_chance(rules, state)


@inlined
def write_images(cells: Cells, order: Indices, images: Cells) -> None:
    for row in range(len(cells)):
        for cell in range(cells.shape[1]):
            images[row, cell] = cells[row, order[cell]]
