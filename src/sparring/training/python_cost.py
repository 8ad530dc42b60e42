"""What rules that run as plain Python cost a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from sparring.rules.compiling import compiled_rules, running_in_python
from sparring.rules.contract import Game
from sparring.training.clock import Clock

MEASURED_SECONDS = 3  # Only the first rounds count, so that the note's words then stay the same.


class PythonCost:
    def __init__(self, game: Game, clock: Clock) -> None:
        self._rules, self._clock = compiled_rules(game), clock
        self._seconds = self._python_seconds = 0.0

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """Put it around a round of training."""
        began, python_before = self._clock.now(), self._rules.python_seconds
        try:
            yield
        finally:
            if self._seconds < MEASURED_SECONDS:
                self._seconds += self._clock.now() - began
                self._python_seconds += self._rules.python_seconds - python_before

    def notes(self, *, final: bool) -> list[str]:
        if not (self._rules.in_python and self._seconds and (final or self._seconds >= MEASURED_SECONDS)):
            return []
        share = min(self._python_seconds / self._seconds, 0.99)
        return [
            f"The game's {running_in_python(self._rules.in_python)}, which took {share:.0%} of the time: "
            f"at least {1 / (1 - share):.1f} times slower than without that cost. {self._rules.advice}"
        ]
