"""What a learning method is: how it chooses actions, what it makes of finished games, and its loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from sparring.agents.agent import Agent, Reading
from sparring.arrays import Floats, Ints, States
from sparring.methods.returns import final_values, link_steps
from sparring.methods.settings import Settings
from sparring.nets.distributions import Draws, draw
from sparring.nets.networks import Dropout
from sparring.rules.batch import View, random_walk, starts
from sparring.rules.contract import Game

Columns = dict[str, NDArray[Any]]
"""Arrays with one row a position."""
OwnSettings = TypeVar("OwnSettings", bound=Settings)


@dataclass(frozen=True)
class Episodes:
    """A batch of games. The learner's steps are rows, in the order played."""

    states: States
    seen: View
    draws: Draws
    notes: Columns
    """What the method noted as it chose. `values` is its estimate for the mover, or 0. A true `cut_off`
    stops the game after that step."""
    game_of: Ints
    """Each step's game."""
    move_numbers: Ints
    """Actions before each step in its game, random ones included."""
    outcomes: Ints
    """For each game; ONGOING if it was cut off."""
    lengths: Ints
    """For each game, the actions that either player chose."""
    signatures: Ints
    """For each game, a hash of its start and actions."""

    def following(self, *, own: bool) -> Ints:
        """Each step's next in its game, or with `own` the same player's next; -1 for the last."""
        return link_steps(self.game_of * 2 + (self.seen.movers if own else 0), 2 * len(self.outcomes))

    def finals(self) -> Floats:
        """The game's result for each step's mover. Where it was cut off, the step's own estimate."""
        return final_values(self.seen.movers, self.outcomes[self.game_of], self.notes["values"])


class Method(ABC, Generic[OwnSettings]):
    settings_type: ClassVar[type[Settings]]

    def __init__(self, game: Game, settings: OwnSettings) -> None:
        self.game, self.settings = game, settings
        self.memory: Columns = {}
        """All that the method carries from one batch to the next. It is saved with the run."""

    @property
    @abstractmethod
    def reading(self) -> Reading:
        """What the network's outputs mean."""

    def openings(self, count: int, rng: np.random.Generator) -> tuple[States, Ints]:
        """The states that games start from, and the actions that led to each."""
        lengths = rng.integers(1, self.settings.random_start_actions + 1, count)
        lengths *= rng.random(count) < self.settings.random_starts
        return random_walk(self.game, starts(self.game, count), lengths, rng), lengths

    def decide(
        self, agent: Agent, states: States, seen: View, rng: np.random.Generator
    ) -> tuple[Draws, Columns]:
        """Choose an action in each state, and note what `samples` will need. Runs on several threads."""
        evaluation = agent.evaluate(states, seen, dropout=self.sampling_dropout(rng))
        return self.draw(evaluation.logits, rng), {"values": evaluation.values}

    @abstractmethod
    def samples(self, episodes: Episodes, rng: np.random.Generator) -> Columns:
        """What to train on: `cells`, and whatever `loss` reads. Runs on several threads."""

    @abstractmethod
    def loss(self, outputs: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        """The mean loss on some samples, and means to log."""

    def before_learning(
        self, fresh: list[Columns], steps: int, entropy_share: float, rng: np.random.Generator
    ) -> list[Columns]:
        """Update `memory` after a batch of games, and give the samples to learn from, one part a thread."""
        return fresh

    def gone_far_enough(self, logged: dict[str, float]) -> bool:
        """Whether to leave the rest of this batch of games unlearned, given the last step's logged means."""
        return False

    def metrics(self, episodes: Episodes) -> dict[str, float]:
        """The method's own figures for a line of metrics."""
        return {}

    def draw(self, logits: Floats, rng: np.random.Generator) -> Draws:
        return draw(logits, rng, self.settings.temperature, self.settings.epsilon)

    def reflected(self, shuffled: Columns, by_action: tuple[str, ...] = ()) -> Columns:
        """Deal the board's symmetries over the rows, in place. `by_action` columns turn with the cells."""
        cell_orders, action_orders = self.game.symmetry_tables
        for image in range(1, len(cell_orders)):
            for name, orders in (("cells", cell_orders), *((name, action_orders) for name in by_action)):
                rows = shuffled[name][image :: len(orders)]
                rows[:] = rows[:, orders[image]]
        return shuffled

    def sampling_dropout(self, rng: np.random.Generator) -> Dropout:
        return Dropout(self.settings.dropout * self.settings.dropout_in_sampling, rng)


def take(columns: Columns, rows: Ints | slice) -> Columns:
    if isinstance(rows, slice):
        return {name: column[rows] for name, column in columns.items()}
    return {name: column.take(rows, axis=0) for name, column in columns.items()}
