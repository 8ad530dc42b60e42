"""`gumbel`: Gumbel AlphaZero. The policy learns from a small search, and the value from results."""

from typing import Annotated

import numpy as np
from pydantic import Field
from torch import Tensor

from sparring.agents.agent import Agent, Reading
from sparring.arrays import States
from sparring.methods.base import Columns, Episodes, Method, take
from sparring.methods.returns import lambda_returns
from sparring.methods.settings import Count, Positive, Settings, Share
from sparring.nets.distributions import Draws, masked_log_softmax, softmax
from sparring.rules.batch import View, random_actions
from sparring.search.guided.forest import Evaluation
from sparring.search.guided.gumbel import gumbel_search


class GumbelSettings(Settings):
    on_policy = False

    simulations: Annotated[int, Field(ge=1, le=10_000)] = 16
    """For each action played."""
    considered: Annotated[int, Field(ge=1, le=256)] = 8
    """Root actions that sequential halving starts with."""
    value_scale: Positive = 0.1
    """How far the search's values move the policy target from the prior."""
    trace: Share = 0.8
    """The lambda that blends the search's values into the value target. With 1 it is the result alone."""
    replay_size: Annotated[int, Field(ge=1, le=10_000_000)] = 100_000
    """The most recent positions kept to learn from."""
    replay_ratio: Annotated[float, Field(gt=0, le=100)] = 2
    """Positions drawn from them for each new one."""
    games: Count = 512
    batch_size: Count = 1024
    random_starts: Share = 0.9
    random_start_actions: Count = 16
    longest_game: Count = 300


class Gumbel(Method[GumbelSettings]):
    settings_type = GumbelSettings

    @property
    def reading(self) -> Reading:
        return Reading(kind="policy", critic=True, symmetric=True)

    def decide(
        self, agent: Agent, states: States, seen: View, rng: np.random.Generator
    ) -> tuple[Draws, Columns]:
        settings, dropout = self.settings, self.sampling_dropout(rng)

        def evaluate(leaves: States, leaves_seen: View) -> Evaluation:
            return agent.evaluate(leaves, leaves_seen, dropout=dropout)

        # The temperature scales the noise, as it would in a plain draw.
        noise = rng.gumbel(scale=settings.temperature, size=seen.masks.shape).astype(np.float32)
        found = gumbel_search(
            self.game,
            evaluate,
            states,
            noise,
            settings.simulations,
            settings.considered,
            settings.value_scale,
        )
        logits = evaluate(states, seen).logits
        actions = np.where(
            rng.random(len(states)) < settings.epsilon, random_actions(seen.masks, rng), found.actions
        )
        chances = softmax(logits)[np.arange(len(actions)), actions]
        draws = self.draw(logits, rng)._replace(
            actions=actions, probabilities=chances, sampled_probabilities=chances
        )
        return draws, {"values": found.values, "policies": softmax(found.logits)}

    def samples(self, episodes: Episodes, rng: np.random.Generator) -> Columns:
        values, seen = episodes.notes["values"], episodes.seen
        following, traces = episodes.following(own=False), np.full_like(values, self.settings.trace)
        returns = lambda_returns(
            following, seen.movers, episodes.finals(), values, traces, self.settings.discount
        )
        return {
            "cells": seen.cells,
            "masks": seen.masks,
            "policies": episodes.notes["policies"],
            "returns": returns,
        }

    def before_learning(
        self, fresh: list[Columns], steps: int, entropy_share: float, rng: np.random.Generator
    ) -> list[Columns]:
        parts = [self.memory, *fresh] if self.memory else fresh
        self.memory = {
            name: np.concatenate([part[name] for part in parts])[-self.settings.replay_size :]
            for name in parts[0]
        }
        counts = (round(len(part["cells"]) * self.settings.replay_ratio) for part in fresh)
        drawn = [take(self.memory, rng.integers(len(self.memory["cells"]), size=count)) for count in counts]
        return [self.reflected(part, by_action=("masks", "policies")) for part in drawn]

    def loss(self, outputs: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        log_policy = masked_log_softmax(outputs[:, :-1], batch["masks"])
        policy_loss = -(batch["policies"] * log_policy).sum(dim=1).mean()
        value_error = (outputs[:, -1].tanh() - batch["returns"]).square().mean()
        return policy_loss + value_error, {"policy_loss": policy_loss, "value_error": value_error}
