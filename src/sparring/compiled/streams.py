"""Random numbers inside kernels, which cannot take a NumPy generator without allocating."""

import numpy as np
from numpy.typing import NDArray

from sparring.compiled.jit import inlined

Stream = NDArray[np.uint64]  # (1,): all of the generator's state


def stream_from(rng: np.random.Generator) -> Stream:
    return np.array([rng.bit_generator.random_raw()], np.uint64)


@inlined
def uniform(stream: Stream) -> np.float32:
    """The next number from 0 up to 1, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = stream[0]
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.float32(np.int32(mixed >> np.uint64(40))) * np.float32(2.0**-24)
