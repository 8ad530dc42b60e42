"""`lookahead`: a value network that plays by looking one action ahead, and learns lambda-returns on max q."""

import os
import numpy as np
from torch import Tensor

from sparring.arrays import States
from sparring.methods.base import Columns, Episodes, Method
from sparring.methods.returns import lambda_returns
from sparring.methods.settings import Count, NotNegative, Positive, Settings, Share
from sparring.nets.agent import Agent, Reading
from sparring.nets.distributions import Draws
from sparring.rules.batch import View


class LookaheadSettings(Settings):
    alpha: Positive = 0.08
    """The weight of entropy: self-play draws from softmax(q / alpha)."""
    trace: Share = 0.8
    """The lambda of the returns."""
    trace_cut: NotNegative = 0.1
    """The return stops at an action whose q is this much below the best."""
    discount: float = 0.995
    epsilon: Share = 0.12
    random_starts: Share = 0.5
    learning_rate: float = 1e-3
    averaging: float = 0.1
    focus: float = 0
    restarts: float = 0
    correct: bool = False
    xent: bool = False
    sure: float = 0.9
    stop: float = 0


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
        logits, best, action_values = agent.evaluate(
            states, seen, hasty=True, dropout=self.sampling_dropout(rng)
        )
        assert action_values is not None
        draws = self.draw(logits, rng)
        return draws, {"cut_off": (abs(best) > self.settings.sure) & (abs(best) < 1) & (rng.random(len(best)) < self.settings.stop), "values": best, "chosen": action_values[np.arange(len(best)), draws.actions]}

    def openings(self, count, rng):
        states, lengths = super().openings(count, rng)
        if "states" in self.memory:
            n = int(count * self.settings.restarts)
            pick = rng.integers(len(self.memory["states"]), size=n)
            states[:n], lengths[:n] = self.memory["states"][pick], self.memory["numbers"][pick]
        return states, lengths

    def before_learning(self, fresh, steps, entropy_share, rng):
        if self.settings.restarts:
            st = np.concatenate([f.pop("states") for f in fresh])
            nu = np.concatenate([f.pop("numbers") for f in fresh])
            er = np.concatenate([f.pop("errors") for f in fresh])
            p = er.astype(np.float64) ** 2
            pick = rng.choice(len(p), 1024, p=p / p.sum())
            self.memory = {"states": st[pick], "numbers": nu[pick]}
        return fresh

    def samples(self, episodes: Episodes, rng: np.random.Generator) -> Columns:
        settings, best, chosen = self.settings, episodes.notes["values"], episodes.notes["chosen"]
        forced = episodes.seen.masks.sum(1) == 1
        traces = np.where(forced, 1, settings.trace * (best - chosen <= settings.trace_cut)).astype(
            np.float32
        )
        following = episodes.following(own=False)
        values = best
        if settings.correct:
            values = best + np.where(forced, 0, traces / (1 - traces + 1e-9) * (best - chosen)).astype(
                np.float32
            )
        returns = lambda_returns(
            following, episodes.seen.movers, episodes.finals(), values, traces, settings.discount
        )
        targets = (values + traces * (returns - values)).clip(-1, 1)
        estimates = np.full(len(best) + 1, np.nan, np.float32)
        estimates[following] = -chosen / settings.discount
        errors = np.nan_to_num(np.abs(targets - estimates[:-1]), nan=1)
        keep = np.clip(errors / settings.focus, 0.1, 1) if settings.focus else np.ones_like(errors)
        rows = rng.permutation(np.flatnonzero(~forced & (rng.random(len(keep)) < keep)))
        cells = episodes.seen.cells.take(rows, axis=0)
        orders = self.game.symmetry_tables[0]
        for image in range(1, len(orders)):
            cells[image :: len(orders)] = cells[image :: len(orders)][:, orders[image]]
        out = {"cells": cells, "targets": targets[rows], "weights": 1 / keep[rows]}
        if settings.restarts:
            out |= {
                "states": episodes.states[rows],
                "numbers": episodes.move_numbers[rows],
                "errors": np.nan_to_num(np.abs(best - estimates[:-1]))[rows],
            }
        return out

    def loss(self, outputs: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        if self.settings.xent:
            import torch

            error = torch.nn.functional.binary_cross_entropy_with_logits(
                2 * outputs[:, 0], (batch["targets"] + 1) / 2, batch["weights"]
            )
            return error, {"value_error": error}
        error = ((outputs[:, 0].tanh() - batch["targets"]).square() * batch["weights"]).mean()
        return error, {"value_error": error}
