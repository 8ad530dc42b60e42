"""Hashing states, whatever their layout: small counters, bitboards or one cell a word."""

from sparring.arrays import State
from sparring.compiled.jit import inlined

# The constants of SplitMix64 (Steele, Lea and Flood, 2014), as signed words.
_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_SECOND = 0x94D049BB133111EB - 2**64


@inlined
def scramble(word: int, place: int) -> int:
    """A word that looks random. Each bit of `word` and of `place` changes about half of its bits."""
    word += place * _GAMMA
    word = (word ^ word >> 30 & (1 << 34) - 1) * _FIRST
    word = (word ^ word >> 27 & (1 << 37) - 1) * _SECOND
    return word ^ word >> 31 & (1 << 33) - 1


@inlined
def state_hashes(state: State, tag: int) -> tuple[int, int]:
    """Two 64-bit hashes of a state and a tag.

    As in Zobrist hashing, each word is scrambled alone, so that no change in one undoes a change in another.
    """
    total = parity = scramble(tag, -1)
    for place in range(len(state)):
        part = scramble(state[place], place + 1)
        total, parity = total + part, parity ^ part
    return total, scramble(parity, 0)
