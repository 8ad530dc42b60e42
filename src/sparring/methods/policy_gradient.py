"""What `reinforce`, `a2c` and `ppo` share: all but their returns and the policy's part of the loss."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np
from torch import Tensor

from sparring.agents.policy_head import PolicyHead
from sparring.arrays import Floats
from sparring.methods.autograd import AutogradMethod, Column, Loss, entropy, masked_log_softmax
from sparring.methods.base import BatchSummary, rows_of
from sparring.methods.entropy import EntropySettings, next_bonus
from sparring.methods.episodes import Episodes
from sparring.methods.returns import final_scores, following_steps, lambda_returns
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import Count, NotNegative, Share
from sparring.nets.storage import Arrays
from sparring.rules.contract import Game


class PolicyGradientSettings(EntropySettings):
    value_weight: NotNegative = 1.0
    """The weight in the loss of the critic's squared error. The critic is the learned value."""
    importance_weights: bool = False
    """Correct for temperature and epsilon: weight each action by policy probability / sampled probability."""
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
    """-G log p for each played action: REINFORCE (Williams, 1992)."""
    return -advantages * log_probabilities


class PolicySamples(NamedTuple, Generic[Column]):
    cells: Column
    masks: Column
    actions: Column
    probabilities: Column  # of the action, when it was played
    returns: Column
    advantages: Column


Samples = PolicySamples[np.ndarray]


class PolicyGradient(AutogradMethod[Own, Samples]):
    def __init__(self, game: Game, settings: Own) -> None:
        super().__init__(game, settings)
        self.entropy_bonus = self.level = settings.entropy_bonus

    @property
    def head(self) -> PolicyHead:
        return PolicyHead(has_values=True)

    def horizon(self) -> tuple[float, int]:
        """The lambda of the returns, and the most own steps that they look ahead (0: to the end)."""
        return 1.0, 0

    def returns(self, episodes: Episodes) -> Floats:
        steps, following, (trace, most_steps) = (
            episodes.steps,
            following_steps(episodes, same_player=True),
            self.horizon(),
        )
        finals, discount = final_scores(episodes), self.settings.discount
        return lambda_returns(following, steps.movers, finals, steps.values, trace, discount, most_steps)

    def play(
        self, table: SelfPlay, games: int, rng: np.random.Generator, rival: Rival | None
    ) -> tuple[Episodes, Samples]:
        episodes = table.play(table.agent.head, games, rng, rival)
        steps, returns = episodes.steps, self.returns(episodes)
        advantages = returns - steps.values
        if self.settings.importance_weights:
            advantages *= steps.probabilities / steps.sampled_probabilities
        samples: Samples = PolicySamples(
            steps.cells, steps.masks, steps.actions, steps.probabilities, returns, advantages
        )
        return episodes, rows_of(samples, np.flatnonzero(steps.choices > 1))

    def before_learning(self, fresh: Samples, progress: BatchSummary, rng: np.random.Generator) -> Samples:
        self.entropy_bonus, self.level = next_bonus(self.settings, self.level, *progress)
        return fresh

    def policy_loss(self, log_probabilities: Tensor, batch: PolicySamples[Tensor]) -> Loss:
        """From the log-probabilities of the played actions."""
        return policy_gradient_loss(log_probabilities, batch.advantages).mean(), {}

    def loss(self, outputs: Tensor, batch: PolicySamples[Tensor]) -> Loss:
        has_critic = self.head.has_values
        log_policy = masked_log_softmax(outputs[:, :-1] if has_critic else outputs, batch.masks)
        policy_loss, logged = self.policy_loss(log_policy.gather(1, batch.actions[:, None]).squeeze(1), batch)
        loss = policy_loss - self.entropy_bonus * entropy(log_policy).mean()
        if has_critic:
            logged["value_error"] = (outputs[:, -1].tanh() - batch.returns).square().mean()
            loss = loss + self.settings.value_weight * logged["value_error"]
        return loss, logged | {"policy_loss": policy_loss}

    def metrics(self, *_: object) -> dict[str, float]:
        return {"entropy_bonus": self.entropy_bonus}

    def state(self) -> Arrays:
        return {"entropy_bonus": np.array(self.entropy_bonus), "level": np.array(self.level)}

    def restore(self, state: Arrays) -> None:
        self.entropy_bonus, self.level = float(state["entropy_bonus"]), float(state["level"])
