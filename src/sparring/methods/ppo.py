"""`ppo`: a2c with a clipped objective, so that it can take many steps on one batch of games."""

import torch
from torch import Tensor

from sparring.methods.a2c import A2C, A2cSettings
from sparring.methods.batch import Batch
from sparring.methods.settings import Count, NotNegative, Positive


class PpoSettings(A2cSettings):
    clip: Positive = 0.2
    """The loss stops rewarding a change in an action's probability once it exceeds this share."""
    kl_stop: NotNegative = 0.05
    """Stop learning from a batch once the policy has moved this far, in KL divergence. 0 never stops."""
    games: Count = 1024
    batch_size: Count = 2048
    learning_rate: NotNegative = 1e-3


def clipped_loss(ratios: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """The clipped surrogate objective (Schulman et al., 2017, equation 7), as a loss."""
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages)


class PPO(A2C[PpoSettings]):
    """The method `ppo`, to subclass. Override `loss`, or `policy_loss` for the policy's part alone."""

    settings_type = PpoSettings

    def policy_loss(self, batch: Batch) -> Tensor:
        # Epsilon can play an action whose probability has rounded to 0.
        log_ratios = (batch.log_probabilities - batch.old_probabilities.clamp(min=1e-30).log()).clamp(-20, 20)
        ratios = log_ratios.exp()
        self.log(drift=ratios - 1 - log_ratios)  # Estimates KL(old, new), and is never negative.
        return clipped_loss(ratios, batch.advantages, self.settings.clip).mean()

    def gone_far_enough(self, logged: dict[str, float]) -> bool:
        return 0 < self.settings.kl_stop < logged.get("drift", 0)
