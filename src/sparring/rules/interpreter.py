"""Running a game's rules as plain Python, when a kernel asks."""

import ctypes
import threading
from collections.abc import Callable
from math import isnan
from time import perf_counter, sleep
from typing import Any

import numpy as np

from sparring.cancelling import Cancelled
from sparring.compiled.failures import RuleError
from sparring.compiled.native import FLOAT, NOTHING, TRUTH, WHOLE
from sparring.compiled.plain import uncompiled, unwrapped
from sparring.rules.blame import at_function, explain
from sparring.rules.calls import LARGEST_HEURISTIC

# For each rule, what it may return and what it is to do.
RETURNS = {
    "mover": ({WHOLE, TRUTH}, "return the whole number 0 or 1"),
    "outcome": ({WHOLE}, "return a whole number: ONGOING, the winner (0 or 1), or DRAW"),
    "legal": ({NOTHING}, "set mask[action] = True for each legal action, and return nothing"),
    "play": ({NOTHING}, "write the next state into its third argument, after, and return nothing"),
    "observe": ({NOTHING}, "write into its second argument, cells, and return nothing"),
    "mid_turn": ({WHOLE, TRUTH}, "return True or False"),
    "unsettled": ({WHOLE, TRUTH}, "return True or False"),
    "heuristic": ({WHOLE, TRUTH, FLOAT}, f"return a number within ±{LARGEST_HEURISTIC:,}"),
}
TURN_SECONDS = 0.005
_IN_WORDS = {
    type(None): NOTHING,
    bool | np.bool_: TRUTH,
    int | np.integer: WHOLE,
    float | np.floating: FLOAT,
    np.ndarray: "an array",
}
_LARGEST_RESULT = 2**53  # A result reaches the kernel as a float.


class _Turns:
    """Threads run Python for a while each. Passing the GIL at every call is far slower than one thread."""

    def __init__(self) -> None:
        self._thread, self.last_used = 0, 0.0

    def take(self) -> None:
        if self._thread != (thread := threading.get_ident()):
            if perf_counter() < self.last_used + TURN_SECONDS / 10:
                sleep(TURN_SECONDS)
            self._thread = thread


_turns = _Turns()


class PythonRule:
    """A rule gets arrays of its own, since it or a debugger may keep them after the kernel's are gone."""

    def __init__(self, name: str, rule: Callable[..., Any], filled: np.ndarray[Any, Any] | None) -> None:
        """`filled` is the array that the rule is to write into, as it starts. `play` needs none."""
        self._name, self._rule, self._blank = name, uncompiled(rule), filled
        self.seconds = 0.0
        """Spent in it so far."""

    def __call__(self, state_address: int, size: int, action: int, filled_address: int) -> float:
        _turns.take()
        began = perf_counter()
        given = ctypes.string_at(state_address, 8 * size)
        state = np.frombuffer(bytearray(given), np.int64)
        if self._name == "play":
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
        if words not in RETURNS[self._name][0] or (words == FLOAT and isnan(result)):
            problem = f"returns {'nan' if words == FLOAT and isnan(result) else words or repr(result)}"
            problem = f"{self._doing(given, action)} {problem}. It must {RETURNS[self._name][1]}."
            raise RuleError(at_function(unwrapped(self._rule), problem))
        if others:
            ctypes.memmove(filled_address, others[-1].tobytes(), others[-1].nbytes)
        if (left := state.tobytes()) != given:  # So that the check sees it.
            ctypes.memmove(state_address, left, len(given))
        _turns.last_used = perf_counter()
        self.seconds += _turns.last_used - began
        return float(max(-_LARGEST_RESULT, min(result or 0, _LARGEST_RESULT)))

    def _doing(self, state: bytes, action: int) -> str:
        with_action = f" and action {action}" if self._name == "play" else ""
        return f"on the state {np.frombuffer(state, np.int64).tolist()}{with_action}, {self._name}"
