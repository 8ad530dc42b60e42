"""How kernels call a game's rules.

A game reaches a kernel as `Rules`: the addresses of its compiled functions. So each kernel is
compiled and cached once for all games, and a new game compiles only its own few functions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sparring.arrays import Cells, Ints, Mask, State
from sparring.cancelling import Cancelled
from sparring.compiled.bits import is_set
from sparring.compiled.failures import emit_failure
from sparring.compiled.jit import copy_row, inlined

_STATE = types.int64[::1]
SIGNATURES = {
    "mover": types.int64(_STATE),
    "outcome": types.int64(_STATE),
    "legal": types.none(_STATE, types.boolean[::1]),
    "play": types.none(_STATE, types.int64, _STATE),
    "observe": types.none(_STATE, types.uint8[::1]),
    "mid_turn": types.boolean(_STATE),
    "unsettled": types.boolean(_STATE),
    "heuristic": types.float64(_STATE),
}


class Rules(NamedTuple):
    """The address of each function in SIGNATURES, and of one flag."""

    mover: int
    outcome: int
    legal: int
    play: int
    observe: int
    mid_turn: int
    unsettled: int
    heuristic: int
    cancelled: int
    """The address of the flag that stops the work in hand: see `sparring.cancelling`."""


def _caller(name: str) -> Callable[..., Any]:
    """A compiled `call(address, arguments)` for the rule `name`. Its exceptions become RuleError."""
    rule = SIGNATURES[name]

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        arguments = list(cgutils.unpack_tuple(builder, values[1]))
        for index, kind in enumerate(rule.args):
            if isinstance(kind, types.Array):  # Lent without an owner, so the rule counts no references.
                array = context.make_array(kind)(context, builder, arguments[index])
                array.meminfo = cgutils.get_null_value(array.meminfo.type)
                arguments[index] = array._getvalue()
        convention = context.call_conv
        function_type = convention.get_function_type(rule.return_type, rule.args)
        function = builder.inttoptr(values[0], function_type.as_pointer())
        status, result = convention.call_function(builder, function, rule.return_type, rule.args, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            state = context.make_array(_STATE)(context, builder, arguments[0])
            action = arguments[1] if name == "play" else context.get_constant(types.int64, -1)
            emit_failure(context, builder, values[0], state, action)
        return result

    def call(_context: Any, address: Any, arguments: Any) -> Any:
        return rule.return_type(types.int64, types.Tuple(rule.args)), generate

    compiled: Callable[..., Any] = intrinsic(call)
    return compiled


_mover, _outcome, _legal, _play, _observe, _mid_turn, _unsettled, _heuristic = map(_caller, SIGNATURES)


@inlined
def mover(rules: Rules, state: State) -> int:
    return int(_mover(rules.mover, (state,)))


@inlined
def outcome(rules: Rules, state: State) -> int:
    return int(_outcome(rules.outcome, (state,)))


@inlined
def legal(rules: Rules, state: State, mask: Mask) -> int:
    """Fill `mask` for an unfinished game, and count the legal actions."""
    for action in range(len(mask)):
        mask[action] = False
    _legal(rules.legal, (state, mask))
    count = 0
    for action in range(len(mask)):
        count += mask[action]
    return count


@inlined
def legal_actions(rules: Rules, state: State, mask: Mask, actions: Ints) -> int:
    """Like `legal`, and list the actions at the front of `actions`."""
    count = legal(rules, state, mask)
    action = found = 0
    while found < count:
        actions[found] = action
        found += mask[action]
        action += 1
    return count


@inlined
def play(rules: Rules, state: State, action: int, after: State) -> None:
    """Write the next state to `after`, which must be another row than `state`."""
    if is_set(rules.cancelled):  # Every long kernel plays moves, so this one test can stop them all.
        raise Cancelled
    copy_row(state, after)
    _play(rules.play, (state, action, after))


@inlined
def observe(rules: Rules, state: State, cells: Cells) -> None:
    for cell in range(len(cells)):
        cells[cell] = 0
    _observe(rules.observe, (state, cells))


@inlined
def mid_turn(rules: Rules, state: State) -> bool:
    return bool(_mid_turn(rules.mid_turn, (state,)))


@inlined
def unsettled(rules: Rules, state: State) -> bool:
    return bool(_unsettled(rules.unsettled, (state,)))


@inlined
def heuristic(rules: Rules, state: State) -> float:
    return float(_heuristic(rules.heuristic, (state,)))
