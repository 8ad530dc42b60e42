"""Compiling a game's rules to the signatures that kernels call, and saying what is wrong with them."""

import inspect
import logging
import os
from collections.abc import Iterable
from types import FunctionType
from typing import TYPE_CHECKING

import numpy as np

from sparring.compiled.addresses import IN_PYTHON
from sparring.compiled.failures import EXPLAINERS, Failure
from sparring.compiled.native import Native, WrongReturn, compile_rule, failing_address
from sparring.compiled.reach import python_function
from sparring.errors import UserError
from sparring.rules.blame import at_function, at_line
from sparring.rules.calls import SIGNATURES
from sparring.rules.interpreter import RETURNS, PythonRule, Turns, duty_of
from sparring.rules.kinds import kind_of
from sparring.threads import work_alone

if TYPE_CHECKING:
    from sparring.rules.contract import Game

PARAMETERS = {
    "legal": "state, mask",
    "play": "state, action, after",
    "observe": "state, cells",
    "chances": "state, weights",
    "scores": "state, scores",
}
ALL_IN_PYTHON = "SPARRING_PLAIN_PYTHON"
UNSTEADY = "Look for a list that is given items of a new type, or for a very large allocation."

_log = logging.getLogger("sparring")


class CompiledRules:
    def __init__(self, game: "Game") -> None:
        self._game = game
        self._largest_contents = (np.array(game.layout.kinds) - 1).astype(np.uint8)
        kind = kind_of(game)
        lacks = {"chances": not kind.has_chance, "scores": not kind.has_scores}
        self.natives = {name: _compile(game, name) for name in SIGNATURES if not lacks.get(name)}
        self.in_python = [name for name, native in self.natives.items() if native.in_python]
        """The rules that run as plain Python, if only in some positions."""
        EXPLAINERS.append(self._explain)  # This also keeps the array alive.
        number = EXPLAINERS.index(self._explain)
        addresses = (0 if lacks.get(name) else self.natives[name].address for name in SIGNATURES)
        facts = kind.players, int(game.actions), kind.lowest, kind.highest
        self.fields = (*addresses, *facts, self._largest_contents.ctypes.data, number)
        """All of `Rules` but its last field."""
        blanks = {
            "legal": np.zeros(game.actions, np.bool_),
            "observe": np.zeros(game.cell_count, np.uint8),
            "chances": np.zeros(game.actions),
            "scores": np.zeros(game.players),
        }
        turns = Turns()
        self._python = [
            PythonRule(name, getattr(game, name), duty_of(name, game.players), blanks.get(name), turns)
            for name in SIGNATURES
        ]
        IN_PYTHON[number] = self._run_in_python
        if self.in_python:
            _log.warning(
                f"{game.name}: {running_in_python(self.in_python)}, often 100 times slower. {self.advice}"
            )

    @property
    def python_seconds(self) -> float:
        """Spent so far in rules that ran as plain Python."""
        return sum(rule.seconds for rule in self._python)

    @property
    def advice(self) -> str:
        return (
            f"Unset {ALL_IN_PYTHON} to compile." if _is_forced() else "`sparring check` says what to change."
        )

    def _run_in_python(self, rule: int, *call: int) -> float:
        result = self._python[rule](*call)
        if self.natives[name := self._python[rule].name].in_python:
            work_alone()
        elif name not in self.in_python:
            self.in_python.append(name)
            problem = (
                f"{name} fails in some positions when compiled, so there it runs as plain Python. {UNSTEADY}"
            )
            _log.warning(at_function(_plain_function(self._game, name), problem))
        return result

    def _explain(self, failure: Failure) -> tuple[str, str]:
        """The kind of fault, as the check names it, and the message."""
        name, value = list(SIGNATURES)[failure.rule], failure.value
        function = _plain_function(self._game, name)
        doing = f"on the state {failure.state.tolist()}"
        kind, problem = (
            f"{name}-range",
            f"{name} gives {value:.15g}. It must {duty_of(name, self._game.players)}.",
        )
        if name == "legal":
            kind = "no-legal-move"
            problem = "legal gives no move, yet the game goes on. End it in outcome, or add a pass action."
        elif name == "observe":
            content = "255 (or -1)" if value == 255 else int(value)
            allowed = f"cell_kinds allows 0 to {self._largest_contents[failure.where]}"
            kind, problem = "cell-range", f"observe writes {content} in cell {failure.where}, but {allowed}."
        elif name == "chances":
            problem = f"chances gives action {failure.where} the weight {value:g}."
            problem += " A weight must be finite, and never negative."
        elif name == "scores":
            lowest, highest = self._game.score_range
            allowed = f"score_range allows {lowest:g} to {highest:g}"
            problem = f"scores gives player {failure.where} the score {value:.15g}, but {allowed}."
        return kind, at_function(function, f"{doing}, {problem}")


def compiled_rules(game: "Game") -> CompiledRules:
    return game._compiled


def running_in_python(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last} run as plain Python" if others else f"{last} runs as plain Python"


def _is_forced() -> bool:
    return os.environ.get(ALL_IN_PYTHON, "") not in ("", "0")


def _compile(game: "Game", name: str) -> Native:
    function, results, duty = _plain_function(game, name), RETURNS[name][0], duty_of(name, game.players)
    if _is_forced() and not (function.__module__ or "").startswith("sparring."):
        return Native(failing_address(), [], [], in_python=True)
    # A built-in rule is safe only with the built-in game's own states, so not in a user's subclass.
    built_in = type(game).__module__.startswith("sparring.games.")
    try:
        native = compile_rule(getattr(game, name), SIGNATURES[name], results, trusted=built_in)
    except WrongReturn as error:
        raise UserError(at_function(function, f"{name} {error}. It must {duty}.")) from None
    if mistakes := [at_line(*blocker[:3]) for blocker in native.blockers if blocker.is_mistake]:
        raise UserError("\n".join(mistakes))
    return native


def _plain_function(game: "Game", name: str) -> FunctionType:
    rule, parameters = getattr(game, name), PARAMETERS.get(name, "state")
    advice = f"Write `def {name}(self, {parameters})`, or @staticmethod above `def {name}({parameters})`."
    function = python_function(rule)
    if not isinstance(function, FunctionType):
        raise UserError(f"The game's {name} must be a function, not {rule!r}. {advice}")
    try:
        inspect.signature(rule).bind(*parameters.split())
    except (TypeError, ValueError):
        raise UserError(at_function(function, f"{name} takes the wrong arguments. {advice}")) from None
    return function
