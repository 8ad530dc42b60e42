"""An agent: a network, and how its outputs become a policy and values."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from sparring.agents.afterstates import expand, fill_in, room_for_children
from sparring.arrays import Cells, Ints, States
from sparring.nets.distributions import masked
from sparring.nets.networks import NO_DROPOUT, Dropout, Network
from sparring.rules.batch import View
from sparring.rules.contract import Game
from sparring.rules.layout import Layout
from sparring.search.guided.forest import Evaluation


class Reading(BaseModel, frozen=True):
    """What a network's outputs mean."""

    kind: Literal["value", "policy", "pieces"]
    """`value`: one output, and the policy comes from looking one action ahead. `policy`: a logit for each
    action. `pieces`: a logit for each output of the game's piece view."""
    critic: bool = False
    """Whether a value follows the logits."""
    alpha: float = Field(default=1.0, gt=0)
    discount: float = Field(default=1.0, gt=0, le=1)
    symmetric: bool = False
    """Whether it was trained on all the board's symmetries, so that averaging over them helps."""

    def layout(self, game: Game) -> Layout:
        return game.piece_view.layout if self.kind == "pieces" and game.piece_view else game.layout

    def outputs(self, game: Game) -> int:
        if self.kind == "value":
            return 1
        logits = game.piece_view.outputs if self.kind == "pieces" and game.piece_view else game.actions
        return logits + self.critic


class Agent:
    def __init__(self, game: Game, network: Network, reading: Reading) -> None:
        self.game, self.network, self.reading = game, network, reading

    def twin(self) -> "Agent":
        """A copy that shares no weights."""
        return Agent(self.game, self.network.twin(), self.reading)

    @property
    def has_values(self) -> bool:
        return self.reading.kind == "value" or self.reading.critic

    def evaluate(
        self,
        states: States,
        seen: View,
        *,
        hasty: bool = False,
        averaged: bool = False,
        dropout: Dropout = NO_DROPOUT,
    ) -> Evaluation:
        """For unfinished states. `hasty` skips values that could not change the choice. `averaged` takes
        the mean over the board's symmetries, if the agent was trained on them."""
        cell_orders, action_orders = self.game.symmetry_tables
        images = range(1, len(cell_orders) if averaged and self.reading.symmetric else 1)
        if self.reading.kind == "value":
            return self._look_ahead(states, seen, hasty, cell_orders[images], dropout)
        cells, slots = self.inputs(states, seen)
        outputs = self.network.infer(cells, dropout=dropout)
        for image in images:
            other = self.network.infer(cells[:, cell_orders[image]])
            other[:, action_orders[image]] = other[:, : self.game.actions].copy()
            outputs += (other - outputs) / (image + 1)
        logits = (
            outputs[:, : self.game.actions] if slots is None else np.take_along_axis(outputs, slots, axis=1)
        )
        values = np.tanh(outputs[:, -1]) if self.reading.critic else np.zeros(len(states), np.float32)
        return Evaluation(masked(logits, seen.masks), values)

    def inputs(self, states: States, seen: View) -> tuple[Cells, Ints | None]:
        """What the network is shown, and each action's output where that is not the action's own number."""
        if self.reading.kind != "pieces" or self.game.piece_view is None:
            return seen.cells, None
        cells, slots = self.game.piece_view.observe(states)
        return cells, slots * seen.masks

    def _look_ahead(
        self, states: States, seen: View, hasty: bool, images: Ints, dropout: Dropout
    ) -> Evaluation:
        children = room_for_children(self.game, states, int(np.count_nonzero(seen.masks)))
        values = np.empty(seen.masks.shape, np.float32)
        expand(self.game.rules, states, seen.masks, self.reading.discount, hasty, values, children)
        cells = children.cells[: children.families[-1]]
        child_values = np.tanh(self.network.infer(cells, children.families, dropout)[:, 0])
        for order in images:
            child_values += np.tanh(self.network.infer(cells[:, order], children.families)[:, 0])
        if len(images):
            child_values /= len(images) + 1
        fill_in(children, child_values, values)
        best = values[np.arange(len(values)), values.argmax(axis=1)]  # Quicker than max() on short rows.
        return Evaluation(values / np.float32(self.reading.alpha), best, values)
