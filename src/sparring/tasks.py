"""Running long searches on all cores, so that Ctrl-C, an error or a time limit stops them inside a kernel."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf
from time import perf_counter
from typing import Self

from sparring.cancelling import Cancelled, CancelScope, current_scope, interruptible
from sparring.threads import Item, Result, in_parallel

Progress = Callable[[str, float], None]
"""Told what is being done, and the fraction that is done."""


@interruptible
def run_tasks(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like `in_parallel`, for work that may stay in a kernel for long. The first error stops the rest."""
    errors: list[BaseException] = []

    def attempt(item: Item) -> Result:
        try:
            return work(item)
        except BaseException as error:
            errors.append(error)
            scope.cancel()
            raise

    with CancelScope() as scope, suppress(Cancelled):
        return in_parallel(attempt, items)
    raise errors[0]


class TimeLimit:
    """The same seconds for each of many tasks. Inside its `with` block, one thread times them all."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._deadlines: dict[CancelScope, float] = {}
        self._closed = threading.Event()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """A block that ends, with no error, at the first move played after its time is up."""
        outer = current_scope()
        with CancelScope() as scope:
            self._deadlines[scope] = perf_counter() + self.seconds
            try:
                yield
            except Cancelled:
                outer.check()
            finally:
                del self._deadlines[scope]

    def _watch(self) -> None:
        pause = self.seconds  # No block that starts during a pause is due before it ends.
        while not self._closed.wait(min(pause, threading.TIMEOUT_MAX)):
            now, pause = perf_counter(), self.seconds
            for scope, deadline in self._deadlines.copy().items():
                if deadline <= now:
                    scope.cancel()
                else:
                    pause = min(pause, deadline - now)

    def __enter__(self) -> Self:
        if self.seconds < inf:
            threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
