"""An agent: a network, and a head that turns its outputs into a policy and values."""

import threading
from copy import deepcopy
from typing import Any

import numpy as np

from sparring.agents.options import Afterstates, Options, Symmetries, room_for, symmetries_of
from sparring.agents.policy_head import PieceHead, PolicyHead
from sparring.agents.sampling import BARRED
from sparring.agents.value_head import ValueHead
from sparring.arrays import Floats, Mask, States
from sparring.compiled.jit import kernel
from sparring.compiled.records import fused
from sparring.nets.base import Dropout, Network, Runner
from sparring.rules.batch import View
from sparring.rules.calls import Rules
from sparring.rules.contract import Game
from sparring.search.guided.forest import Evaluation

Head = ValueHead | PolicyHead | PieceHead

MOST_POSITIONS, MOST_BYTES = 1024, 2**22  # in one pass


class Agent:
    def __init__(self, game: Game, network: Network, head: Head) -> None:
        self.game, self.network, self.head = game, network, head
        self._symmetries = symmetries_of(game, every=False), symmetries_of(game, every=head.symmetric)
        self._of_thread = threading.local()

    def twin(self) -> "Agent":
        """A copy that shares no weights."""
        return Agent(self.game, deepcopy(self.network), self.head)

    def __reduce__(self) -> tuple[Any, ...]:
        return Agent, (self.game, self.network, self.head)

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
        `averaged` takes the mean over the board's symmetries, if the agent was trained on them."""
        if not hasattr(self._of_thread, "room"):
            outputs, looks_ahead = self.network.shape.outputs, self.head.looks_ahead
            self._of_thread.room = room_for(self.game, outputs, looks_ahead, MOST_POSITIONS, MOST_BYTES)
        logits, action_values = np.full((2, *seen.masks.shape), BARRED)
        values = np.empty(len(states), np.float32)
        network, symmetries, (options, after) = (
            self.network.runner(dropout),
            self._symmetries[averaged],
            self._of_thread.room,
        )
        states = np.ascontiguousarray(states)
        _evaluate(
            self.game.rules,
            self.head,
            network,
            symmetries,
            states,
            seen,
            options,
            after,
            only_wins,
            logits,
            action_values,
            values,
        )
        return Evaluation(logits, values, action_values if self.head.looks_ahead else None)


@fused
def _evaluate(
    rules: Rules,
    head: Head,
    network: Runner,
    symmetries: Symmetries,
    states: States,
    seen: View,
    options: Options,
    after: Afterstates,
    only_wins: bool,
    logits: Floats,
    action_values: Floats,
    values: Floats,
) -> None:
    for first in range(0, len(states), len(options.values)):
        rows = slice(first, first + len(options.values))
        _list_options(seen.masks[rows], options)
        head.evaluate(rules, network, symmetries, states[rows], seen.cells[rows], options, after, only_wins)
        _by_action(options, logits[rows], action_values[rows], values[rows])


@kernel
def _list_options(masks: Mask, options: Options) -> None:
    count = 0
    for row in range(len(masks)):
        for action in range(masks.shape[1]):
            options.actions[count] = action
            count += masks[row, action]
        options.starts[row + 1] = count


@kernel
def _by_action(options: Options, logits: Floats, action_values: Floats, values: Floats) -> None:
    for row in range(len(values)):
        values[row] = options.values[row]
        for option in range(options.starts[row], options.starts[row + 1]):
            logits[row, options.actions[option]] = options.logits[option]
            action_values[row, options.actions[option]] = options.action_values[option]
