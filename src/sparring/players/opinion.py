"""What a player thinks of states."""

from dataclasses import dataclass

from sparring.arrays import Floats


@dataclass(frozen=True)
class Opinion:
    """What a player thinks of a batch of states.

    A value is the score that the state's mover can expect: from -1 to 1, unless the game has `scores`.
    """

    probabilities: Floats
    """A row for each state and a column for each action. An illegal action has 0."""
    action_values: Floats
    """The same shape. It is NaN for an illegal action, or where the player has no estimate."""
    values: Floats
    """One value for each state, or NaN where the player has no estimate."""
    lines: list[list[int]] | None = None
    """For each state, the actions that a search expects to be played next."""
