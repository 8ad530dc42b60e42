"""How a game ends, and what that is worth to each player unless it has `scores` of its own."""

from sparring.compiled.jit import inlined

# An outcome is one of these, or the number of the player who won.
ONGOING = -1
"""What a game's `outcome` returns while the game is not over."""
DRAW = -2
"""What a game's `outcome` returns for a draw."""


@inlined
def score_of(player: int, outcome: int) -> float:
    """1 to the winner, -1 to any other player, and 0 for a draw."""
    return 0.0 if outcome == DRAW else 1.0 if outcome == player else -1.0


@inlined
def seen_by(viewer: int, owner: int, value: float) -> float:
    """`owner`'s value as `viewer` sees it. The sign follows who moves, never the number of steps.

    This is the fast case of two players whose scores sum to 0: one number then stands for both scores.
    Code that keeps a single value for a position declares that it relies on this by calling it.
    """
    return value if viewer == owner else -value
