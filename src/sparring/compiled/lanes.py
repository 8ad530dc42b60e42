"""Runs of float32 that kernels can hold in SIMD registers.

Numba vectorises a loop over a row, but keeps the running sum in memory. These are LLVM vectors, which
it splits over whatever registers the processor has. Nothing here checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from llvmlite.binding import get_process_triple
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

# Widths follow only from what Numba compiles for, which is also in the disk cache's key.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_IS_ARM = get_process_triple().startswith(("aarch64", "arm64"))

NARROW, BYTES = 16, 32
WIDE = 32 if _IS_ARM else 64  # With 64, the innermost loops spill NEON's registers to memory.
TILE = 32 if "+avx512f" in _FEATURES else NARROW  # Six runs of it fit in the registers.
_FAST = ("contract",)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes{count}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.count))


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(prefer_literal=True)(definition)
    return compiled


def _pointer(context: Any, builder: Any, signature: Any, values: Any, lanes: Lanes) -> Any:
    """The address of `array[row, column]`, these being a call's first three arguments."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    where = [context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, where)
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    )


@_intrinsic
def load(_typing: Any, array: Any, row: Any, column: Any, count: Any) -> Any:
    """`array[row, column : column + count]`; `count` is a constant."""
    lanes = Lanes(count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values, lanes), align=4)

    return lanes(array, row, column, count), generate


@_intrinsic
def store(_typing: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _pointer(context, builder, signature, values, lanes), align=4)

    return types.none(array, row, column, lanes), generate


@_intrinsic
def prefetch(_typing: Any, array: Any, row: Any, column: Any) -> Any:
    """Start fetching the cache line of `array[row, column]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(_pointer(context, builder, signature, values, Lanes(1)), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, *map(cgutils.int32_t, (0, 2, 1))])  # Read, into L2, data.

    return types.none(array, row, column), generate


@_intrinsic
def zeros(_typing: Any, count: Any) -> Any:
    lanes = Lanes(count.literal_value)
    return lanes(count), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@_intrinsic
def add(_typing: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda _, builder, __, values: builder.fadd(*values, flags=_FAST)


@_intrinsic
def subtract(_typing: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda _, builder, __, values: builder.fsub(*values, flags=_FAST)


@_intrinsic
def multiply(_typing: Any, lanes: Any, factor: Any) -> Any:
    """By other lanes, or by one number."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        left, right = values
        if not isinstance(factor, Lanes):
            number = context.cast(builder, right, factor, types.float32)
            right = _shuffle(
                builder, builder.insert_element(left, number, cgutils.int32_t(0)), [0] * lanes.count
            )
        return builder.fmul(left, right, flags=_FAST)

    return lanes(lanes, factor), generate


@_intrinsic
def relu(_typing: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        zero = ir.Constant(values[0].type, None)
        negative = builder.fcmp_ordered("<", values[0], zero)
        return builder.select(negative, zero, values[0])

    return lanes(lanes), generate


@_intrinsic
def where_positive(_typing: Any, signs: Any, lanes: Any) -> Any:
    """`lanes` where `signs` is above 0, and 0 elsewhere."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        zero = ir.Constant(values[0].type, None)
        return builder.select(builder.fcmp_ordered(">", values[0], zero), values[1], zero)

    return lanes(signs, lanes), generate


@_intrinsic
def total(_typing: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vector, half = values[0], lanes.count // 2
        while half:
            low, high = (_shuffle(builder, vector, list(range(at, at + half))) for at in (0, half))
            vector, half = builder.fadd(low, high), half // 2
        return builder.extract_element(vector, cgutils.int32_t(0))

    return types.float32(lanes), generate


@_intrinsic
def unequal_bytes(_typing: Any, left: Any, right: Any, first: Any) -> Any:
    """For BYTES bytes of two rows from `first` on, an integer with a bit set for each that differs."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, blocks = ir.VectorType(ir.IntType(8), BYTES).as_pointer(), []
        for kind, row in zip(signature.args[:2], values, strict=False):
            place = builder.gep(context.make_array(kind)(context, builder, row).data, [values[2]])
            blocks.append(builder.load(builder.bitcast(place, pointer), align=1))
        bits = builder.bitcast(builder.icmp_unsigned("!=", *blocks), ir.IntType(BYTES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right, types.int64), generate


@_intrinsic
def unequal(_typing: Any, left: Any, right: Any) -> Any:
    """For WIDE lanes, an integer with a bit set for each lane that differs."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("!=", *values), ir.IntType(WIDE))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), generate
