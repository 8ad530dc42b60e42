"""What a player thinks of states."""

from dataclasses import dataclass

from sparring.arrays import Floats


@dataclass(frozen=True)
class Opinion:
    """What a player thinks of a batch of states. Values run from -1 to 1, for each state's mover."""

    probabilities: Floats
    """(states, actions); 0 where illegal."""
    action_values: Floats
    """(states, actions); NaN where illegal or where the player has no estimate."""
    values: Floats
    """(states,); NaN where the player has no estimate."""
    lines: list[list[int]] | None = None
    """For each state, the actions that a search expects."""
