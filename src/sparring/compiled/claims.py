"""Sharing out work inside kernels, where threads cannot wait for the GIL to hand them their next piece."""

from sparring.arrays import Ints
from sparring.compiled.jit import kernel
from sparring.compiled.sharing import reserve


@kernel
def claim(counter: Ints) -> int:
    """The next number that no thread has had, from a counter (1,) that they share."""
    return reserve(counter, 1)
