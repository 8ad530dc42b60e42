"""`gumbel`: Gumbel AlphaZero. The policy learns from a small search, and the value from results."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from torch import Tensor

from sparring.agents.agent import Agent
from sparring.agents.options import Options, Query
from sparring.agents.policy_head import PolicyHead
from sparring.agents.sampling import softmax
from sparring.arrays import Cells, Floats, Mask
from sparring.compiled.records import NeedsPython
from sparring.methods.base import BatchSummary, Method, images, joined, rows_of
from sparring.methods.batch import Batch
from sparring.methods.episodes import Episodes
from sparring.methods.returns import final_scores, following_steps, lambda_returns
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import Count, Positive, Settings, Share
from sparring.nets.base import Dropout, Runner
from sparring.nets.storage import Arrays
from sparring.rules.batch import random_actions
from sparring.rules.contract import Game
from sparring.rules.kinds import require_classic
from sparring.search.guided.gumbel import gumbel_search


class GumbelSettings(Settings):
    on_policy = False

    simulations: Annotated[int, Field(ge=1, le=10_000)] = 16
    """How many simulations the search runs for each action that is played."""
    considered: Annotated[int, Field(ge=1, le=256)] = 8
    """How many candidate actions the search starts with. It then halves them until one is left."""
    value_scale: Positive = 0.1
    """How far the search's values move the policy's target away from the network's own policy."""
    trace: Share = 0.8
    """Lambda: how far the value's target trusts the game's result (1) over the search's values (0)."""
    replay_size: Annotated[int, Field(ge=1, le=10_000_000)] = 100_000
    """How many of the latest positions the replay buffer keeps to learn from."""
    replay_ratio: Annotated[float, Field(gt=0, le=100)] = 2
    """How many positions are drawn from the buffer for each new one that is played."""
    games: Count = 512
    batch_size: Count = 1024
    random_starts: Share = 0.9
    random_start_actions: Count = 16


@dataclass(frozen=True)
class _Search(NeedsPython):
    """Stands in for the head in self-play: the search chooses each action and values each position."""

    agent: Agent
    settings: GumbelSettings
    rng: np.random.Generator
    policies: list[Floats] = field(default_factory=list)
    """The policy targets, in the order of the steps."""

    def evaluate(self, network: Runner, query: Query, options: Options) -> None:
        game, own, states, count = self.agent.game, self.settings, query.states, len(query.states)
        evaluate = partial(
            self.agent.evaluate, dropout=Dropout(own.dropout * own.dropout_in_sampling, self.rng)
        )
        # The temperature scales the noise, as it would in a plain draw.
        noise = self.rng.gumbel(scale=own.temperature, size=(count, game.actions)).astype(np.float32)
        found = gumbel_search(game, evaluate, states, noise, own.simulations, own.considered, own.value_scale)
        at_random = random_actions(np.isfinite(found.logits), self.rng)
        options.chosen[:count] = np.where(self.rng.random(count) < own.epsilon, at_random, found.actions)
        options.values[:count], options.logits[: len(found.priors)] = found.values, np.log(found.priors)
        self.policies.append(softmax(found.logits))


class SearchSamples(NamedTuple):
    cells: Cells
    masks: Mask
    policies: Floats
    returns: Floats


class Gumbel(Method[GumbelSettings, SearchSamples]):
    """The method `gumbel`, to subclass. Its batches hold `cells`, `masks`, `policies` and `returns`."""

    settings_type = GumbelSettings
    replay: SearchSamples | None = None

    def __init__(self, game: Game, settings: GumbelSettings) -> None:
        require_classic(game, "The gumbel method", "Leave out --method to get one that suits it.")
        super().__init__(game, settings)

    @property
    def head(self) -> PolicyHead:
        return PolicyHead(has_values=True, symmetric=True)

    @property
    def plays_in_a_kernel(self) -> bool:
        return False

    def play(
        self, table: SelfPlay, games: int, rng: np.random.Generator, rival: Rival | None
    ) -> tuple[Episodes, SearchSamples]:
        own, search = self.settings, _Search(table.agent, self.settings, rng)
        self._input_orders = table.agent.symmetries.cells
        episodes = table.play(search, games, rng, rival)
        steps, following = episodes.steps, following_steps(episodes, same_player=False)
        returns = lambda_returns(
            following, steps.movers, final_scores(episodes), steps.values, own.trace, own.discount
        )
        policies = np.concatenate([np.empty((0, self.game.actions), np.float32), *search.policies])
        return episodes, SearchSamples(steps.cells, steps.masks, policies, returns)

    def before_learning(
        self, fresh: SearchSamples, progress: BatchSummary, rng: np.random.Generator
    ) -> SearchSamples:
        kept = joined([self.replay, fresh]) if self.replay else fresh
        self.replay = replay = rows_of(kept, slice(-self.settings.replay_size, None))
        rows = rng.integers(len(replay.cells), size=round(len(fresh.cells) * self.settings.replay_ratio))
        cell_orders, action_orders = self._input_orders, self.game.symmetry_tables[1]
        masks, policies = (images(column, rows, action_orders) for column in (replay.masks, replay.policies))
        return SearchSamples(images(replay.cells, rows, cell_orders), masks, policies, replay.returns[rows])

    def loss(self, batch: Batch) -> Tensor:
        policy_loss: Tensor = -(batch.policies * batch.log_policy).sum(dim=1).mean()
        value_error: Tensor = (batch.values - batch.returns).square().mean()
        self.log(policy_loss=policy_loss, value_error=value_error)
        return policy_loss + value_error

    def state(self) -> Arrays:
        return self.replay._asdict() if self.replay else {}

    def restore(self, state: Arrays) -> None:
        self.replay = SearchSamples(**state) if state else None
