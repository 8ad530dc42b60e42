"""The solver's transposition table: for a state and an attacker, bounds on the turns that a win takes.

An entry is two words: the data, and the data xor a hash of the state. An entry that two threads wrote at once
then matches no state, so they share a table with no lock (Hyatt and Mann, 2002).
"""

from typing import NamedTuple

import numpy as np

from sparring.arrays import Ints, State, States
from sparring.compiled.jit import inlined, kernel
from sparring.search.hashing import state_hashes
from sparring.search.scores import WIN

NEVER = WIN  # The distance where the attacker cannot force a win at all.

# Where each field of an Entry starts in the data, and the most that it holds.
UPPER_SHIFT, ACTION_SHIFT, COST_SHIFT = 15, 30, 44
MOST_DISTANCE, MOST_ACTION, MOST_COST = (1 << 15) - 1, (1 << 14) - 1, (1 << 19) - 1


class Entry(NamedTuple):
    lower: int
    upper: int
    action: int
    """The best one so far. It only orders the search."""
    cost: int
    """In nodes."""


def new_table(buckets: int) -> Ints:
    """Each bucket holds a costly entry and a recent one. `buckets` is a power of 2."""
    return np.zeros((buckets, 4), np.int64)


@inlined
def locate(table: Ints, state: State, attacker: int) -> tuple[int, int]:
    """A bucket, and the check that tells this state's entry from the others there."""
    check, other = state_hashes(state, attacker)
    return other & len(table) - 1, check


@inlined
def probe(table: Ints, bucket: int, check: int) -> Entry:
    for slot in (0, 2):
        data = table[bucket, slot]
        if data != 0 and table[bucket, slot + 1] ^ data == check:
            lower, upper = data & MOST_DISTANCE, data >> UPPER_SHIFT & MOST_DISTANCE
            return Entry(lower, upper, data >> ACTION_SHIFT & MOST_ACTION, data >> COST_SHIFT)
    return Entry(0, NEVER, -1, 0)


@kernel
def store(table: Ints, bucket: int, check: int, new: Entry) -> None:
    """Add to what is known."""
    old, words = probe(table, bucket, check), table[bucket]
    lower, upper = max(new.lower, old.lower), min(new.upper, old.upper)
    cost = min(new.cost + old.cost, MOST_COST)
    data = lower | upper << UPPER_SHIFT | (new.action & MOST_ACTION) << ACTION_SHIFT | cost << COST_SHIFT
    costly = words[0]  # Read once: another thread may change it, and its data must not get this check.
    costly_check = words[1] ^ costly
    if costly_check == check:
        words[0], words[1] = data, data ^ check
    elif cost >= costly >> COST_SHIFT:
        words[0], words[1], words[2], words[3] = data, data ^ check, costly, costly ^ costly_check
    else:  # The costly entry ages, so that old searches do not fill the table for good.
        aged = costly - (1 << COST_SHIFT)
        words[0], words[1], words[2], words[3] = aged, aged ^ costly_check, data, data ^ check


@kernel
def store_distances(table: Ints, states: States, attacker: int, distances: Ints) -> None:
    """Enter distances that were found some other way."""
    for row in range(len(states)):
        bucket, check = locate(table, states[row], attacker)
        store(table, bucket, check, Entry(distances[row], distances[row], 0, 1 << 16))
