"""Makes `array.flat[index]` obey Numba's `boundscheck`, as every other way to index does."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

_OTHER_INTEGER = types.Integer("index64", 64, True)  # An index of this type leads to Numba's own code.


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


def check_flat_indices() -> None:
    for kind in (types.intp, types.uintp):
        lower_builtin(operator.getitem, types.NumpyFlatType, kind)(_checked(operator.getitem))
        lower_builtin(operator.setitem, types.NumpyFlatType, kind, types.Any)(_checked(operator.setitem))
