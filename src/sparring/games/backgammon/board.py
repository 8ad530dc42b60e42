"""Backgammon's state and actions.

Each side numbers the points from its own home: 0 is off, 1 to 24 are on the board and 25 is the bar.

The first four words of a state are bit planes: word k holds bit k of every count of checkers. The mover's
point p is at bit p, and the opponent's point p at bit 63 - p. So reversing the words hands over the turn, and
a shift by `THEIRS` gives the opponent's checkers by the mover's numbers. The last word holds the `TURN`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sparring.arrays import State
from sparring.compiled.bits import count_bits, reverse_bits
from sparring.compiled.jit import inlined

OFF, BAR, CHECKERS, HOME_POINTS = 0, 25, 15, 6
PLANES = TURN = 4
THEIRS = 63 - BAR
POINTS = (1 << BAR) - 2
IN_PLAY = POINTS | 1 << BAR
OUTSIDE_HOME = IN_PLAY & -(2 << HOME_POINTS)

# The turn's word: two flags, then the dice left. `LOW` is 0 unless two different dice are left.
SECOND_PLAYER, OPENING = 1, 2
HIGH, LOW, LEFT = 4, 8, 12

# An action plays the higher die from point p (action p), or the lower die (action BAR + p). Before the roll,
# the same numbers stand for the `ROLLS`.
PASS, ACTIONS = 0, 2 * BAR + 1
UNEVEN_ROLLS = tuple((high, low) for high in range(1, 7) for low in range(1, high))
ROLLS = (*UNEVEN_ROLLS, *((die, die) for die in range(1, 7)))

START_POINTS = {24: 2, 13: 5, 8: 3, 6: 5}


class Board(NamedTuple):
    """A state, unpacked."""

    mine: Sequence[int]
    """How many checkers the mover has on each of its points, from off to the bar."""
    theirs: Sequence[int]
    """The same for the opponent, by the opponent's own numbers."""
    mover: int = 0
    dice: tuple[int, ...] = ()
    """Those left to play, the highest first. A double starts as four."""

    @classmethod
    def of(cls, state: State) -> "Board":
        ones, twos, fours, eights, turn = state.tolist()
        counts = [
            (ones >> bit & 1) + 2 * (twos >> bit & 1) + 4 * (fours >> bit & 1) + 8 * (eights >> bit & 1)
            for bit in range(64)
        ]
        return cls(counts[: BAR + 1], counts[: THEIRS - 1 : -1], turn & SECOND_PLAYER, dice_in(turn))

    def packed(self) -> list[int]:
        counts = [*enumerate(self.mine), *((63 - point, count) for point, count in enumerate(self.theirs))]
        planes = [sum((count >> plane & 1) << bit for bit, count in counts) for plane in range(PLANES)]
        signed = [plane - (plane >> 63 << 64) for plane in planes]
        return [*signed, self.mover | dice_bits(self.dice)]


def dice_of_roll(high: int, low: int) -> tuple[int, ...]:
    return (high,) * 4 if high == low else (high, low)


def dice_bits(dice: Sequence[int]) -> int:
    high, low = max(dice, default=0), min(dice, default=0)
    return high << HIGH | (low if low < high else 0) << LOW | len(dice) << LEFT


def dice_in(turn: int) -> tuple[int, ...]:
    high, low = turn >> HIGH & 7, turn >> LOW & 7
    return (high, low) if low else (high,) * (turn >> LEFT)


@inlined
def dice_left(state: State) -> tuple[int, int, int]:
    """The higher die, the lower one or 0, and how many are left to play."""
    return state[TURN] >> HIGH & 7, state[TURN] >> LOW & 7, state[TURN] >> LEFT


@inlined
def count_at(state: State, bit: int) -> int:
    low = (state[0] >> bit & 1) | (state[1] >> bit & 1) << 1
    return int(low | (state[2] >> bit & 1) << 2 | (state[3] >> bit & 1) << 3)


@inlined
def stacked(state: State) -> int:
    """The bits whose count is two or more."""
    return int(state[1] | state[2] | state[3])


@inlined
def occupied(state: State) -> int:
    return int(state[0] | stacked(state))


@inlined
def open_points(state: State) -> int:
    """Where the mover may land."""
    return POINTS & ~(stacked(state) >> THEIRS)


@inlined
def transfer(state: State, sources: int, targets: int) -> None:
    """Take a checker from each bit of `sources`, and put one on each bit of `targets`."""
    for plane in range(PLANES):
        was = state[plane]
        state[plane] = was ^ sources ^ targets
        sources, targets = sources & ~was, targets & was


@inlined
def hand_over(state: State) -> None:
    for plane in range(PLANES):
        state[plane] = reverse_bits(state[plane])
    state[TURN] = ~state[TURN] & SECOND_PLAYER


@inlined
def movable(mine: int, landings: int, die: int) -> int:
    """The points among `mine` from which the die can be played, whatever becomes of the other die."""
    if mine >> BAR:
        return landings << die & 1 << BAR
    sources = mine & landings << die
    if mine & OUTSIDE_HOME:
        return sources
    if mine >> die:
        return sources | mine & 1 << die
    below_highest = mine >> 1 | mine >> 2 | mine >> 3 | mine >> 4
    return mine & ~below_highest


@inlined
def _leaving_a_play(state: State, sources: int, die: int, other: int) -> int:
    """Those of `sources` from which `die` can be played so that the `other` die can follow."""
    mine, landings = occupied(state) & IN_PLAY, open_points(state)
    if count_bits(movable(mine, landings, other)) > 1:  # One move takes away at most one of them.
        return sources
    lone, kept = ~stacked(state), 0
    while sources:
        source = sources & -sources
        sources ^= source
        if movable(mine & ~(source & lone) | source >> die & POINTS, landings, other):
            kept |= source
    return kept


@inlined
def legal_sources(state: State) -> tuple[int, int]:
    """The points from which the higher die may be played now, and those for the lower die."""
    high, low, _ = dice_left(state)
    mine, landings = occupied(state) & IN_PLAY, open_points(state)
    highs = movable(mine, landings, high)
    if not low:
        return highs, 0
    lows = movable(mine, landings, low)
    high_first, low_first = _leaving_a_play(state, highs, high, low), _leaving_a_play(state, lows, low, high)
    if high_first | low_first:
        # Where either die bears off the same checker, it makes no difference which does.
        return high_first, low_first & ~(high_first & (2 << low) - 1)
    return highs, 0 if highs else lows
