"""`a2c`: policy gradient whose returns lean on the critic, by lambda, by a step limit, or both."""

from typing import Annotated, ClassVar, TypeVar

from pydantic import Field

from sparring.methods.policy_gradient import PolicyGradient, PolicyGradientSettings
from sparring.methods.settings import Share


class A2cSettings(PolicyGradientSettings):
    trace: Share = 0.7
    """Lambda: how far a return trusts the rest of the game (1) over the critic's next value (0)."""
    n_steps: Annotated[int, Field(ge=0, le=1000)] = 0
    """The most of the player's own actions that a return looks ahead. 0 looks to the end of the game."""


Own = TypeVar("Own", bound=A2cSettings)


class A2C(PolicyGradient[Own]):
    """The method `a2c`, to subclass. Override `loss`, or `policy_loss` for the policy's part alone."""

    settings_type: ClassVar[type[A2cSettings]] = A2cSettings

    def horizon(self) -> tuple[float, int]:
        return self.settings.trace, self.settings.n_steps
