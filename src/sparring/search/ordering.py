"""Putting the likeliest actions first, on which all alpha-beta pruning depends."""

from sparring.arrays import Doubles, Ints
from sparring.compiled.jit import inlined


@inlined
def insert_by_key(order: Ints, keys: Doubles, count: int, action: int, key: float) -> None:
    """Add an action to the `count` that are already sorted, largest key first."""
    while count > 0 and keys[count - 1] < key:
        order[count], keys[count] = order[count - 1], keys[count - 1]
        count -= 1
    order[count], keys[count] = action, key
