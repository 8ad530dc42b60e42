"""Choosing the entropy bonus: fixed, on a schedule, or tuned to follow a falling target."""

import math
from typing import Any, Literal

from pydantic import model_validator

from sparring.methods.settings import NotNegative, Positive, Settings, Share

SMALLEST_BONUS, LARGEST_BONUS = 1e-3, 2.0
GAIN = 0.3  # The change in log(bonus) after a batch of games, for each unit of entropy share off the target.


class EntropySettings(Settings):
    entropy_control: Literal["target", "fixed", "schedule"] = "target"
    """target: tune the bonus to follow the target. fixed: keep entropy_bonus. schedule: let it fall."""
    entropy_bonus: NotNegative = 0.1
    """Beta, or its first value. Given without entropy_control, it is kept fixed."""
    final_entropy_bonus: NotNegative = 0.02
    """Where the schedule ends."""
    entropy_target: Share = 0.7
    """The first target, as a share of log(legal actions)."""
    final_entropy_target: Share = 0.25
    """Where the target ends."""
    entropy_half_life: Positive = 8e6
    """Steps in which the schedule, or the target, falls half of the way that is left."""

    @model_validator(mode="before")
    @classmethod
    def _a_bonus_alone_is_fixed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"entropy_control": "fixed"} | given if "entropy_bonus" in given else given


def falling(first: float, final: float, steps: int, half_life: float) -> float:
    return final + (first - final) * math.pow(0.5, steps / half_life)


def next_bonus(settings: EntropySettings, bonus: float, steps: int, entropy_share: float) -> float:
    """The bonus to learn with, given the last one and the policy's entropy as a share of its maximum."""
    half_life = settings.entropy_half_life
    if settings.entropy_control == "fixed":
        return settings.entropy_bonus
    if settings.entropy_control == "schedule":
        return falling(settings.entropy_bonus, settings.final_entropy_bonus, steps, half_life)
    target = falling(settings.entropy_target, settings.final_entropy_target, steps, half_life)
    return min(max(bonus * math.exp(GAIN * (target - entropy_share)), SMALLEST_BONUS), LARGEST_BONUS)
