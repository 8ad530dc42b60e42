"""A run's clock, and all that can stop it: its budget of time, Ctrl-C, and the closing of its terminal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic, process_time
from typing import TypeVar

from sparring.cancelling import CancelScope, supervised
from sparring.compiled.jit import is_compiling
from sparring.training.windows_console import outlasting_the_console

Result = TypeVar("Result")

LONGEST_TICK = 1.0  # After a longer gap, the process was stopped or asleep.
GRACE_SECONDS = 0.3  # After a signal, the batch in hand has this long to end before it is dropped.
STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


class Clock:
    """Counts wall time, but for compiling and for time that the process spent stopped or asleep."""

    def __init__(self) -> None:
        self.seconds, self._stop_asked_at = 0.0, inf
        self._last, self._ticking = (monotonic(), process_time()), threading.Lock()
        self._limit: tuple[CancelScope, float] | None = None

    @property
    def stop_asked(self) -> bool:
        return self._stop_asked_at < inf

    def now(self) -> float:
        with self._ticking:
            (then, processor_then), self._last = self._last, (monotonic(), process_time())
            gap, worked = self._last[0] - then, self._last[1] - processor_then
            if not is_compiling():
                self.seconds += gap if gap < LONGEST_TICK else min(gap, worked)
            return self.seconds

    def run(self, work: Callable[[], Result]) -> Result:
        """Do `work` on another thread, while this one keeps the time and hears signals."""
        with self._hearing_signals(), outlasting_the_console(self._ask_to_stop):
            result = supervised(work, self._tick)
        if self.stop_asked:
            raise KeyboardInterrupt
        return result

    @contextmanager
    def until(self, seconds: float) -> Iterator[None]:
        """What is inside ends in `Cancelled` when the clock reaches `seconds`, or soon after a signal."""
        with CancelScope() as scope:
            self._limit = scope, seconds
            try:
                yield
            finally:
                self._limit = None

    def _ask_to_stop(self) -> None:
        self._stop_asked_at = min(self._stop_asked_at, monotonic())

    def _tick(self) -> bool:
        now, waited = self.now(), monotonic() - self._stop_asked_at
        if (limit := self._limit) and (now > limit[1] or waited > GRACE_SECONDS):
            limit[0].cancel()
        if (
            waited > 3 * GRACE_SECONDS and is_compiling()
        ):  # That cannot be stopped, and comes before any learning.
            raise KeyboardInterrupt
        return False

    @contextmanager
    def _hearing_signals(self) -> Iterator[None]:
        def on_signal(number: int, _: object) -> None:
            if self.stop_asked and number == signal.SIGINT:  # A second Ctrl-C does not wait for the save.
                raise KeyboardInterrupt
            self._ask_to_stop()

        is_main = threading.current_thread() is threading.main_thread()
        # `nohup` ignores SIGHUP so that the work goes on.
        heard = [
            n
            for n in STOP_SIGNALS
            if is_main and (n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN)
        ]
        usual = {number: signal.signal(number, on_signal) for number in heard}
        try:
            yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
