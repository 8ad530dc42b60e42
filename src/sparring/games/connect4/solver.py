"""Exact scores for 7x6 Connect 4 from BitBully, which the optional extra `perfect` installs."""

import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import numpy as np

from sparring.arrays import Ints, States
from sparring.cancelling import current_scope


def _widened(stones: int) -> int:
    """BitBully gives each column 9 bits, where our bitboards give 7."""
    return sum((stones >> 7 * column & 0x3F) << 9 * column for column in range(7))


@cache
def bitbully_solver() -> Callable[[States], Ints] | None:
    """A solver as `Game.outside_solver` describes, or None without the extra."""
    if find_spec("bitbully") is None:
        return None
    from bitbully.bitbully_core import BitBullyCore, BoardCore
    from bitbully_databases import BitBullyDatabases  # type: ignore[import-untyped]

    engine = BitBullyCore(BitBullyDatabases.get_database_path("12-ply-dist"))
    one_at_a_time = threading.Lock()  # The engine has one transposition table.

    def score(first: int, second: int, played: int) -> int:
        board = BoardCore()
        board.setRawState(_widened(first | second), _widened(second if played % 2 else first), 42 - played)
        if board.canWin():
            return 999
        low, high, value = -42, 42, 0
        while low < high:  # A null window at a time, since nothing can interrupt the engine.
            current_scope().check()
            goal = max(value, low + 1)
            with one_at_a_time:
                value = engine.negamax(board, goal - 1, goal, 0)
            low, high = (low, value) if value < goal else (value, high)
        return int(np.sign(value) * (1000 - engine.scoreToMovesLeft(value, board)))

    return lambda states: np.array([score(*state) for state in states[:, :3].tolist()], dtype=np.int64)
