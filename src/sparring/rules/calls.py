"""How kernels call a game's rules.

A game reaches a kernel as `Rules`: the addresses of its compiled functions. So each kernel is
compiled and cached once for all games, and a new game compiles only its own few functions.

Kernels index arrays by what rules give and check nothing, so every value is checked here. One that the
contract forbids raises RuleError.
"""

from typing import NamedTuple

from sparring.arrays import Cells, Ints, Mask, State
from sparring.cancelling import Cancelled
from sparring.compiled.addresses import caller
from sparring.compiled.bits import first_above, is_set
from sparring.compiled.failures import require
from sparring.compiled.jit import copy_row, inlined
from sparring.rules.results import DRAW, ONGOING

LARGEST_HEURISTIC = 100_000

SIGNATURES = {
    "mover": "int64(int64[::1])",
    "outcome": "int64(int64[::1])",
    "legal": "none(int64[::1], boolean[::1])",
    "play": "none(int64[::1], int64, int64[::1])",
    "observe": "none(int64[::1], uint8[::1])",
    "mid_turn": "boolean(int64[::1])",
    "unsettled": "boolean(int64[::1])",
    "heuristic": "float64(int64[::1])",
}
_MOVER, _OUTCOME, _LEGAL, _PLAY, _OBSERVE, _MID_TURN, _UNSETTLED, _HEURISTIC = range(len(SIGNATURES))
_mover, _outcome, _legal, _play, _observe, _mid_turn, _unsettled, _heuristic = (
    caller(rule, signature) for rule, signature in enumerate(SIGNATURES.values())
)


class Rules(NamedTuple):
    """The address of each function in SIGNATURES, then what is needed to check and to stop them."""

    mover: int
    outcome: int
    legal: int
    play: int
    observe: int
    mid_turn: int
    unsettled: int
    heuristic: int
    players: int
    largest_contents: int
    """The address of a byte for each cell: the most that it may hold."""
    game: int
    """The number under which a failure is reported."""
    cancelled: int
    """The address of the flag that stops the work in hand: see `sparring.cancelling`."""


@inlined
def mover(rules: Rules, state: State) -> int:
    player = int(_mover(rules.game, rules.mover, (state,)))
    require(0 <= player < rules.players, rules.game, _MOVER, state, -1, player)
    return player


@inlined
def outcome(rules: Rules, state: State) -> int:
    ending = int(_outcome(rules.game, rules.outcome, (state,)))
    allowed = (ending == ONGOING) | (ending == DRAW) | (ending >= 0) & (ending < rules.players)
    require(allowed, rules.game, _OUTCOME, state, -1, ending)
    return ending


@inlined
def legal(rules: Rules, state: State, mask: Mask) -> int:
    """Fill `mask` for an unfinished game, and count the legal actions. There is always one."""
    for action in range(len(mask)):
        mask[action] = False
    _legal(rules.game, rules.legal, (state, mask))
    count = 0
    for action in range(len(mask)):
        count += mask[action]
    require(count > 0, rules.game, _LEGAL, state, -1, 0)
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
    _play(rules.game, rules.play, (state, action, after))


@inlined
def observe(rules: Rules, state: State, cells: Cells) -> None:
    """`cells` has exactly the game's number of cells. Each ends within its kinds."""
    for cell in range(len(cells)):
        cells[cell] = 0
    _observe(rules.game, rules.observe, (state, cells))
    cell = first_above(cells, rules.largest_contents)
    if cell >= 0:
        require(False, rules.game, _OBSERVE, state, cell, cells[cell])


@inlined
def mid_turn(rules: Rules, state: State) -> bool:
    return bool(_mid_turn(rules.game, rules.mid_turn, (state,)))


@inlined
def unsettled(rules: Rules, state: State) -> bool:
    return bool(_unsettled(rules.game, rules.unsettled, (state,)))


@inlined
def heuristic(rules: Rules, state: State) -> float:
    value = float(_heuristic(rules.game, rules.heuristic, (state,)))
    require(abs(value) <= LARGEST_HEURISTIC, rules.game, _HEURISTIC, state, -1, value)  # NaN fails too.
    return value
