"""Running a game's rules as plain Python, when a kernel asks."""

import ctypes
import threading
from collections.abc import Callable
from math import isnan
from time import perf_counter
from typing import Any

import numpy as np

from sparring.cancelling import Cancelled, current_scope
from sparring.compiled.failures import RuleError
from sparring.compiled.native import FLOAT, NOTHING, TRUTH, WHOLE
from sparring.compiled.reach import python_function, uncompiled
from sparring.rules.blame import at_function, explain
from sparring.rules.calls import LARGEST_HEURISTIC
from sparring.rules.debuggers import is_debugging

# For each rule, what it may return and what it is to do.
RETURNS = {
    "mover": ({WHOLE, TRUTH}, "return a player's number: {players}"),
    "outcome": ({WHOLE}, "return a whole number: ONGOING, the winner ({players}), or DRAW"),
    "legal": ({NOTHING}, "set mask[action] = True for each legal action, and return nothing"),
    "play": ({NOTHING}, "write the next state into its third argument, after, and return nothing"),
    "observe": ({NOTHING}, "write into its second argument, cells, and return nothing"),
    "mid_turn": ({WHOLE, TRUTH}, "return True or False"),
    "unsettled": ({WHOLE, TRUTH}, "return True or False"),
    "chances": ({NOTHING}, "write into its second argument, weights, and return nothing"),
    "scores": ({NOTHING}, "write into its second argument, scores, and return nothing"),
    "heuristic": ({WHOLE, TRUTH, FLOAT}, f"return a number within ±{LARGEST_HEURISTIC:,}"),
}
LONGEST_WAIT_SECONDS = 2
_IN_WORDS = {
    type(None): NOTHING,
    bool | np.bool_: TRUTH,
    int | np.integer: WHOLE,
    float | np.floating: FLOAT,
    np.ndarray: "an array",
}
_LARGEST_RESULT = 2**53  # A result reaches the kernel as a float.


def duty_of(rule: str, players: int) -> str:
    numbers = {1: "0", 2: "0 or 1"}.get(players, f"0 to {players - 1}")
    return RETURNS[rule][1].format(players=numbers if players == 2 else f"{numbers}, as players = {players}")


class Turns:
    """One thread at a time runs a game's Python, which may use scratch space at the top level of its file."""

    def __init__(self) -> None:
        self._lock, self._last_taken = threading.RLock(), 0.0

    def take(self) -> "threading.RLock":
        """Gives the lock to release."""
        while not (lock := self._lock).acquire(timeout=LONGEST_WAIT_SECONDS):
            current_scope().check()
            if perf_counter() > self._last_taken + LONGEST_WAIT_SECONDS and not is_debugging():
                self._lock = threading.RLock()  # Its holder is in a rule that never returns.
        self._last_taken = perf_counter()
        return lock


class PythonRule:
    """A rule gets arrays of its own, since it or a debugger may keep them after the kernel's are gone."""

    def __init__(
        self,
        name: str,
        rule: Callable[..., Any],
        duty: str,
        filled: np.ndarray[Any, Any] | None,
        turns: Turns,
    ) -> None:
        """`filled` is the array that the rule is to write into, as it starts. `play` needs none."""
        self.name, self._rule, self._duty, self._blank = name, uncompiled(rule), duty, filled
        self._turns, self.seconds = turns, 0.0
        """Spent in it so far."""

    def __call__(self, state_address: int, size: int, action: int, filled_address: int) -> float:
        lock = self._turns.take()
        began = perf_counter()
        try:
            return self._run(state_address, size, action, filled_address)
        finally:
            self.seconds += perf_counter() - began
            lock.release()

    def _run(self, state_address: int, size: int, action: int, filled_address: int) -> float:
        given = ctypes.string_at(state_address, 8 * size)
        state = np.frombuffer(bytearray(given), np.int64)
        if self.name == "play":
            others: tuple[Any, ...] = action, state.copy()
        else:
            others = () if self._blank is None else (self._blank.copy(),)
        try:
            with np.errstate(all="ignore", divide="raise"):  # As in compiled code.
                result = self._rule(state, *others)
        except Cancelled:
            raise
        except (Exception, SystemExit) as error:
            raise RuleError(explain(error, self._doing(given, action))) from error
        words = next((word for kind, word in _IN_WORDS.items() if isinstance(result, kind)), None)
        if words not in RETURNS[self.name][0] or (words == FLOAT and isnan(result)):
            problem = f"returns {'nan' if words == FLOAT and isnan(result) else words or repr(result)}"
            problem = f"{self._doing(given, action)} {problem}. It must {self._duty}."
            raise RuleError(at_function(python_function(self._rule), problem))
        if others:
            ctypes.memmove(filled_address, others[-1].tobytes(), others[-1].nbytes)
        if (left := state.tobytes()) != given:  # So that the check sees it.
            ctypes.memmove(state_address, left, len(given))
        return float(max(-_LARGEST_RESULT, min(result or 0, _LARGEST_RESULT)))

    def _doing(self, state: bytes, action: int) -> str:
        with_action = f" and action {action}" if self.name == "play" else ""
        return f"on the state {np.frombuffer(state, np.int64).tolist()}{with_action}, {self.name}"
