"""Working memory for a kernel that its caller cannot hand any."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sparring.arrays import Doubles


def _stack_zeros(_typing: Any, size: Any) -> Any:
    kind = types.float64[::1]

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        array, item_size = context.make_array(kind)(context, builder), values[0].type(8)
        data = builder.alloca(context.get_data_type(types.float64), size=values[0])
        cgutils.memset(builder, data, builder.mul(values[0], item_size), 0)
        context.populate_array(
            array, data=data, shape=values, strides=[item_size], itemsize=item_size, meminfo=None
        )
        return array._getvalue()

    return kind(types.int64), generate


stack_zeros: Callable[[int], Doubles] = intrinsic(_stack_zeros)
"""For kernels: a short row of floats that lasts until the kernel returns. Never call it in a loop."""
