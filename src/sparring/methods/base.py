"""What a learning method is: a head, what it makes of finished games, and a loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparring.agents.agent import Agent, Head
from sparring.agents.options import write_images
from sparring.agents.policy_head import PolicyHead
from sparring.arrays import Cells, Floats, Ints, Mask
from sparring.compiled.jit import kernel
from sparring.compiled.records import NeedsPython
from sparring.methods.episodes import Episodes
from sparring.methods.returns import final_scores, following_steps, lambda_returns
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import PolicySettings, Settings
from sparring.nets.base import Objective
from sparring.nets.storage import Arrays
from sparring.rules.contract import Game
from sparring.threads import in_parallel, shares

if TYPE_CHECKING:
    from torch import Tensor

    from sparring.methods.batch import Batch

LEAST_BYTES_A_TASK = 2**20  # Copying less is quicker than waking a thread.

OwnSettings = TypeVar("OwnSettings", bound=Settings)
Samples = TypeVar("Samples", bound=tuple[Any, ...])
"""A NamedTuple of arrays with a row for each position to learn from. The first is the network's input."""

logger: ContextVar[Callable[[str, Any], None]] = ContextVar("takes the metrics of the loss in hand")


class BatchSummary(NamedTuple):
    steps: int
    """Of the whole run."""
    entropy_share: float
    """The policy's entropy in the last batch of games, as a share of the most that it could be."""


class PolicySamples(NamedTuple):
    cells: Cells
    masks: Mask
    actions: Ints
    old_probabilities: Floats  # of the action, when it was played
    returns: Floats
    advantages: Floats


class Method(ABC, Generic[OwnSettings, Samples]):
    """A way to learn from self-play. Subclass it, write `loss`, and give the class to `train` as `method`.

    Its games are played by the network's policy, as in REINFORCE. A class attribute that holds a number or a
    text, such as `bonus = 0.1`, becomes a setting of the run. Every setting can be read on `self`.
    """

    # A round calls `play` on each thread, `before_learning` once, and `objective` for each minibatch.

    critic: ClassVar[bool] = False
    """Whether the network also estimates each position's value, which `loss` must then train."""
    steps_trained = 0
    """The steps that the run has played so far, for a setting that changes on a schedule."""
    settings_type: ClassVar[type[Settings]] = PolicySettings

    def __init__(self, game: Game, settings: OwnSettings) -> None:
        for name, value in settings:
            if not hasattr(getattr(type(self), name, None), "__get__"):  # It must not hide a user's function.
                setattr(self, name, value)
        self.game, self.settings = game, settings

    @abstractmethod
    def loss(self, batch: "Batch") -> "Tensor":
        """The number to make smaller, as a tensor. It is called once for each gradient step."""

    def log(self, **metrics: "Tensor | float") -> None:
        """Inside `loss`, record the means of metrics to chart, as in `self.log(wins=batch.returns > 0)`."""
        if (record := logger.get(None)) is None:
            raise ValueError("self.log works only inside loss.")
        for name, value in metrics.items():
            record(name, value)

    @property
    def head(self) -> Head:
        """What the network's outputs mean."""
        return PolicyHead(has_values=bool(self.critic))

    @property
    def plays_in_a_kernel(self) -> bool:
        """Whether self-play needs no Python between plies, given a compiled network."""
        return not isinstance(self.head, NeedsPython)

    def horizon(self) -> tuple[float, int]:
        """The lambda of the returns, and the most own steps that they look ahead (0: to the end)."""
        return 1.0, 0

    def returns(self, episodes: Episodes) -> Floats:
        """The return of each step, for the player who took it."""
        steps, following = episodes.steps, following_steps(episodes, same_player=True)
        (trace, most_steps), discount = self.horizon(), self.settings.discount
        finals = final_scores(episodes)
        return lambda_returns(following, steps.movers, finals, steps.values, trace, discount, most_steps)

    def play(
        self, table: SelfPlay, games: int, rng: np.random.Generator, rival: Rival | None
    ) -> tuple[Episodes, Samples]:
        """Play some games, and turn them into samples."""
        episodes = table.play(table.agent.head, games, rng, rival)
        steps, returns = episodes.steps, self.returns(episodes)
        advantages = returns - steps.values
        if isinstance(self.settings, PolicySettings) and self.settings.importance_weights:
            advantages *= steps.probabilities / steps.sampled_probabilities
        samples: Any = PolicySamples(
            steps.cells, steps.masks, steps.actions, steps.probabilities, returns, advantages
        )
        return episodes, rows_of(samples, np.flatnonzero(steps.choices > 1))

    def before_learning(self, fresh: Samples, progress: BatchSummary, rng: np.random.Generator) -> Samples:
        """The samples to learn from, given those of the whole batch of games."""
        return fresh

    def objective(self, minibatch: Samples) -> Objective:
        """`loss` on one minibatch, in the form that a network's optimiser takes."""
        from sparring.methods.autograd import Autograd, OwnAutograd

        return (OwnAutograd if self.settings.own.method else Autograd)(self, minibatch)

    def gone_far_enough(self, logged: dict[str, float]) -> bool:
        """Whether to leave the rest of this batch of games unlearned, given the last step's logged means."""
        return False

    def metrics(self, learner: Agent, samples: Samples) -> dict[str, float]:
        """The method's own figures for a line of metrics."""
        return {}

    def state(self) -> Arrays:
        """All that the method carries from one batch to the next. It is saved with the run."""
        return {}

    def restore(self, state: Arrays) -> None:
        return None


def rows_of(samples: Samples, rows: Ints | slice) -> Samples:
    if isinstance(rows, slice):
        return type(samples)(*[column[rows] for column in samples])
    return type(samples)(*[_taken(column, rows) for column in samples])


def _taken(column: NDArray[Any], rows: Ints) -> NDArray[Any]:
    taken = np.empty((len(rows), *column.shape[1:]), column.dtype)
    # Only with a `mode` does `take` write straight to `out`.
    in_parallel(lambda part: column.take(rows[part], 0, taken[part], mode="clip"), _shares_of(taken))
    return taken


def _shares_of(rows: NDArray[Any]) -> list[slice]:
    return shares(len(rows), 1 + LEAST_BYTES_A_TASK // max(rows[:1].nbytes, 1))


def joined(parts: Sequence[Samples]) -> Samples:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def images(rows: NDArray[Any], picked: Ints, orders: NDArray[Any]) -> NDArray[Any]:
    """The picked rows, with the board's symmetries dealt over them. `orders` has a row for each symmetry."""
    turned = np.empty((len(picked), rows.shape[1]), rows.dtype)
    in_parallel(lambda part: _deal(rows, picked[part], part.start, orders, turned[part]), _shares_of(turned))
    return turned


@kernel
def _deal(rows: NDArray[Any], picked: Ints, first: int, orders: NDArray[Any], turned: NDArray[Any]) -> None:
    for index, row in enumerate(picked):
        write_images(rows[row : row + 1], orders[(first + index) % len(orders)], turned[index:])
