"""Fixed test games, and hashes of all that the rules say in them.

Stored agents hold these hashes. Any change to how the games are chosen or hashed needs a new version of
`Fingerprint`, with this one kept. That is why the numbers come from SplitMix64 and no library's generator.
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Cells, Doubles, Ints, Mask, State
from sparring.compiled.jit import copy_row, inlined, kernel
from sparring.rules.batch import nth_true
from sparring.rules.calls import Rules, chances, legal, mid_turn, mover, observe, outcome, play, scores
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.results import DRAW, ONGOING

# In the order that they are asked, so the first that differs is the cause and the rest may be effects.
RULES = ("outcome", "observe", "mover", "mid_turn", "legal", "chances", "scores")
_OUTCOME, _OBSERVE, _MOVER, _MID_TURN, _LEGAL, _CHANCES, _SCORES = range(len(RULES))
_STEPS = (
    2**30
)  # Probabilities and scores are rounded to this many, since their last bits may vary by machine.

# Random games seldom fill the board, reach a draw limit or repeat a move, so the games take turns at styles.
_STYLES = 4
_RANDOM, _HABITUAL, _LASTING, _QUIET = range(_STYLES)
_MOST_TRIES = 6

MOST_GAMES = 1024
_LONGEST_FIRST, _LONGEST_LATER = 10_000, 1000  # Actions in the first game, and in each other one.
FIRST_DEPTHS = np.array([*range(64), *(step << shift for shift in range(3, 11) for step in range(8, 16))])
"""Where each row of hashes starts: one for each early depth, then eight for each doubling."""


class Probe(NamedTuple):
    by_depth: Ints
    """(rows, rules_asked): a hash of what the rule said at those depths, in all games."""
    by_game: Ints
    """(games, 2): a hash of the game as far as its `checkpoint`, and one of all of it."""
    lengths: Ints
    last_actions: Ints
    """Those of the last game, and then leftovers."""


class _Scratch(NamedTuple):
    state: State
    after: State
    cells: Cells
    mask: Mask
    weights: Ints
    odds: Doubles
    paid: Doubles


def rules_asked(game: Game) -> tuple[str, ...]:
    kind = kind_of(game)
    return RULES if kind.has_chance or kind.has_scores else RULES[:_CHANCES]


def probe(game: Game, games: int, plays: int) -> Probe:
    """Play up to `games`, starting no other once `plays` actions have been tried."""
    start = np.array(game.start_state, np.int64)
    by_depth = np.zeros((len(FIRST_DEPTHS), len(rules_asked(game))), np.int64)
    found = Probe(by_depth, *(np.zeros(shape, np.int64) for shape in ((games, 2), games, _LONGEST_FIRST)))
    cells, mask = np.empty(game.cell_count, np.uint8), np.empty(game.actions, np.bool_)
    weights = np.empty(max(game.cell_count, game.actions), np.int64)
    odds, paid = np.empty(game.actions), np.empty(game.players)
    scratch = _Scratch(start.copy(), start.copy(), cells, mask, weights, odds, paid)
    played = _play_all(game.rules, start, plays, found, scratch)
    return found._replace(by_game=found.by_game[:played], lengths=found.lengths[:played])


@inlined
def checkpoint(number: int) -> int:
    """The depth at which a game's early hash is taken. They vary, so that some game shows a change early."""
    return number // _STYLES % 32


@inlined
def tries_several(number: int) -> bool:
    """Whether a game's hashes also cover actions that its players tried and passed over."""
    return number % _STYLES >= _LASTING


@inlined
def _mix(seed: int, value: int) -> int:
    """SplitMix64's output function, cut to 62 bits so that it is never negative."""
    bits = np.uint64(seed) + np.uint64(value + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(2))  # type: ignore[return-value]


@inlined
def _weighted_sum(row: Cells | Mask, weights: Ints) -> int:
    total = 0
    for index in range(len(row)):
        total += row[index] * weights[index]
    return total


@kernel
def _hashed(row: Doubles, whole: float) -> int:
    """A hash of each number's share of `whole`."""
    mark = 0
    for value in row:
        mark = _mix(mark, round(value / whole * _STEPS))
    return mark


@inlined
def _note(found: Probe, number: int, depth: int, rule: int, value: int) -> None:
    row = min(depth, 64)
    while FIRST_DEPTHS[row + 1] <= depth:
        row += 1
    mark = _mix(_mix(_mix(number, depth), rule), value)
    found.by_depth[row, rule] += mark
    found.by_game[number, 1] = _mix(found.by_game[number, 1], mark)
    if depth <= checkpoint(number):
        found.by_game[number, 0] = found.by_game[number, 1]


@kernel
def _arrive(rules: Rules, found: Probe, scratch: _Scratch, number: int, depth: int) -> int:
    """Note the position in `after`. Gives how many of its cells are not 0, or -1 if the game is over."""
    ending = outcome(rules, scratch.after)
    if ending != ONGOING:
        _note(found, number, depth, _OUTCOME, -1 if ending == DRAW else ending)
        if rules.scores:
            scores(rules, scratch.after, ending, scratch.paid)
            _note(found, number, depth, _SCORES, _hashed(scratch.paid, rules.highest - rules.lowest))
        return -1
    observe(rules, scratch.after, scratch.cells)
    _note(found, number, depth, _OBSERVE, _weighted_sum(scratch.cells, scratch.weights))
    filled = 0
    for cell in range(len(scratch.cells)):
        filled += scratch.cells[cell] != 0
    return filled


@kernel
def _odds(rules: Rules, state: State, odds: Doubles) -> float:
    for action in range(len(odds)):
        odds[action] = 0
    return chances(rules, state, odds)


@kernel
def _play_one(rules: Rules, found: Probe, scratch: _Scratch, number: int) -> int:
    """Play from the position in `after`. Gives the number of actions tried."""
    state, mask, style = scratch.state, scratch.mask, number % _STYLES
    filled, depth, plays = _arrive(rules, found, scratch, number, 0), 0, 0
    while filled >= 0 and depth < (_LONGEST_LATER if number else _LONGEST_FIRST):
        copy_row(scratch.after, state)
        player, count, before = mover(rules, state), legal(rules, state, mask), filled
        _note(found, number, depth, _MOVER, player)
        _note(found, number, depth, _MID_TURN, int(mid_turn(rules, state)))
        total = _odds(rules, state, scratch.odds) if rules.chances else 0.0
        if total:
            _note(found, number, depth, _CHANCES, _hashed(scratch.odds, total))
        else:
            _note(found, number, depth, _LEGAL, _weighted_sum(mask, scratch.weights))
        luck = _mix(_mix(number, depth), -2)
        # Three times in four, a habitual player picks from the same part of the list of actions.
        share = _mix(number, player) if style == _HABITUAL and luck % 4 else luck
        first = (share >> 32) * count >> 30
        for attempt in range(min(count, _MOST_TRIES) if tries_several(number) else 1):
            found.last_actions[depth] = nth_true(mask, (first + attempt) % count)
            play(rules, state, found.last_actions[depth], scratch.after)
            filled, plays = _arrive(rules, found, scratch, number, depth + 1), plays + 1
            # A lasting player avoids ending the game, and a quiet one also avoids taking pieces off.
            if filled >= (before if style == _QUIET else 0):
                break
        depth += 1
    found.lengths[number] = depth
    return plays


@kernel
def _play_all(rules: Rules, start: State, plays: int, found: Probe, scratch: _Scratch) -> int:
    for index in range(len(scratch.weights)):
        scratch.weights[index] = _mix(0, index) >> 31
    number = 0
    while number < len(found.lengths) and plays > 0:
        copy_row(start, scratch.after)
        plays -= _play_one(rules, found, scratch, number)
        number += 1
    return number
