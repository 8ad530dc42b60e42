"""How a game numbers the positions that its endgame tables cover."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, States


@dataclass(frozen=True)
class Endgames:
    """Positions in stages, for a game that is drawn when its draw counter reaches `clock_limit`.

    A turn either sets the counter to 0 and leads to a lower stage, or is a single action that adds one to
    the counter, passes the move and stays in its stage. States share a place if they differ only in the
    counter, in whose turn it is, or in being mid-turn.
    """

    name: str
    """Names the cached file. Change it whenever the rules or the numbering change."""
    description: str
    """Which positions are covered, in words."""
    clock_limit: int
    clock: Callable[[States], Ints]
    index: Callable[[States], Ints]
    """Each state's place; -1 where it has none."""
    states: Callable[[Ints], States]
    """A state for each place, at the start of a turn and with the counter at 0."""
    stages: Callable[[], NDArray[np.int16]]
    """Each place's stage; -1 for a place that is no position."""
