"""`ppo`: a2c with a clipped objective, so that it can take many steps on one batch of games."""

import torch
from torch import Tensor

from sparring.methods.a2c import A2c, A2cSettings
from sparring.methods.settings import Count, NotNegative, Positive


class PpoSettings(A2cSettings):
    clip: Positive = 0.2
    """An action's probability gains nothing by moving more than this share from where it was."""
    kl_stop: NotNegative = 0.05
    """Leave a batch of games once the policy is this far from the one that played it. 0: never."""
    games: Count = 1024
    batch_size: Count = 2048
    learning_rate: NotNegative = 1e-3


def clipped_loss(ratios: Tensor, advantages: Tensor, clip: float) -> Tensor:
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages)


class Ppo(A2c[PpoSettings]):
    settings_type = PpoSettings

    def policy_loss(
        self, log_probabilities: Tensor, batch: dict[str, Tensor]
    ) -> tuple[Tensor, dict[str, Tensor]]:
        # Epsilon can play an action whose probability has rounded to 0.
        log_ratios = (log_probabilities - batch["probabilities"].clamp(min=1e-30).log()).clamp(-20, 20)
        ratios = log_ratios.exp()
        drift = (ratios - 1 - log_ratios).detach().mean()  # Estimates KL(old, new), and is never negative.
        return clipped_loss(ratios, batch["advantages"], self.settings.clip).mean(), {"drift": drift}

    def gone_far_enough(self, logged: dict[str, float]) -> bool:
        return 0 < self.settings.kl_stop < logged["drift"]
