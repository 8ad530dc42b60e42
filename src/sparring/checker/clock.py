"""Sharing the check's time among its parts, since a rule may take a nanosecond or for ever."""

from collections.abc import Callable
from time import monotonic

from sparring.cancelling import TICK_SECONDS, Cancelled, current_scope, supervised
from sparring.compiled.jit import is_compiling
from sparring.rules.debuggers import is_debugging

PATIENCE_SECONDS = 5


class Stuck(Exception):
    """Work did not stop when told to, so it is inside a rule that does not return. Its thread is lost."""


class TimeSharing:
    def __init__(self, seconds: float, progress: Callable[[str, float], None] | None) -> None:
        self._seconds, self._progress = seconds, progress
        self._used_share = self._left = self._last_tick = 0.0
        self.unfinished: list[str] = []
        """The parts that ran out of time."""

    def run(self, part: str, share: float, work: Callable[[], object]) -> None:
        """Give `work` its share of the time, and what the parts before it left over."""
        if self._progress:
            self._progress(f"Checking {part}", self._used_share)
        self._used_share += share
        self._left, self._last_tick = max(self._left, 0) + share * self._seconds, monotonic()
        try:
            supervised(work, self._is_up)
        except Cancelled:
            current_scope().check()
            self.unfinished.append(part)

    def _is_up(self) -> bool:
        before, self._last_tick = self._last_tick, monotonic()
        if not (is_compiling() or is_debugging()):
            self._left -= min(self._last_tick - before, TICK_SECONDS)  # Time asleep does not count.
        if self._left < -PATIENCE_SECONDS:
            raise Stuck
        return self._left <= 0
