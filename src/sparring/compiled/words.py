"""Strings that rules use as labels, such as "X" or "draw", compiled as numbers that no game uses.

Unlike Numba's own strings they cost nothing, and one variable can hold a label or a whole number.
"""

import operator
from hashlib import sha256
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_cast
from numba.core.typeconv import Conversion
from numba.extending import box, intrinsic, models, overload, register_model

_EMPTY = -(2**62)  # The code of "". Every other string's is lower.


def code_of(text: str) -> int:
    return _EMPTY - (int.from_bytes(sha256(text.encode(errors="replace")).digest()[:7]) if text else 0)


class Word(types.Hashable):  # type: ignore[misc]
    def unify(self, _typing: Any, other: Any) -> Any:
        return WORD_OR_NUMBER if isinstance(other, Word | types.Integer | types.Boolean) else None

    def can_convert_to(self, _typing: Any, other: Any) -> Any:
        return Conversion.safe if self == WORD_OR_NUMBER and other == types.int64 else None

    def can_convert_from(self, typing: Any, other: Any) -> Any:
        return Conversion.safe if self.unify(typing, other) == self else None


WORD, WORD_OR_NUMBER = Word("string"), Word("string or int")


@register_model(Word)
class _WordModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(64))


box(Word)(lambda _kind, value, boxing: boxing.pyapi.long_from_longlong(value))  # Numba's dicts insist.


@lower_cast(Word, Word)
@lower_cast(types.Integer, Word)
@lower_cast(types.Boolean, Word)
def _to_word(context: Any, builder: Any, source: Any, _target: Any, value: Any) -> Any:
    return value if isinstance(source, Word) else context.cast(builder, value, source, types.int64)


@lower_cast(Word, types.Number)
def _to_number(context: Any, builder: Any, _source: Any, target: Any, value: Any) -> Any:
    with cgutils.if_unlikely(builder, builder.icmp_signed("<=", value, value.type(_EMPTY))):
        context.call_conv.return_user_exc(builder, TypeError, ("a string is no number",))
    return context.cast(builder, value, types.int64, target)


@intrinsic
def code(_typing: Any, word: Any) -> Any:
    """A string's code, or the number itself."""
    return types.int64(WORD_OR_NUMBER), lambda _context, _builder, _signature, values: values[0]


@overload(bool, strict=False)
def _truth(word: Any) -> Any:
    return (lambda word: code(word) != 0 and code(word) != _EMPTY) if isinstance(word, Word) else None


@overload(hash, strict=False)
def _hash(word: Any) -> Any:
    return (lambda word: hash(code(word))) if isinstance(word, Word) else None


@overload(operator.eq, strict=False)
def _same(one: Any, other: Any) -> Any:
    return (lambda one, other: code(one) == code(other)) if one == other == WORD else None


@overload(int, strict=False)
def _whole(word: Any) -> Any:
    return (lambda word: word + 0) if word == WORD_OR_NUMBER else None


@overload(operator.getitem, strict=False)
def _index(row: Any, index: Any) -> Any:
    """Numba takes no index that might be None or a string."""
    if isinstance(row, types.Array | types.Sequence | types.UniTuple) and (
        index == WORD_OR_NUMBER or isinstance(index, types.Optional)
    ):
        return lambda row, index: row[index + 0]
    return None


@overload(operator.setitem, strict=False)
def _assign(row: Any, index: Any, value: Any) -> Any:
    def assign(row: Any, index: Any, value: Any) -> Any:
        row[index + 0] = value

    unsure = index == WORD_OR_NUMBER or isinstance(index, types.Optional)
    return assign if unsure and isinstance(row, types.Array | types.List) else None
