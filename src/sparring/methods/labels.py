"""`labels`: squared error between an unmasked softmax and made-up labels, which teach the rules too."""

from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.policy_head import PieceHead, PolicyHead
from sparring.agents.sampling import draw, masked, softmax
from sparring.arrays import Cells, Floats, Ints, Mask
from sparring.methods.base import Method
from sparring.methods.batch import Batch, masked_log_softmax
from sparring.methods.episodes import Episodes
from sparring.methods.returns import final_scores, following_steps, lambda_returns
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import Count, Discount, NotNegative, Settings
from sparring.rules.survey import TypicalGame

NEAR_ZERO = 1e-6


class LabelsSettings(Settings):
    cost: Literal["squared", "cross_entropy"] = "squared"
    """The loss: squared (mean squared error), or cross_entropy on each output."""
    unplayed_label: Literal["output", "zero_cost"] = "output"
    """The label of a legal move that was not played: output (its own), or zero_cost (cross-entropy is 0)."""
    masked: bool = False
    """Leave illegal moves out of the softmax, so that the network need not learn the rules."""
    discount: Discount = 0.7  # Higher, and a lost game pushes the only legal move's share onto illegal ones.
    games: Count = 384
    settle_steps: NotNegative = 1e7

    def suited_to(self, typical: TypicalGame) -> dict[str, Any]:
        """Its discount is a share of the credit, and no expected score."""
        return self.discount_for(typical)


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


class LabelSamples(NamedTuple):
    cells: Cells
    legal: Mask  # for each output
    played: Ints  # (positions, 1): the output of the action played
    credit: Floats


class Labels(Method[LabelsSettings, LabelSamples]):
    """The method `labels`, to subclass. Its batches hold `cells`, `legal`, `played` and `credit`."""

    settings_type = LabelsSettings

    @property
    def head(self) -> PieceHead | PolicyHead:
        return PieceHead(self.game.piece_view) if self.game.piece_view else PolicyHead()

    def play(
        self, table: SelfPlay, games: int, rng: np.random.Generator, rival: Rival | None
    ) -> tuple[Episodes, LabelSamples]:
        # Self-play draws among the legal moves, which is the same as drawing again until the move is legal.
        episodes = table.play(table.agent.head, games, rng, rival)
        steps, following = episodes.steps, following_steps(episodes, same_player=True)
        credit = lambda_returns(
            following, steps.movers, final_scores(episodes), steps.values, 1, self.settings.discount
        )
        cells, legal, played = steps.cells, steps.masks, steps.actions[:, None]
        if view := self.game.piece_view:
            cells, output_of = view.observe(steps.states)
            rows, actions = np.divmod(np.flatnonzero(legal), self.game.actions)
            legal, played = (
                np.zeros((len(cells), view.outputs), np.bool_),
                np.take_along_axis(output_of, played, 1),
            )
            legal[rows, output_of[rows, actions]] = True
        return episodes, LabelSamples(cells, legal, played, credit)

    def loss(self, batch: Batch) -> Tensor:
        settings, outputs, legal = self.settings, batch.outputs, batch.legal
        shares = masked_log_softmax(outputs, legal).exp() if settings.masked else outputs.softmax(dim=1)
        if settings.cost == "cross_entropy":
            shares = shares.clamp(NEAR_ZERO, 1 - NEAR_ZERO)
        held = unplayed = shares.detach()
        if settings.unplayed_label == "zero_cost":
            unplayed = zero_cost_label(held).nan_to_num(0, 1 / NEAR_ZERO, -1 / NEAR_ZERO)
        labels = make_labels(held, legal, batch.played, batch.credit, unplayed)
        costs = (shares - labels).square() if settings.cost == "squared" else cross_entropy(shares, labels)
        return costs.mean()

    def metrics(self, learner: Agent, samples: LabelSamples) -> dict[str, float]:
        some = slice(None, None, len(samples.cells) // 4096 + 1)
        logits, legal = learner.network.infer(samples.cells[some]), samples.legal[some]
        logits = masked(logits, legal) if self.settings.masked else logits
        first_draws = draw(
            logits, np.random.default_rng(len(logits)), self.settings.temperature, self.settings.epsilon
        )
        return {
            "illegal_mass": float((softmax(logits) * ~legal).sum(axis=1).mean()),
            "illegal_first_draws": float(1 - legal[np.arange(len(legal)), first_draws].mean()),
        }
