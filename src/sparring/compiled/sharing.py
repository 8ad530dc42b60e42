"""What kernels need to build one structure from several threads, with no lock."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from sparring.arrays import Ints


def _reserve(_typing: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        place = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", place, values[1], "monotonic")

    return types.int64(counter, types.int64), generate


def _fence(_typing: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _values: Any) -> None:
        builder.fence("acq_rel")

    return types.none(), generate


reserve: Callable[[Ints, int], int] = intrinsic(_reserve)
"""Add to a counter (1,) that threads share, and give what it held before."""
fence: Callable[[], None] = intrinsic(_fence)
"""Goes between writing data and the flag that announces it, and between reading that flag and the data."""
