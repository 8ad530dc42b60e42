"""Hashing states, whatever their layout: small counters, bitboards or one cell a word."""

import numpy as np

from sparring.arrays import State
from sparring.compiled.jit import inlined

# The constants of SplitMix64 (Steele, Lea and Flood, 2014).
_GAMMA, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@inlined
def scramble(word: int, place: int) -> int:
    """A word that looks random. Each bit of `word` and of `place` changes about half of its bits.

    It works unsigned. The compiler assumes that signed numbers never overflow, and would drop bits.
    """
    bits = np.uint64(word) + np.uint64(place) * _GAMMA
    bits = (bits ^ bits >> np.uint64(30)) * _FIRST
    bits = (bits ^ bits >> np.uint64(27)) * _SECOND
    return np.int64(bits ^ bits >> np.uint64(31))  # type: ignore[return-value]


@inlined
def state_hashes(state: State, tag: int) -> tuple[int, int]:
    """Two 64-bit hashes of a state and a tag.

    As in Zobrist hashing, each word is scrambled alone, so that no change in one undoes a change in another.
    """
    parity = scramble(tag, -1)
    total = np.uint64(parity)
    for place in range(len(state)):
        part = scramble(state[place], place + 1)
        total, parity = total + np.uint64(part), parity ^ part
    return np.int64(total), scramble(parity, 0)  # type: ignore[return-value]
