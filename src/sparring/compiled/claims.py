"""Sharing out work inside kernels, where threads cannot wait for the GIL to hand them their next piece."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from sparring.arrays import Ints
from sparring.compiled.jit import kernel


def _typed_add_one(_typing: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        place = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", place, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate


_add_one = intrinsic(_typed_add_one)


@kernel
def claim(counter: Ints) -> int:
    """The next number that no thread has had, from a counter (1,) that they share."""
    return int(_add_one(counter))
