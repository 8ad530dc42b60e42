"""`labels`: squared error between an unmasked softmax and made-up labels, which teach the rules too."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent, Reading
from sparring.arrays import States
from sparring.methods.base import Columns, Episodes, Method, take
from sparring.methods.returns import lambda_returns
from sparring.methods.settings import Count, Discount, NotNegative, Settings
from sparring.nets.distributions import Draws, masked, masked_log_softmax, softmax
from sparring.rules.batch import View

NEAR_ZERO = 1e-6


class LabelsSettings(Settings):
    cost: Literal["squared", "cross_entropy"] = "squared"
    """Mean squared error, or cross-entropy on each output."""
    unplayed_label: Literal["output", "zero_cost"] = "output"
    """For a legal move not played: its own output, or the label at which cross-entropy costs nothing."""
    masked: bool = False
    """Give illegal moves no share of the softmax."""
    discount: Discount = 0.7  # Higher, and a lost game pushes the only legal move's share onto illegal ones.
    games: Count = 384
    settle_steps: NotNegative = 1e7
    longest_game: Count = 300


def zero_cost_label(outputs: Tensor) -> Tensor:
    """The y at which -(y log a + (1 - y) log(1 - a)) is 0. It lies outside [0, 1], with a pole at a = 0.5."""
    return -torch.log1p(-outputs) / (outputs.log() - torch.log1p(-outputs))


def make_labels(outputs: Tensor, legal: Tensor, played: Tensor, credit: Tensor, unplayed: Tensor) -> Tensor:
    """`played` (positions, 1) indexes the outputs. `credit` is discount^k times the result: 1, 0 or -1."""
    played_outputs, credit = outputs.gather(1, played), credit[:, None]
    played_labels = played_outputs + credit.abs() * ((credit > 0).float() - played_outputs)
    return torch.where(legal, unplayed, 0.0).scatter(1, played, played_labels)


def cross_entropy(outputs: Tensor, labels: Tensor) -> Tensor:
    return -(labels * outputs.log() + (1 - labels) * torch.log1p(-outputs))


class Labels(Method[LabelsSettings]):
    settings_type = LabelsSettings

    @property
    def reading(self) -> Reading:
        return Reading(kind="pieces")

    def decide(
        self, agent: Agent, states: States, seen: View, rng: np.random.Generator
    ) -> tuple[Draws, Columns]:
        cells, slots = agent.inputs(states, seen)
        logits = agent.network.infer(cells, dropout=self.sampling_dropout(rng))
        legal = seen.masks
        if slots is not None:
            rows, actions = seen.masks.nonzero()
            legal = np.zeros(logits.shape, np.bool_)
            legal[rows, slots[rows, actions]] = True
        # Drawing again until the move is legal is the same as drawing among the legal ones.
        draws = self.draw(masked(logits, legal), rng)
        notes: Columns = {"cells": cells, "legal": legal, "played": draws.actions[:, None], "logits": logits}
        if slots is not None:
            draws = draws._replace(actions=((slots == notes["played"]) & seen.masks).argmax(axis=1))
        return draws, notes | {"values": np.zeros(len(states), np.float32)}

    def samples(self, episodes: Episodes, rng: np.random.Generator) -> Columns:
        notes, nothing = episodes.notes, episodes.notes["values"]
        following, movers = episodes.following(own=True), episodes.seen.movers
        credit = lambda_returns(
            following, movers, episodes.finals(), nothing, nothing + 1, self.settings.discount
        )
        columns = {name: notes[name] for name in ("cells", "legal", "played")} | {"credit": credit}
        return take(columns, rng.permutation(len(credit)))

    def loss(self, outputs: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        settings, legal = self.settings, batch["legal"]
        shares = masked_log_softmax(outputs, legal).exp() if settings.masked else outputs.softmax(dim=1)
        if settings.cost == "cross_entropy":
            shares = shares.clamp(NEAR_ZERO, 1 - NEAR_ZERO)
        held = unplayed = shares.detach()
        if settings.unplayed_label == "zero_cost":
            unplayed = zero_cost_label(held).nan_to_num(0, 1 / NEAR_ZERO, -1 / NEAR_ZERO)
        labels = make_labels(held, legal, batch["played"], batch["credit"], unplayed)
        costs = (shares - labels).square() if settings.cost == "squared" else cross_entropy(shares, labels)
        return costs.mean(), {}

    def metrics(self, episodes: Episodes) -> dict[str, float]:
        logits, legal = episodes.notes["logits"], episodes.notes["legal"]
        logits = masked(logits, legal) if self.settings.masked else logits
        first_draws = self.draw(logits, np.random.default_rng(len(logits))).actions
        return {
            "illegal_mass": float((softmax(logits) * ~legal).sum(axis=1).mean()),
            "illegal_first_draws": float(1 - legal[np.arange(len(legal)), first_draws].mean()),
        }
