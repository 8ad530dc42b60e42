"""How a game numbers the positions that its endgame tables cover."""

from collections.abc import Callable
from dataclasses import dataclass

from sparring.arrays import Ints, States


@dataclass(frozen=True)
class Endgames:
    size: int
    index: Callable[[States], Ints]
    """Each state's place in the table; -1 where it has none."""
