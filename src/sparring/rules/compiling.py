"""Compiling a game's rules to the signatures that kernels call, and saying what is wrong with them."""

import inspect
from types import FunctionType
from typing import TYPE_CHECKING

import numpy as np

from sparring.compiled.addresses import IN_PYTHON
from sparring.compiled.failures import EXPLAINERS, Failure
from sparring.compiled.native import CompileError, WrongReturn, address_of
from sparring.compiled.plain import python_function
from sparring.errors import UserError
from sparring.rules.blame import at_first_own, at_function
from sparring.rules.calls import SIGNATURES
from sparring.rules.interpreter import RETURNS, PythonRule

if TYPE_CHECKING:
    from sparring.rules.contract import Game

PARAMETERS = {"legal": "state, mask", "play": "state, action, after", "observe": "state, cells"}


class CompiledRules:
    def __init__(self, game: "Game") -> None:
        self._game = game
        self._largest_contents = (np.array(game.layout.kinds) - 1).astype(np.uint8)
        addresses = [_compile(game, name) for name in SIGNATURES]
        EXPLAINERS.append(self._explain)  # This also keeps the array alive.
        number = EXPLAINERS.index(self._explain)
        self.fields = (*addresses, game.players, self._largest_contents.ctypes.data, number)
        """All of `Rules` but its last field."""
        blanks = {"legal": np.zeros(game.actions, np.bool_), "observe": np.zeros(game.cell_count, np.uint8)}
        in_python = [PythonRule(name, getattr(game, name), blanks.get(name)) for name in SIGNATURES]
        IN_PYTHON[number] = lambda rule, *call: in_python[rule](*call)

    def _explain(self, failure: Failure) -> tuple[str, str]:
        """The kind of fault, as the check names it, and the message."""
        name, value = list(SIGNATURES)[failure.rule], failure.value
        function = _plain_function(self._game, name)
        doing = f"on the state {failure.state.tolist()}"
        kind, problem = f"{name}-range", f"{name} gives {value:.15g}. It must {RETURNS[name][1]}."
        if name == "legal":
            kind = "no-legal-move"
            problem = "legal gives no move, yet the game goes on. End it in outcome, or add a pass action."
        elif name == "observe":
            content = "255 (or -1)" if value == 255 else int(value)
            allowed = f"cell_kinds allows 0 to {self._largest_contents[failure.where]}"
            kind, problem = "cell-range", f"observe writes {content} in cell {failure.where}, but {allowed}."
        return kind, at_function(function, f"{doing}, {problem}")


def _compile(game: "Game", name: str) -> int:
    function, (results, duty) = _plain_function(game, name), RETURNS[name]
    # A built-in rule is safe only with the built-in game's own states, so not in a user's subclass.
    built_in = type(game).__module__.startswith("sparring.games.")
    try:
        return address_of(getattr(game, name), SIGNATURES[name], results, trusted=built_in)
    except WrongReturn as error:
        raise UserError(at_function(function, f"{name} {error}. It must {duty}.")) from None
    except CompileError as error:
        problem = (
            f"{name} does not compile. {error}. Rules can use numbers, tuples, NumPy arrays, loops, "
            "and the functions and constants at the top level of the file."
        )
        raise UserError(at_first_own(error.places, function, problem)) from None


def _plain_function(game: "Game", name: str) -> FunctionType:
    rule, parameters = getattr(game, name), PARAMETERS.get(name, "state")
    advice = f"Write @staticmethod above `def {name}({parameters})`, with no `self`."
    function = python_function(getattr(rule, "__func__", rule))
    if not isinstance(function, FunctionType):
        raise UserError(f"The game's {name} must be a function, not {rule!r}. {advice}")
    if inspect.ismethod(rule):
        raise UserError(at_function(function, f"{name} must be a static method. {advice}"))
    if (count := function.__code__.co_argcount) != len(parameters.split()):
        raise UserError(at_function(function, f"{name} cannot take {count} arguments. {advice}"))
    return function
