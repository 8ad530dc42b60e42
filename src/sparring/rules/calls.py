"""How kernels call a game's rules.

A game reaches a kernel as `Rules`: the addresses of its compiled functions. So each kernel is
compiled and cached once for all games, and a new game compiles only its own few functions.

Kernels index arrays by what rules give and check nothing, so every value is checked here. One that the
contract forbids raises RuleError.
"""

from typing import NamedTuple

from sparring.arrays import Cells, Doubles, Ints, Mask, State
from sparring.cancelling import Cancelled
from sparring.compiled.addresses import caller
from sparring.compiled.bits import first_above, is_set
from sparring.compiled.failures import require
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.compiled.stack import stack_zeros
from sparring.rules.results import DRAW, ONGOING, score_of

LARGEST_HEURISTIC, LARGEST_WEIGHT = 100_000, 1e300

SIGNATURES = {
    "mover": "int64(int64[::1])",
    "outcome": "int64(int64[::1])",
    "legal": "none(int64[::1], boolean[::1])",
    "play": "none(int64[::1], int64, int64[::1])",
    "observe": "none(int64[::1], uint8[::1])",
    "mid_turn": "boolean(int64[::1])",
    "unsettled": "boolean(int64[::1])",
    "heuristic": "float64(int64[::1])",
    "chances": "none(int64[::1], float64[::1])",
    "scores": "none(int64[::1], float64[::1])",
}
_MOVER, _OUTCOME, _LEGAL, _PLAY, _OBSERVE, _MID_TURN, _UNSETTLED, _HEURISTIC, _CHANCES, _SCORES = range(10)
_mover, _outcome, _legal, _play, _observe, _mid_turn, _unsettled, _heuristic, _chances, _scores = (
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
    chances: int
    """0 in a game without chance."""
    scores: int
    """0 in a game that is only won, drawn or lost."""
    players: int
    actions: int
    lowest: float
    """The least score."""
    highest: float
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
    """Fill `mask` for an unfinished game, and count the legal actions. There is always one.

    Where chance decides, they are those that it can draw, and the game's `legal` is not asked.
    """
    count = _possible_by_chance(rules, state, mask) if rules.chances else 0
    return count if count else choices(rules, state, mask)


@inlined
def choices(rules: Rules, state: State, mask: Mask) -> int:
    """`legal`, for a state in which a player is known to choose."""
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
    """Whether a player's move is unfinished, in an unfinished game. It ends where chance takes over."""
    return bool(_mid_turn(rules.game, rules.mid_turn, (state,))) and not is_chance(rules, state)


@inlined
def move_goes_on(rules: Rules, before: State, after: State) -> bool:
    """Whether the action between two states left its move unfinished. Chance's is a move of its own."""
    return mid_turn(rules, after) and not is_chance(rules, before)


@inlined
def unsettled(rules: Rules, state: State) -> bool:
    return bool(_unsettled(rules.game, rules.unsettled, (state,)))


@inlined
def heuristic(rules: Rules, state: State) -> float:
    value = float(_heuristic(rules.game, rules.heuristic, (state,)))
    require(abs(value) <= LARGEST_HEURISTIC, rules.game, _HEURISTIC, state, -1, value)  # NaN fails too.
    return value


@inlined
def chances(rules: Rules, state: State, weights: Doubles) -> float:
    """Fill `weights`, which starts all 0, and give their sum. Only for a game that has chance."""
    _chances(rules.game, rules.chances, (state, weights))
    count = 0
    for action in range(len(weights)):  # Most states are a player's, and this loop is vector code.
        count += weights[action] != 0
    total = 0.0
    for action in range(len(weights) if count else 0):
        require(0 <= weights[action] <= LARGEST_WEIGHT, rules.game, _CHANCES, state, action, weights[action])
        total += weights[action]
    return total


@inlined
def is_chance(rules: Rules, state: State) -> bool:
    """Whether chance takes the next action of an unfinished game."""
    return rules.chances != 0 and _has_weights(rules, state)


@kernel
def drawn_by_chance(rules: Rules, state: State, uniform: float) -> int:
    """The action that a number from 0 up to 1 draws, or -1 where a player chooses."""
    if not rules.chances:
        return -1
    weights, drawn = stack_zeros(rules.actions), -1
    total = chances(rules, state, weights)
    left = uniform * total
    for action in range(len(weights) if total else 0):
        if weights[action] > 0:
            drawn, left = action, left - weights[action]
            if left < 0:
                break
    return drawn


@kernel
def _has_weights(rules: Rules, state: State) -> bool:
    return chances(rules, state, stack_zeros(rules.actions)) > 0


@kernel
def _possible_by_chance(rules: Rules, state: State, mask: Mask) -> int:
    weights, count = stack_zeros(len(mask)), 0
    for action in range(len(mask) if chances(rules, state, weights) else 0):
        mask[action] = weights[action] > 0
        count += mask[action]
    return count


@kernel
def scores(rules: Rules, state: State, ending: int, paid: Doubles) -> None:
    """What a finished game pays each player. `ending` is its outcome."""
    for player in range(len(paid)):
        paid[player] = 0.0 if rules.scores else score_of(player, ending)
    if rules.scores:
        _scores(rules.game, rules.scores, (state, paid))
        for player, score in enumerate(paid):
            require(rules.lowest <= score <= rules.highest, rules.game, _SCORES, state, player, score)
