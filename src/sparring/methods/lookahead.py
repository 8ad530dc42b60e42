"""`lookahead`: a value network that plays by looking one action ahead, and learns lambda-returns on max q."""

from typing import Literal

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sparring.agents.agent import Agent, Reading
from sparring.arrays import States
from sparring.methods.base import Columns, Episodes, Method
from sparring.methods.returns import final_values, lambda_returns
from sparring.methods.settings import Count, Discount, NotNegative, Positive, Settings, Share
from sparring.nets.distributions import Draws
from sparring.rules.batch import View

SURE = 0.8  # A value beyond this marks a game as all but decided.
LEAST_KEPT = 0.1


class LookaheadSettings(Settings):
    on_policy = False

    alpha: Positive = 0.06
    """The weight of entropy: self-play draws from softmax(q / alpha)."""
    trace: Share = 0.85
    """The lambda of the returns."""
    trace_cut: NotNegative = 0.25
    """A return stops at an action whose q is more than this below the best."""
    cost: Literal["cross_entropy", "squared"] = "cross_entropy"
    """On the value. Both seek the mean return; cross-entropy mends a confident error sooner."""
    focus: NotNegative = 0.4
    """A position that was valued better than this is learned from less often, and then weighs more."""
    resign: Share = 0.2
    """In a game that is all but decided, the chance at each step of cutting it off."""
    discount: Discount = 0.995
    epsilon: Share = 0.04
    random_starts: Share = 0.9
    random_start_actions: Count = 16
    longest_game: Count = 200
    games: Count = 4096
    batch_size: Count = 4096
    settle_steps: NotNegative = 4e7


class Lookahead(Method[LookaheadSettings]):
    settings_type = LookaheadSettings

    @property
    def reading(self) -> Reading:
        return Reading(
            kind="value", alpha=self.settings.alpha, discount=self.settings.discount, symmetric=True
        )

    def decide(
        self, agent: Agent, states: States, seen: View, rng: np.random.Generator
    ) -> tuple[Draws, Columns]:
        logits, best, q = agent.evaluate(states, seen, hasty=True, dropout=self.sampling_dropout(rng))
        assert q is not None
        draws = self.draw(logits, rng)
        cut_off = (np.abs(best) > SURE) & (rng.random(len(best), np.float32) < self.settings.resign)
        return draws, {"values": best, "chosen": q[np.arange(len(q)), draws.actions], "cut_off": cut_off}

    def samples(self, episodes: Episodes, rng: np.random.Generator) -> Columns:
        settings, movers = self.settings, episodes.seen.movers
        best, chosen = episodes.notes["values"], episodes.notes["chosen"]
        # A lone action has no q: its return passes straight through, and the network never sees it.
        forced = np.einsum("ij->i", episodes.seen.masks, dtype=np.int32) == 1
        traces = np.where(
            forced, np.float32(1), (best - chosen <= settings.trace_cut) * np.float32(settings.trace)
        )
        following = episodes.following(own=False)
        finals = final_values(movers, episodes.outcomes[episodes.game_of], np.where(forced, np.nan, chosen))
        returns = lambda_returns(following, movers, finals, best, traces, settings.discount, expected=chosen)
        targets = (best + traces * (returns - chosen)).clip(-1, 1)

        # The q that led to a position is the network's value of it, so its error is known for free.
        chances = np.ones(len(best) + 1, np.float32)  # The last takes what follows the last steps.
        if settings.focus:
            chances[following] = np.where(forced, 1, np.abs(returns - chosen) / settings.focus)
        chances = chances[:-1].clip(LEAST_KEPT, 1)
        rows = rng.permutation(np.flatnonzero(~forced & (rng.random(len(chances), np.float32) < chances)))
        cells = episodes.seen.cells.take(rows, axis=0)
        return self.reflected({"cells": cells, "targets": targets[rows], "weights": 1 / chances[rows]})

    def loss(self, outputs: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        raw, targets, weights = outputs[:, 0], batch["targets"], batch["weights"]
        error = ((raw.tanh() - targets).square() * weights).mean()
        if self.settings.cost == "squared":
            return error, {"value_error": error}
        # tanh(x) = 2 sigmoid(2x) - 1.
        return binary_cross_entropy_with_logits(2 * raw, (targets + 1) / 2, weights), {"value_error": error}
