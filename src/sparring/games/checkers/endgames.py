"""Numbering the checkers positions of up to four pieces.

A place is a set of occupied squares (ranked by the combinatorial number system, smaller sets first), and
two bits for each piece in square order: whether it is the other side's, and whether it is a king.
"""

from math import comb

import numpy as np
from numpy.typing import NDArray

from sparring.arrays import Ints, State, States
from sparring.compiled.bits import count_bits, lowest_bit
from sparring.compiled.jit import inlined, kernel
from sparring.games.checkers.board import (
    CLOCK,
    KINGS,
    MINE,
    QUIET_TURNS_TO_DRAW,
    STATE_SIZE,
    THEIRS,
    bit_of,
    cell_of,
)
from sparring.rules.endgames import Endgames

PIECES = 4
CHOOSE = np.array([[comb(cell, count) for cell in range(32)] for count in range(PIECES + 1)])
FIRST_PLACE = np.cumsum([0] + [comb(32, count) * 4**count for count in range(PIECES + 1)])


def _index(states: States) -> Ints:
    places = np.empty(len(states), np.int64)
    _write_places(np.ascontiguousarray(states), places)
    return places


def _states(places: Ints) -> States:
    states = np.zeros((len(places), STATE_SIZE), np.int64)
    _write_states(np.ascontiguousarray(places), states)
    return states


def _stages() -> NDArray[np.int16]:
    stages = np.empty(FIRST_PLACE[-1], np.int16)
    _write_stages(stages, np.zeros(STATE_SIZE, np.int64))
    return stages


ENDGAMES = Endgames(
    name="checkers-4-pieces-v1",
    description=f"positions of up to {PIECES} pieces",
    clock_limit=QUIET_TURNS_TO_DRAW,
    clock=lambda states: states[:, CLOCK],
    index=_index,
    states=_states,
    stages=_stages,
)


@kernel
def _write_places(states: States, places: Ints) -> None:
    for row in range(len(states)):
        theirs, kings = states[row, THEIRS], states[row, KINGS]
        pieces = states[row, MINE] | theirs
        count = count_bits(pieces)
        if count > PIECES:
            places[row] = -1
            continue
        rank = kinds = 0
        for number in range(count):
            bit = lowest_bit(pieces)
            pieces &= pieces - 1
            rank += CHOOSE[number + 1, cell_of(bit)]
            kinds |= (theirs >> bit & 1 | (kings >> bit & 1) << 1) << 2 * number
        places[row] = FIRST_PLACE[count] + (rank << 2 * count) + kinds


@inlined
def _set_up(place: int, state: State) -> None:
    count = PIECES
    while place < FIRST_PLACE[count]:
        count -= 1
    place -= FIRST_PLACE[count]
    rank, cell = place >> 2 * count, 31
    state[MINE] = state[THEIRS] = state[KINGS] = 0
    for number in range(count - 1, -1, -1):
        while CHOOSE[number + 1, cell] > rank:
            cell -= 1
        rank -= CHOOSE[number + 1, cell]
        state[THEIRS if place >> 2 * number & 1 else MINE] |= 1 << bit_of(cell)
        state[KINGS] |= (place >> 2 * number + 1 & 1) << bit_of(cell)


@kernel
def _write_states(places: Ints, states: States) -> None:
    for row in range(len(places)):
        _set_up(places[row], states[row])


@kernel
def _write_stages(stages: NDArray[np.int16], state: State) -> None:
    """A stage counts the pieces and then the rows that the men have yet to go. Neither can rise."""
    for place in range(len(stages)):
        _set_up(place, state)
        pieces = state[MINE] | state[THEIRS]
        stage, possible = 8 * PIECES * count_bits(pieces), state[MINE] != 0 and state[THEIRS] != 0
        men = pieces & ~state[KINGS]
        while men:
            bit = lowest_bit(men)
            men &= men - 1
            row = cell_of(bit) >> 2
            to_go = row if state[THEIRS] >> bit & 1 else 7 - row
            stage += to_go
            possible &= to_go > 0
        stages[place] = stage if possible else -1
