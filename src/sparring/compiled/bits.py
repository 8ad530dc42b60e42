"""Single processor instructions that Numba has no public name for."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[Any], int]:
    """An LLVM operation from one 64-bit integer to another, for compiled code."""

    def typed(_context: Any, bits: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, values: emit(builder, values[0])

    compiled: Callable[[Any], int] = intrinsic(typed)
    return compiled


count_bits = _instruction(lambda builder, bits: builder.ctpop(bits))
lowest_bit = _instruction(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
reverse_bits = _instruction(lambda builder, bits: builder.bitreverse(bits))
# The flag at an address. The load is atomic so that no loop keeps an old value: another thread sets it.
is_set = _instruction(
    lambda builder, address: builder.load_atomic(
        builder.inttoptr(address, address.type.as_pointer()), "monotonic", 8, typ=address.type
    )
)
