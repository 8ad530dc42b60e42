"""How long a move may take under GTP's time settings."""

from dataclasses import dataclass
from math import inf

MOVES_TO_PLAN_FOR = 30
SAFE_SHARE = 0.8
LEAST_SECONDS = 0.01


@dataclass
class Clock:
    """One side's. After the main time, each `period_moves` moves must be made in `period_seconds`."""

    seconds_left: float = inf
    period_seconds: float = 0
    period_moves: int = 0
    moves_left: int = 0
    """In the current period; 0 during the main time."""

    def allowance(self) -> float:
        if self.moves_left:
            seconds = self.seconds_left / self.moves_left
        elif self.period_moves:
            seconds = max(self.seconds_left / MOVES_TO_PLAN_FOR, self.period_seconds / self.period_moves)
        else:  # A period with no moves is GTP's way to say that there is no limit.
            seconds = inf if self.period_seconds else self.seconds_left / MOVES_TO_PLAN_FOR
        return max(SAFE_SHARE * seconds, LEAST_SECONDS)

    def spend(self, seconds: float) -> None:
        """Count a move, since a controller need not say what time is left."""
        self.seconds_left -= seconds
        if self.moves_left == 1:
            self.seconds_left = 0
        self.moves_left = max(self.moves_left - 1, 0)
