"""Processor instructions that Numba has no public name for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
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


def _first_above(_typing: Any, row: Any, limits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        size, whole = array.nitems, array.nitems.type
        starts = array.data, builder.inttoptr(values[1], array.data.type)
        found = cgutils.alloca_once_value(builder, whole(-1))

        def scan(width: int) -> None:
            """The last block overlaps the one before it, so that no byte is left for a slow loop."""
            pointer, last = ir.VectorType(ir.IntType(8), width).as_pointer(), builder.sub(size, whole(width))
            count = builder.udiv(builder.add(size, whole(width - 1)), whole(width))
            with cgutils.for_range(builder, count) as loop:
                at = builder.mul(loop.index, whole(width))
                at = builder.select(builder.icmp_signed("<", at, last), at, last)
                places = [builder.bitcast(builder.gep(start, [at]), pointer) for start in starts]
                above = builder.icmp_unsigned(">", *(builder.load(place, align=1) for place in places))
                above = builder.zext(builder.bitcast(above, ir.IntType(width)), whole)
                with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, above)):
                    builder.store(builder.add(at, builder.cttz(above, cgutils.false_bit)), found)
                    loop.do_break()

        with builder.if_else(builder.icmp_signed(">=", size, whole(16))) as (long, short):
            with long:
                scan(16)
            with short:
                scan(1)
        return builder.load(found)

    return types.int64(types.uint8[::1], types.int64), generate


first_above: Callable[[Any, int], int] = intrinsic(_first_above)
"""For kernels: where a row of bytes first exceeds the bytes at an address, or -1. It is vector code."""
