"""An agent: a network, and a head that turns its outputs into a policy and values."""

import threading
from copy import deepcopy
from typing import Any

import numpy as np

from sparring.agents.options import Options, Query, Symmetries, options_for
from sparring.agents.policy_head import PieceHead, PolicyHead
from sparring.agents.sampling import BARRED
from sparring.agents.turn_head import TurnHead
from sparring.agents.value_head import ValueHead
from sparring.arrays import Cells, Floats, Indices, Ints, Mask, States
from sparring.compiled.jit import kernel
from sparring.compiled.records import fused
from sparring.nets.base import Dropout, Network, Runner
from sparring.rules.batch import View
from sparring.rules.contract import Game
from sparring.rules.layout import Layout
from sparring.search.guided.forest import Evaluation

Head = ValueHead | PolicyHead | PieceHead

MOST_POSITIONS, MOST_BYTES = 1024, 2**22  # in one pass


class Agent:
    steps: int | None = None
    """How long it has trained, where that is known."""
    head_start: tuple[str, ...] = ()
    """Sentences on any earlier agent, recorded games or chosen positions that its training used."""

    def __init__(
        self, game: Game, network: Network, head: Head, orders: tuple[Ints, Ints] | None = None
    ) -> None:
        """`orders` are the symmetries that it is trained on, as `Game.symmetry_tables`: by default, those."""
        self.game, self.network, self.head = game, network, head
        identity = np.arange(game.cell_count)[None], np.arange(game.actions)[None]
        self.orders = cells, actions = (orders or game.symmetry_tables) if head.symmetric else identity
        self.symmetries = Symmetries(input_orders(cells, network.shape.layout), actions.argsort(axis=1))
        self._of_thread = threading.local()

    def twin(self) -> "Agent":
        """A copy that shares no weights."""
        return Agent(self.game, deepcopy(self.network), self.head, self.orders)

    def __reduce__(self) -> tuple[Any, ...]:
        return Agent, (self.game, self.network, self.head, self.orders)

    def room_for(self, most: int, most_bytes: int) -> Options:
        """Working memory for evaluating up to `most` positions at a time."""
        outputs, looks_ahead = self.network.shape.outputs, self.head.looks_ahead
        whole_turns = isinstance(self.head, TurnHead)
        return options_for(self.game, self.symmetries, outputs, looks_ahead, whole_turns, most, most_bytes)

    def inputs(self, seen: View) -> Cells:
        """As `write_input`, for states in which a player chooses."""
        layout = self.network.shape.layout
        added = [seen.movers] * layout.by_mover + [np.zeros_like(seen.movers)] * layout.by_chance
        return np.column_stack([seen.cells, np.transpose(added).astype(np.uint8)]) if added else seen.cells

    def evaluate(
        self,
        states: States,
        seen: View,
        *,
        only_wins: bool = False,
        averaged: bool = False,
        dropout: Dropout | None = None,
    ) -> Evaluation:
        """For unfinished states. With `only_wins`, an action that is seen to win bars those that are not.
        `averaged` takes the mean over the symmetries that the agent was trained on."""
        if not hasattr(self._of_thread, "options"):
            self._of_thread.options = self.room_for(MOST_POSITIONS, MOST_BYTES)
        images = len(self.symmetries.cells) if averaged else 1
        query = Query(self.game.rules, np.ascontiguousarray(states), self.inputs(seen), images, only_wins)
        by_action = np.full((1 + self.head.looks_ahead, *seen.masks.shape), BARRED)
        values = np.empty(len(states), np.float32)
        network, options = self.network.runner(dropout), self._of_thread.options
        _evaluate(self.head, network, query, seen.masks, options, by_action, values)
        return Evaluation(by_action[0], values, by_action[1] if self.head.looks_ahead else None)


def input_orders(cell_orders: Ints, layout: Layout) -> Indices:
    """How each symmetry reorders a network's input. The cells that the library adds stay where they are."""
    added = np.arange(layout.observed, len(layout.kinds))
    return np.hstack([cell_orders, np.tile(added, (len(cell_orders), 1))]).astype(np.uint32)


@fused
def _evaluate(
    head: Head,
    network: Runner,
    query: Query,
    masks: Mask,
    options: Options,
    by_action: Floats,
    values: Floats,
) -> None:
    rules, states, cells, images, only_wins = query
    for first in range(0, len(states), len(options.values)):
        rows = slice(first, first + len(options.values))
        _list_options(masks[rows], options)
        head.evaluate(network, Query(rules, states[rows], cells[rows], images, only_wins), options)
        _spread(options, by_action[:, rows], values[rows])


@kernel
def _list_options(masks: Mask, options: Options) -> None:
    count = 0
    for row in range(len(masks)):
        for action in range(masks.shape[1]):
            options.actions[count] = action
            count += masks[row, action]
        options.starts[row + 1] = count


@kernel
def _spread(options: Options, by_action: Floats, values: Floats) -> None:
    """Write the logits, and any action values after them, into a column for each action."""
    for row in range(len(values)):
        values[row] = options.values[row]
        for option in range(options.starts[row], options.starts[row + 1]):
            by_action[-1, row, options.actions[option]] = options.action_values[option]
            by_action[0, row, options.actions[option]] = options.logits[option]
