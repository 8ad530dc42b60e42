"""`barrier`, the default method of a hidden game: policy gradient with a log barrier (Agarwal et al., 2021).

Where the best policy is mixed, plain policy gradient circles around it and never arrives. A pull towards
uniform play damps the circling, and the pull is then slowly let go. An entropy bonus pulls too, but it lets a
bad action all but vanish, and the reply to that action is then forgotten. The barrier keeps it in play.
"""

import math
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from sparring.arrays import Floats
from sparring.compiled.jit import kernel
from sparring.compiled.records import kernel_methods
from sparring.methods.base import BatchSummary, Method, PolicySamples
from sparring.methods.settings import Count, Discount, Momentum, NotNegative, PolicySettings, Positive, Share
from sparring.methods.value_loss import cross_entropy
from sparring.nets.base import Objective
from sparring.nets.storage import Arrays
from sparring.rules.contract import Game
from sparring.rules.survey import TypicalGame

if TYPE_CHECKING:
    from torch import Tensor

    from sparring.methods.batch import Batch

STEPS_A_BATCH, FEWEST_GAMES = 6144, 32
LONG_GAME, LONG_TRACE = 8, 0.8  # Its length is in actions by each player.
RECENT_SHARE = 1 / 3  # Of the run: the part over which the advantages' spread is measured.
LEAST_SPREAD = 1e-6


class BarrierSettings(PolicySettings):
    barrier: NotNegative = 0.1
    """How hard the policy is pulled towards uniform play at first, as a share of the advantages' spread."""
    final_barrier: NotNegative = 0.004
    """The value that barrier falls towards."""
    barrier_steps: Positive = 1e6
    """How slowly it falls: its excess over final_barrier is divided by sqrt(1 + steps / barrier_steps)."""
    critic_weight: NotNegative = 0.5
    """The weight in the loss of the critic's cross-entropy. The critic is the learned value."""
    trace: Share = 1
    """Lambda: how far a return trusts the rest of the game (1) over the critic's next value (0)."""
    random_starts: Share = 0  # They would change the odds of the hidden cards.
    discount: Discount = 1
    games: Count = 4096
    learning_rate: NotNegative = 6e-3
    momentum: Momentum = 0  # With it, each player answers what the others did some batches ago.
    settle_steps: NotNegative = 1e6
    averaging: Annotated[float, Field(ge=0, le=0.5)] = 0.2

    def suited_to(self, typical: TypicalGame) -> dict[str, Any]:
        """In a long game the result says little about one action, so returns lean on the critic."""
        games = min(max(int(STEPS_A_BATCH / typical.length), FEWEST_GAMES), self.games)
        is_long = typical.length > LONG_GAME * typical.kind.players
        return {"games": games, "trace": LONG_TRACE if is_long else self.trace}


@kernel_methods
class BarrierLoss(NamedTuple):
    """The objective. Its gradient has a closed form, so this method never waits for PyTorch or the GIL."""

    samples: PolicySamples
    barrier: float
    critic_weight: float
    spread: float
    losses: Floats  # (2, samples): each one's loss, and its critic's squared error

    @property
    def least_rows(self) -> int:
        return 48

    @kernel
    def to_slopes(self, first: int, outputs: Floats) -> None:
        samples, share = self.samples, 1 / len(self.samples.cells)
        for index in range(len(outputs)):
            row, logits = first + index, outputs[index]
            mask, played = samples.masks[row], samples.actions[row]
            top, total, count = logits[played], 0.0, 0
            for action, is_legal in enumerate(mask):
                if is_legal:
                    top, total, count = max(top, logits[action]), total + logits[action], count + 1
            played_logit, mass = logits[played], np.float32(0)
            for action, is_legal in enumerate(mask):
                logits[action] = np.exp(logits[action] - top) if is_legal else 0
                mass += logits[action]
            advantage, log_mass = samples.advantages[row] / self.spread, top + np.log(mass)
            loss = advantage * (log_mass - played_logit) + self.barrier * (log_mass - total / count)

            scale, pull = share * (advantage + self.barrier) / mass, share * self.barrier / count
            for action, is_legal in enumerate(mask):
                logits[action] = scale * logits[action] - pull * is_legal
            logits[played] -= share * advantage

            critic_loss, error = cross_entropy(logits[-1], samples.returns[row])
            logits[-1] = share * self.critic_weight / self.spread * error
            self.losses[0, row] = share * (loss + self.critic_weight / self.spread * critic_loss)
            self.losses[1, row] = share * error * error

    def means(self) -> dict[str, float]:
        return dict(zip(("loss", "value_error"), self.losses.sum(axis=1).tolist(), strict=True))


class Barrier(Method[BarrierSettings, PolicySamples]):
    """The default method of a hidden game, to subclass. `self.barrier` holds the barrier's present weight."""

    critic = True
    settings_type = BarrierSettings

    def __init__(self, game: Game, settings: BarrierSettings) -> None:
        super().__init__(game, settings)
        self.barrier = settings.barrier
        self._variance, self._samples_seen = 1.0, 0

    @property
    def _spread(self) -> float:
        """The advantages' root mean square. A game's `score_range` may be far wider than its usual scores."""
        return max(math.sqrt(self._variance), LEAST_SPREAD)

    def horizon(self) -> tuple[float, int]:
        return self.settings.trace, 0

    def before_learning(
        self, fresh: PolicySamples, progress: BatchSummary, rng: np.random.Generator
    ) -> PolicySamples:
        own, final = self.settings, min(self.settings.final_barrier, self.settings.barrier)
        self.barrier = final + (own.barrier - final) / math.sqrt(1 + progress.steps / own.barrier_steps)
        if not (count := len(fresh.advantages)):
            return fresh
        variance, plain_variance = float(np.square(fresh.advantages).mean()), float(fresh.returns.var())
        # Where scores fill little of their range, the critic's errors can drown them.
        if 0 < plain_variance < variance and not own.importance_weights:
            fresh, variance = fresh._replace(advantages=fresh.returns - fresh.returns.mean()), plain_variance
        self._samples_seen += count
        self._variance += min(count / (RECENT_SHARE * self._samples_seen), 1) * (variance - self._variance)
        return fresh

    def loss(self, batch: "Batch") -> "Tensor":
        """`BarrierLoss` in PyTorch, for a subclass to build on."""
        raw, spread = batch.outputs[:, -1], self._spread
        policy_loss = -batch.advantages / spread * batch.log_probabilities
        barrier = -(batch.log_policy * batch.masks).sum(dim=1) / batch.masks.sum(dim=1)
        critic_loss = (raw.logaddexp(-raw) - batch.returns * raw) / spread
        self.log(value_error=(batch.values - batch.returns).square())
        losses: Tensor = policy_loss + self.barrier * barrier + self.settings.critic_weight * critic_loss
        return losses.mean()

    def objective(self, minibatch: PolicySamples) -> Objective:
        if type(self).loss is not Barrier.loss:
            return super().objective(minibatch)
        weights = float(self.barrier), float(self.settings.critic_weight), self._spread
        return BarrierLoss(minibatch, *weights, np.empty((2, len(minibatch.cells)), np.float32))

    def metrics(self, *_: object) -> dict[str, float]:
        return {"barrier": self.barrier}

    def state(self) -> Arrays:
        numbers = {"barrier": self.barrier, "variance": self._variance, "samples_seen": self._samples_seen}
        return {name: np.array(number) for name, number in numbers.items()}

    def restore(self, state: Arrays) -> None:
        self.barrier, self._variance = float(state["barrier"]), float(state["variance"])
        self._samples_seen = int(state["samples_seen"])
