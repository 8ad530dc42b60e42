"""Random play inside kernels."""

from sparring.arrays import Mask, State
from sparring.compiled.jit import inlined
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, choices, drawn_by_chance


@inlined
def random_action(rules: Rules, state: State, uniform: float, mask: Mask) -> int:
    """What a number from 0 up to 1 draws. A player's action is uniform, and chance keeps to its weights."""
    action = drawn_by_chance(rules, state, uniform) if rules.chances else -1
    return action if action >= 0 else nth_true(mask, int(uniform * choices(rules, state, mask)))
