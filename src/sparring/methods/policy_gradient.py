"""What `reinforce`, `a2c` and `ppo` share: all but their returns and the policy's part of the loss."""

from typing import TypeVar

import numpy as np
from torch import Tensor

from sparring.methods.base import BatchSummary, Method, PolicySamples
from sparring.methods.batch import Batch
from sparring.methods.entropy import EntropySettings, next_bonus
from sparring.methods.settings import NotNegative, PolicySettings
from sparring.nets.storage import Arrays
from sparring.rules.contract import Game


class PolicyGradientSettings(PolicySettings, EntropySettings):
    value_weight: NotNegative = 1.0
    """The weight in the loss of the critic's squared error. The critic is the learned value."""


Own = TypeVar("Own", bound=PolicyGradientSettings)


def policy_gradient_loss(log_probabilities: Tensor, advantages: Tensor) -> Tensor:
    """-G log p for each played action: REINFORCE (Williams, 1992)."""
    return -advantages * log_probabilities


class PolicyGradient(Method[Own, PolicySamples]):
    critic = True

    def __init__(self, game: Game, settings: Own) -> None:
        super().__init__(game, settings)
        self.entropy_bonus = self._level = settings.entropy_bonus

    def before_learning(
        self, fresh: PolicySamples, progress: BatchSummary, rng: np.random.Generator
    ) -> PolicySamples:
        self.entropy_bonus, self._level = next_bonus(self.settings, self._level, *progress)
        return fresh

    def policy_loss(self, batch: Batch) -> Tensor:
        """The policy's part of `loss`, which adds the entropy bonus and the critic's error to it."""
        return policy_gradient_loss(batch.log_probabilities, batch.advantages).mean()

    def loss(self, batch: Batch) -> Tensor:
        policy_loss = self.policy_loss(batch)
        self.log(policy_loss=policy_loss)
        loss = policy_loss - self.entropy_bonus * batch.entropies.mean()
        if not self.head.has_values:
            return loss
        value_error: Tensor = (batch.values - batch.returns).square().mean()
        self.log(value_error=value_error)
        return loss + self.settings.value_weight * value_error

    def metrics(self, *_: object) -> dict[str, float]:
        return {"entropy_bonus": self.entropy_bonus}

    def state(self) -> Arrays:
        return {"entropy_bonus": np.array(self.entropy_bonus), "level": np.array(self._level)}

    def restore(self, state: Arrays) -> None:
        self.entropy_bonus, self._level = float(state["entropy_bonus"]), float(state["level"])
