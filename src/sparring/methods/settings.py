"""The settings that all methods share. Each is a key of config.toml, a flag, and a keyword of `train`."""

import os
import re
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    model_validator,
)

from sparring.nets.shape import NetName
from sparring.rules.survey import TypicalGame

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Momentum = Annotated[float, Field(ge=0, lt=1)]
Discount = Annotated[float, Field(gt=0, le=1)]


def _split_commas(value: Any) -> Any:
    return value.strip("[]() ").split(",") if isinstance(value, str) else value


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def _known_device(name: str) -> str:
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9][0-9]?))?", name):
        raise ValueError("it should be cpu, cuda, cuda:N for GPU number N, or mps for a Mac's GPU")
    return name


Layers = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...], BeforeValidator(_split_commas), Field(max_length=64)
]
FileName = Annotated[str, Field(min_length=1), BeforeValidator(_path_as_text)]
FileNames = Annotated[tuple[FileName, ...], Field(min_length=1), BeforeValidator(_listed)]
USUAL_LENGTH = 200  # The methods' own discounts suit games of up to this many actions.
USUAL_LAYERS = {"pattern": (64, 32), "mlp": (128, 64), "resnet": (32, 32)}


class Group(BaseModel):
    """Settings that belong together. `Settings` inherits every group, so their names stay flat."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Budget(Group):
    """No schedule depends on the run's length, so a run that is resumed for longer equals one long run."""

    minutes: Positive | None = None
    """How many minutes to train for. It is 5 if no other budget is given."""
    steps: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    """Train until the run has played this many steps in all. A step is one action by one player."""
    total_games: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    """Train until the run has played this many games in all."""

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if sum(budget is not None for budget in (self.minutes, self.steps, self.total_games)) > 1:
            raise ValueError("give only one of minutes, steps and total_games")
        return self


class NetworkSettings(Group):
    net: NetName = "pattern"
    """The network: pattern, mlp, resnet, or the .py file of your own."""
    layers: Layers = ()
    """The hidden layers' widths, such as 128,32. For resnet, the channels of each residual block."""
    device: Annotated[str, AfterValidator(_known_device)] = "cpu"
    """Where the network runs: cpu, cuda, cuda:N for GPU number N, or mps for a Mac's GPU."""


class LearningSettings(Group):
    games: Count = 1024
    """How many games to play before learning from them. The first batches of a run are smaller."""
    batch_size: Count = 2048
    """How many positions go into each gradient step."""
    epochs: Count = 1
    """How many times to pass over the positions of each batch of games."""
    learning_rate: NotNegative = 1e-3
    """The learning rate of the AdamW optimiser at the start of the run."""
    momentum: Momentum = 0.9
    """The share of its running mean of the gradient that AdamW keeps at each step (beta 1)."""
    table_rate: NotNegative = 3.0
    """The learning rate of the pattern network's table, as a multiple of learning_rate."""
    whitening: bool = False
    """Train the pattern table equally fast in all directions. It can harm learning in a large game."""
    settle_steps: NotNegative = 0
    """How slowly learning rates decay: they are divided by sqrt(1 + steps / settle_steps). 0 is no decay."""
    max_gradient_norm: NotNegative = 0
    """Clip the gradient to this norm. 0 turns clipping off."""
    averaging: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    """Save the mean of the weights over about this last share of the run. 0 saves the latest weights."""
    discount: Discount = 0.99
    """Multiplies a result once for each of the player's actions before it; in lookahead, for every action."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0
    """The share of hidden units that are switched off at random in each gradient step."""


class ExplorationSettings(Group):
    random_starts: Share = 0
    """The share of games that start after some random actions."""
    random_start_actions: Count = 30
    """The most random actions that are played before such a game."""
    longest_game: Count = 10_000
    """Stop a game after this many actions. The network's value then stands in for its result."""
    temperature: Positive = 1
    """Divide the logits by this before drawing a move. Above 1, play is more random than the policy."""
    epsilon: Share = 0
    """The share of actions that are chosen uniformly at random (epsilon-greedy exploration)."""
    dropout_in_sampling: bool = False
    """Apply dropout while playing the training games too."""


class OpponentSettings(Group):
    opponent: str = "self"
    """Who the learner plays: self, frozen (a past copy), pool (several past copies), or any PLAYER."""
    opponent_refresh: Count = 100
    """For frozen and pool: take a new copy of the learner after this many batches of games."""
    opponent_gate: Share = 0
    """Take a new copy only once the learner scores this much against the old ones, such as 0.55."""
    pool_size: Annotated[int, Field(ge=2, le=64)] = 8
    """The most past copies that the pool holds."""


class HeadStartSettings(Group):
    start_from: FileName | None = None
    """An agent whose weights the run starts with: a run's folder, an agent file or a snapshot."""
    records: FileNames | None = None
    """Files of games to learn from before self-play begins."""
    record_epochs: Annotated[int, Field(ge=1, le=1000)] = 4
    """How many passes to make over those games."""
    positions: FileName | None = None
    """A file of positions for the training games to start from."""
    head_start: tuple[str, ...] | None = None  # Not a choice: `train` writes here what came of the above.


class RecordSettings(Group):
    tensorboard: bool = False
    """Also write the metrics for TensorBoard, in the run's folder."""
    save_seconds: Positive = 30
    """How many seconds pass between saves."""
    measuring_share: Annotated[float, Field(gt=0, le=0.5)] = 0.015
    """The share of the time that is spent on measuring the agent's strength. More gives finer curves."""


class OwnClasses(NamedTuple):
    """What the user gave as `net` and `method`. A run stores only their names."""

    net: type[Any] | None = None
    method: type[Any] | None = None
    based_on: str | None = None
    """The built-in method that `method` inherits from."""
    defaults: tuple[str, ...] = ()
    """The built-in settings to which `method` gives defaults of its own."""


class Settings(
    RecordSettings,
    HeadStartSettings,
    OpponentSettings,
    ExplorationSettings,
    LearningSettings,
    NetworkSettings,
    Budget,
):
    on_policy: ClassVar[bool] = True
    """Whether the method's loss assumes that actions were drawn from the policy."""

    game: str
    method: str
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The random seed. The same seed, steps and number of threads give the same weights."""
    _own: OwnClasses = PrivateAttr(OwnClasses())

    @property
    def own(self) -> OwnClasses:
        return self._own

    def with_own(self, own: OwnClasses) -> Self:
        settings = self.model_copy()
        settings._own = own
        return settings

    @property
    def family(self) -> str:
        """The method whose defaults for a game apply: a user's subclass gets those of its parent."""
        return self.own.based_on or self.method

    @property
    def widths(self) -> tuple[int, ...]:
        return self.layers or USUAL_LAYERS.get(self.net, ())

    def suited_to(self, typical: TypicalGame) -> dict[str, Any]:
        """Defaults that follow the game."""
        if typical.kind.has_chance or typical.kind.has_scores:  # A discount would distort the expected score.
            return {"discount": 1.0}
        return self.discount_for(typical)

    def discount_for(self, typical: TypicalGame) -> dict[str, Any]:
        """A long game needs a gentler one."""
        return {"discount": self.discount ** min(USUAL_LENGTH / typical.length, 1)}

    def notes(self) -> list[str]:
        """What a user should know about a run with these settings."""
        departures = {
            "temperature": self.temperature != 1,
            "epsilon": self.epsilon > 0,
            "dropout_in_sampling": self.dropout_in_sampling and self.dropout > 0,
        }
        causes = ", ".join(name for name, applies in departures.items() if applies and self.on_policy)
        note = f"It samples off-policy ({causes}): its moves are not drawn from the policy that it trains."
        return [note] if causes else []


class PolicySettings(Settings):
    """For a method that learns a policy from the games that it has just played."""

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
