"""What a learning method is: a head, what it makes of finished games, and a loss."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparring.agents.agent import Agent, Head
from sparring.agents.options import write_images
from sparring.arrays import Ints
from sparring.compiled.jit import kernel
from sparring.compiled.records import NeedsPython
from sparring.methods.episodes import Episodes
from sparring.methods.selfplay import Rival, SelfPlay
from sparring.methods.settings import Settings
from sparring.nets.base import Objective
from sparring.nets.storage import Arrays
from sparring.rules.contract import Game
from sparring.threads import in_parallel, shares

LEAST_BYTES_A_TASK = 2**20  # Copying less is quicker than waking a thread.

OwnSettings = TypeVar("OwnSettings", bound=Settings)
Samples = TypeVar("Samples", bound=tuple[Any, ...])
"""A NamedTuple of arrays with a row for each position to learn from. The first is the network's input."""


class BatchSummary(NamedTuple):
    steps: int
    """Of the whole run."""
    entropy_share: float
    """The policy's entropy in the last batch of games, as a share of the most that it could be."""


class Method(ABC, Generic[OwnSettings, Samples]):
    """A round calls `play` on each thread, `before_learning` once, and `objective` for each minibatch."""

    settings_type: ClassVar[type[Settings]]

    def __init__(self, game: Game, settings: OwnSettings) -> None:
        self.game, self.settings = game, settings

    @property
    @abstractmethod
    def head(self) -> Head:
        """What the network's outputs mean."""

    @property
    def plays_in_a_kernel(self) -> bool:
        """Whether self-play needs no Python between plies, given a compiled network."""
        return not isinstance(self.head, NeedsPython)

    @abstractmethod
    def play(
        self, table: SelfPlay, games: int, rng: np.random.Generator, rival: Rival | None
    ) -> tuple[Episodes, Samples]:
        """Play some games, and turn them into samples."""

    def before_learning(self, fresh: Samples, progress: BatchSummary, rng: np.random.Generator) -> Samples:
        """The samples to learn from, given those of the whole batch of games."""
        return fresh

    @abstractmethod
    def objective(self, minibatch: Samples) -> Objective: ...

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
