"""Choosing the entropy bonus: fixed, on a schedule, or tuned to follow a falling target."""

import math
from typing import Any, Literal

from pydantic import model_validator

from sparring.methods.settings import NotNegative, Positive, Settings, Share

LOWEST_LEVEL, HIGHEST_LEVEL = 0.01, 1.0
DRIFT, REACTION = 0.02, 4.0  # In log(bonus), for each unit of entropy share off the target.
ALPHA_DRIFT = 0.5


class EntropySettings(Settings):
    entropy_control: Literal["target", "fixed", "schedule"] = "target"
    """How the entropy bonus is set: target (tuned to follow entropy_target), fixed, or schedule (falling)."""
    entropy_bonus: NotNegative = 0.1
    """The weight of entropy in the loss (beta), or its first value. Given alone, it stays fixed."""
    final_entropy_bonus: NotNegative = 0.02
    """With schedule: the value that the bonus falls towards."""
    entropy_target: Share = 0.65
    """With target: the entropy to aim for at first, as a share of the most possible, log(legal actions)."""
    final_entropy_target: Share = 0.3
    """With target: the value that entropy_target falls towards."""
    entropy_half_life: Positive = 8e6
    """The number of steps in which the bonus or the target falls halfway to its final value."""

    @model_validator(mode="before")
    @classmethod
    def _a_bonus_alone_is_fixed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"entropy_control": "fixed"} | given if "entropy_bonus" in given else given


def falling(first: float, final: float, steps: int, half_life: float) -> float:
    return final + (first - final) * math.pow(0.5, steps / half_life)


def next_bonus(
    settings: EntropySettings, level: float, steps: int, entropy_share: float
) -> tuple[float, float]:
    """The bonus to learn with and the controller's new level, given the entropy as a share of its maximum.

    The level drifts until the target is met. Entropy lags the bonus, so drift alone would swing: the bonus
    also reacts to the present gap.
    """
    half_life = settings.entropy_half_life
    if settings.entropy_control == "fixed":
        return settings.entropy_bonus, level
    if settings.entropy_control == "schedule":
        return falling(settings.entropy_bonus, settings.final_entropy_bonus, steps, half_life), level
    gap = falling(settings.entropy_target, settings.final_entropy_target, steps, half_life) - entropy_share
    level = min(max(level * math.exp(DRIFT * gap), LOWEST_LEVEL), HIGHEST_LEVEL)
    return level * math.exp(REACTION * gap), level


def next_alpha(alpha: float, lowest: float, highest: float, gap: float) -> float:
    """`lookahead`'s, given the target less the entropy. Entropy answers alpha at once, so drift is enough."""
    return min(max(alpha * math.exp(ALPHA_DRIFT * gap), lowest), highest)
