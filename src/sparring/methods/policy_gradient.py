"""What `reinforce`, `a2c` and `ppo` share: all but their returns and the policy's part of the loss."""

from typing import TypeVar

import numpy as np
from torch import Tensor

from sparring.agents.agent import Reading
from sparring.arrays import Floats
from sparring.methods.base import Columns, Episodes, Method, take
from sparring.methods.entropy import EntropySettings, next_bonus
from sparring.methods.returns import lambda_returns
from sparring.methods.settings import Count, NotNegative, Share
from sparring.nets.distributions import entropy, masked_log_softmax
from sparring.rules.contract import Game
from sparring.threads import core_count


class PolicyGradientSettings(EntropySettings):
    value_weight: NotNegative = 1.0
    """The weight of the critic's squared error."""
    importance_weights: bool = False
    """Correct for temperature and epsilon: weight each action by its policy over its sampled probability."""
    random_starts: Share = 0.5
    games: Count = 512
    batch_size: Count = 1_000_000  # One step a batch: a second would learn from a policy already left behind.
    learning_rate: NotNegative = 2e-3
    settle_steps: NotNegative = 5e6

    def notes(self) -> list[str]:
        state = "on" if self.importance_weights else "off"
        remedy = f"importance_weights, which corrects for temperature and epsilon, is {state}."
        return [f"{note} {remedy}" for note in super().notes()]


Own = TypeVar("Own", bound=PolicyGradientSettings)


def policy_gradient_loss(log_probabilities: Tensor, advantages: Tensor) -> Tensor:
    """-G log p, for each played action."""
    return -advantages * log_probabilities


class PolicyGradient(Method[Own]):
    def __init__(self, game: Game, settings: Own) -> None:
        super().__init__(game, settings)
        self.memory = dict.fromkeys(("entropy_bonus", "level"), np.array(settings.entropy_bonus))

    @property
    def has_critic(self) -> bool:
        return True

    @property
    def reading(self) -> Reading:
        return Reading(kind="policy", critic=self.has_critic)

    def horizon(self) -> tuple[float, int]:
        """The lambda of the returns, and the most own steps that they look ahead (0: to the end)."""
        return 1.0, 0

    def returns(self, episodes: Episodes) -> Floats:
        values, (trace, most_steps) = episodes.notes["values"], self.horizon()
        following, traces = episodes.following(own=True), np.full_like(values, trace)
        movers, discount = episodes.seen.movers, self.settings.discount
        return lambda_returns(following, movers, episodes.finals(), values, traces, discount, most_steps)

    def samples(self, episodes: Episodes, rng: np.random.Generator) -> Columns:
        returns, draws = self.returns(episodes), episodes.draws
        advantages = returns - episodes.notes["values"]
        if self.settings.importance_weights:
            advantages *= draws.probabilities / draws.sampled_probabilities
        columns: Columns = {
            "cells": episodes.seen.cells,
            "masks": episodes.seen.masks,
            "actions": draws.actions[:, None],
            "probabilities": draws.probabilities,
            "returns": returns,
            "advantages": advantages,
        }
        rows = np.flatnonzero(draws.options > 1)
        # A thread's part of a batch that makes a single step needs no shuffle.
        is_one_step = len(rows) * core_count() <= self.settings.batch_size
        return take(columns, rows if is_one_step else rng.permutation(rows))

    def before_learning(
        self, fresh: list[Columns], steps: int, entropy_share: float, rng: np.random.Generator
    ) -> list[Columns]:
        bonus, level = next_bonus(self.settings, float(self.memory["level"]), steps, entropy_share)
        self.memory = {"entropy_bonus": np.array(bonus), "level": np.array(level)}
        return fresh

    def policy_loss(
        self, log_probabilities: Tensor, batch: dict[str, Tensor]
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """From the log-probabilities of the played actions."""
        return policy_gradient_loss(log_probabilities, batch["advantages"]).mean(), {}

    def loss(self, outputs: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        log_policy = masked_log_softmax(outputs[:, : self.game.actions], batch["masks"])
        policy_loss, logged = self.policy_loss(log_policy.gather(1, batch["actions"])[:, 0], batch)
        loss = policy_loss - float(self.memory["entropy_bonus"]) * entropy(log_policy).mean()
        if self.has_critic:
            logged["value_error"] = (outputs[:, -1].tanh() - batch["returns"]).square().mean()
            loss = loss + self.settings.value_weight * logged["value_error"]
        return loss, logged | {"policy_loss": policy_loss}

    def metrics(self, episodes: Episodes) -> dict[str, float]:
        return {"entropy_bonus": float(self.memory["entropy_bonus"])}
