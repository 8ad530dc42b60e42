"""Closes the gaps in Numba's `boundscheck`: `array.flat[index]`, and the shapes in `a += b` and `out=`."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin
from numba.np import npyimpl

_OTHER_INTEGER = types.Integer("index64", 64, True)  # An index of this type leads to Numba's own code.
_unchecked_ufunc = npyimpl.numpy_ufunc_kernel


def _checked(operation: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flat, _, *rest = signature.args
        index = values[1]
        if context.enable_boundscheck:
            size = context.get_function(len, types.intp(flat))(builder, values[:1])
            index = builder.select(cgutils.is_neg_int(builder, index), builder.add(index, size), index)
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, size)):
                context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
        unchecked = context.get_function(operation, signature.return_type(flat, _OTHER_INTEGER, *rest))
        return unchecked(builder, [values[0], index, *values[2:]])

    return generate


def _checked_ufunc(context: Any, builder: Any, signature: Any, values: Any, ufunc: Any, kernel: Any) -> Any:
    """Numba loops over the shape of the output that it is given, whatever the other arrays' are."""
    if context.enable_boundscheck and len(values) > ufunc.nin:
        pairs = zip(values, signature.args, strict=True)
        shapes = [npyimpl._prepare_argument(context, builder, *pair).shape for pair in pairs]
        for index, shape in enumerate(shapes):
            for size, wanted in zip(shape[::-1], shapes[ufunc.nin][::-1], strict=False):
                wrong = builder.icmp_signed("!=", size, wanted)
                if index < ufunc.nin:  # An input of size 1 is broadcast.
                    wrong = builder.and_(wrong, builder.icmp_signed("!=", size, size.type(1)))
                with cgutils.if_unlikely(builder, wrong):
                    context.call_conv.return_user_exc(builder, ValueError, ("shapes differ",))
    return _unchecked_ufunc(context, builder, signature, values, ufunc, kernel)


def check_all_bounds() -> None:
    npyimpl.numpy_ufunc_kernel = _checked_ufunc
    for kind in (types.intp, types.uintp):
        lower_builtin(operator.getitem, types.NumpyFlatType, kind)(_checked(operator.getitem))
        lower_builtin(operator.setitem, types.NumpyFlatType, kind, types.Any)(_checked(operator.setitem))
