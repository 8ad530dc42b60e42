"""`reinforce`: policy gradient on whole-game returns, with an entropy bonus and an optional baseline."""

from sparring.agents.policy_head import PolicyHead
from sparring.methods.policy_gradient import PolicyGradient, PolicyGradientSettings


class ReinforceSettings(PolicyGradientSettings):
    baseline: bool = True
    """Subtract a learned value from each return, which makes the gradient less noisy."""


class Reinforce(PolicyGradient[ReinforceSettings]):
    """The method `reinforce`, to subclass. Override `loss`, or `policy_loss` for the policy's part alone."""

    settings_type = ReinforceSettings

    @property
    def head(self) -> PolicyHead:
        return PolicyHead(has_values=self.settings.baseline)
