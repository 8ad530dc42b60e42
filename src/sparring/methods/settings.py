"""The settings that all methods share. Each is a key of config.toml, a flag, and a keyword of `train`."""

import re
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sparring.nets.shape import NetName
from sparring.rules.survey import TypicalGame

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Discount = Annotated[float, Field(gt=0, le=1)]


def _split_commas(value: Any) -> Any:
    return value.strip("[]() ").split(",") if isinstance(value, str) else value


def _known_device(name: str) -> str:
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise ValueError("it should be cpu, cuda, or cuda:N for GPU number N")
    return name


Layers = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...], BeforeValidator(_split_commas), Field(max_length=64)
]
USUAL_LENGTH = 200  # The methods' own discounts suit games of up to this many actions.
USUAL_LAYERS = {"pattern": (64, 32), "mlp": (128, 64), "resnet": (32, 32)}


class Group(BaseModel):
    """Settings that belong together. `Settings` inherits every group, so their names stay flat."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Budget(Group):
    """No schedule depends on the run's length, so a run that is resumed for longer equals one long run."""

    minutes: Positive | None = None
    """How long to train. With no other budget, 5."""
    steps: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    """The run's total steps. It stops at the end of the batch of games that reaches them."""
    total_games: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    """The run's total games, in place of minutes or steps."""

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if sum(budget is not None for budget in (self.minutes, self.steps, self.total_games)) > 1:
            raise ValueError("give only one of minutes, steps and total_games")
        return self


class NetworkSettings(Group):
    net: NetName = "pattern"
    """pattern, mlp or resnet."""
    layers: Layers = ()
    """Hidden widths, such as 128,32; for resnet, each block's channels. Empty: the network's usual ones."""
    device: Annotated[str, AfterValidator(_known_device)] = "cpu"
    """cpu, cuda or cuda:N."""


class LearningSettings(Group):
    games: Count = 1024
    """Games played between updates. The first batches are smaller."""
    batch_size: Count = 2048
    """Positions in each gradient step."""
    epochs: Count = 1
    """Passes over each batch of games."""
    learning_rate: NotNegative = 1e-3
    """AdamW's, at the start."""
    table_rate: NotNegative = 3.0
    """The pattern table's learning rate, as a multiple of learning_rate."""
    settle_steps: NotNegative = 0
    """Learning rates are divided by sqrt(1 + steps / settle_steps). 0 keeps them constant."""
    max_gradient_norm: NotNegative = 0
    """Larger gradients are scaled down to this. 0: never."""
    averaging: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    """The saved agent is a running mean of the weights over about this share of the run. 0: the latest."""
    discount: Discount = 0.99
    """How much less a later result counts: for each own action, or in lookahead for each action."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0
    """The share of hidden units dropped in training."""


class ExplorationSettings(Group):
    random_starts: Share = 0
    """The share of games that start after some random actions."""
    random_start_actions: Count = 30
    """The most random actions before such a game."""
    longest_game: Count = 10_000
    """A game is cut off after this many actions, and valued by the network, never as finished."""
    temperature: Positive = 1
    """Sample from softmax(logits / temperature)."""
    epsilon: Share = 0
    """The share of actions drawn uniformly."""
    dropout_in_sampling: bool = False
    """Drop units in self-play too."""


class OpponentSettings(Group):
    opponent: str = "self"
    """self, frozen (a past copy), pool (past copies, favouring those it loses to), or any PLAYER."""
    opponent_refresh: Count = 100
    """Batches of games between new copies."""
    opponent_gate: Share = 0
    """Above 0, a new copy waits until the learner's recent score against the copies reaches this."""
    pool_size: Annotated[int, Field(ge=2, le=64)] = 8
    """The most copies in the pool."""


class RecordSettings(Group):
    tensorboard: bool = False
    """Also write the metrics for TensorBoard, in the run's folder."""
    save_seconds: Positive = 30
    """Time between saves."""
    measuring_share: Annotated[float, Field(gt=0, le=0.5)] = 0.015
    """The share of the time that goes on measuring strength. More gives finer curves."""


class Settings(
    RecordSettings, OpponentSettings, ExplorationSettings, LearningSettings, NetworkSettings, Budget
):
    on_policy: ClassVar[bool] = True
    """Whether the method's loss assumes that actions were drawn from the policy."""

    game: str
    method: str
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The same seed, steps and number of threads give the same weights."""

    @property
    def widths(self) -> tuple[int, ...]:
        return self.layers or USUAL_LAYERS[self.net]

    def suited_to(self, typical: TypicalGame) -> dict[str, Any]:
        """Defaults that follow the game: a long one needs a gentler discount."""
        return {"discount": self.discount ** min(USUAL_LENGTH / typical.length, 1)}

    def notes(self) -> list[str]:
        """What a user should know about a run with these settings."""
        departures = {
            "temperature": self.temperature != 1,
            "epsilon": self.epsilon > 0,
            "dropout_in_sampling": self.dropout_in_sampling and self.dropout > 0,
        }
        causes = ", ".join(name for name, applies in departures.items() if applies and self.on_policy)
        return [f"It samples off-policy ({causes}): it does not play the policy that it trains."] * bool(
            causes
        )
