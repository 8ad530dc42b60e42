"""Everyday Python that Numba lacks, or gets wrong when a value may be None or a string.

`rewriting` puts calls of the public functions here into a user's rules. Each overload is given the types of
its arguments, and answers with the code to compile for them, or with None if it does not apply.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic, overload, overload_method

from sparring.compiled.tables import HASH_FACTOR, Lookup, Table
from sparring.compiled.words import WORD_OR_NUMBER, Word, code

__all__ = [
    "array",
    "backwards",
    "blank",
    "blocked",
    "count",
    "deep_copy",
    "equal",
    "frozen",
    "index",
    "is_in",
    "present",
    "truth",
    "unequal",
]

_LIST = types.List | Table
_ROW = _LIST | types.UniTuple
_NOTHING = types.Optional | types.NoneType


def _by_types(choose: Callable[..., Any]) -> Callable[..., Any]:
    """A function for compiled code alone, made of the overload `choose`."""

    def function(*_arguments: Any) -> Any:
        raise NotImplementedError

    function.__qualname__ = function.__name__ = choose.__name__
    overload(function, strict=False, jit_options={"forceinline": True})(choose)
    return function


@intrinsic
def present(_typing: Any, value: Any) -> Any:
    """The value, as a type that cannot be None. It raises if it is None."""
    kind = value.type if isinstance(value, types.Optional) else value
    return kind(kind), lambda _context, _builder, _signature, values: values[0]


@intrinsic
def blank(_typing: Any) -> Any:
    """None, as an item of a list that will be given numbers or labels."""
    kind = types.Optional(WORD_OR_NUMBER)
    return kind(), lambda context, builder, *_: context.make_optional_none(builder, WORD_OR_NUMBER)


@intrinsic
def frozen(_typing: Any, items: Any) -> Any:
    """A list as a tuple, whose length Numba need not know. A rule's memory lasts until it returns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, table = (
            ListInstance(context, builder, items, values[0]),
            context.make_helper(builder, signature.return_type),
        )
        table.items, table.size, table.step = (
            builder.bitcast(given.data, table.items.type),
            given.size,
            given.size.type(1),
        )
        return table._getvalue()

    return Table(items.dtype)(items), generate


def _needs_care(one: Any, other: Any) -> bool:
    """Whether Numba's own `==` falls short."""
    if isinstance(one, types.BaseTuple) and isinstance(other, types.BaseTuple):
        return any(_needs_care(*pair) for pair in zip(one, other, strict=False))
    rows = isinstance(one, _ROW) and isinstance(other, _ROW)
    return rows or isinstance(one, _NOTHING | Word) or isinstance(other, _NOTHING | Word)


@_by_types
def equal(one: Any, other: Any) -> Any:
    def equal_rows(one: Any, other: Any) -> bool:
        if len(one) != len(other):
            return False
        for index in range(len(one)):  # noqa: SIM110 (Numba has no `all`)
            if not equal(one[index], other[index]):
                return False
        return True

    def equal_or_none(one: Any, other: Any) -> bool:
        if one is None or other is None:
            return one is None and other is None
        return bool(equal(present(one), present(other)))

    if not _needs_care(one, other):
        return lambda one, other: one == other
    if types.none in (one, other):
        return lambda one, other: (one is None) & (other is None)
    if isinstance(one, _NOTHING) or isinstance(other, _NOTHING):
        return equal_or_none
    if isinstance(one, Word) or isinstance(other, Word):
        return lambda one, other: code(one) == code(other)
    if isinstance(one, types.BaseTuple) and isinstance(other, types.BaseTuple):
        return lambda one, other: equal(one[0], other[0]) and equal(one[1:], other[1:])
    # In Python a list never equals a tuple. A Table may have been either.
    is_mixed = {type(one), type(other)} == {types.List, types.UniTuple}
    return (lambda one, other: False) if is_mixed else equal_rows


@_by_types
def unequal(one: Any, other: Any) -> Any:
    return (
        (lambda one, other: not equal(one, other))
        if _needs_care(one, other)
        else lambda one, other: one != other
    )


@_by_types
def _hash(key: Any) -> Any:
    if isinstance(key, Table):
        return lambda key: sum([_hash(item) * HASH_FACTOR**place for place, item in enumerate(key)])
    if isinstance(key, types.BaseTuple):
        return (lambda key: _hash(key[0]) + HASH_FACTOR * _hash(key[1:])) if len(key) else lambda key: 0
    if isinstance(key, types.Optional):
        return lambda key: 0 if key is None else _hash(present(key))
    if isinstance(key, Word | types.Integer | types.Boolean):
        return lambda key: code(key)
    return (lambda key: 0) if key == types.none else None


@_by_types
def _find(items: Any, wanted: Any) -> Any:
    """The index of an item or a key, or -1."""

    def scan(items: Any, wanted: Any) -> int:
        for index in range(len(items)):
            if equal(items[index], wanted):
                return index
        return -1

    def probe(items: Any, wanted: Any) -> int:
        slots, slot = items.all_slots, _hash(wanted)
        while True:
            index: int = slots[slot & (len(slots) - 1)]
            if index < 0 or equal(items.all_keys[index], wanted):
                return index
            slot += 1

    if isinstance(items, Lookup):
        is_hashed = "float" not in str(items.key_type)
        return probe if is_hashed else lambda items, wanted: _find(items.all_keys, wanted)
    return scan if isinstance(items, _ROW) else None


@_by_types
def is_in(wanted: Any, items: Any) -> Any:
    if isinstance(items, _ROW | Lookup):
        return lambda wanted, items: _find(items, wanted) >= 0
    if isinstance(items, types.BaseTuple) and len(items):
        return lambda wanted, items: equal(items[0], wanted) or is_in(wanted, items[1:])
    return (
        (lambda wanted, items: False)
        if isinstance(items, types.BaseTuple)
        else lambda wanted, items: wanted in items
    )


@_by_types
def index(items: Any, wanted: Any) -> Any:
    def first(items: Any, wanted: Any) -> int:
        found: int = _find(items, wanted)
        if found < 0:
            raise ValueError
        return found

    return first


@_by_types
def count(items: Any, wanted: Any) -> Any:
    def tally(items: Any, wanted: Any) -> int:
        total = 0
        for item in items:
            total += equal(item, wanted)
        return total

    return tally if isinstance(items, _ROW) else None


@_by_types
def truth(value: Any) -> Any:
    if isinstance(value, types.Optional):
        return lambda value: value is not None and truth(present(value))
    return (
        (lambda value: len(value) > 0)
        if isinstance(value, Table | Lookup | types.BaseTuple)
        else lambda value: bool(value)
    )


@_by_types
def blocked() -> None:
    """Stands for what cannot compile, so that Numba goes on to find the faults in other lines."""


@_by_types
def deep_copy(value: Any) -> Any:
    if isinstance(value, _LIST):
        return lambda value: [deep_copy(item) for item in value]
    if isinstance(value, types.Array | types.Set):
        return lambda value: value.copy()
    is_plain = isinstance(value, types.Number | types.Boolean | Word | types.Optional | types.BaseTuple)
    holds_more = any(kind in str(value) for kind in ("list", "array", "set", "Dict"))
    return (lambda value: value) if is_plain and not holds_more else None


@_by_types
def backwards(items: Any) -> Any:
    return lambda items: list(items)[::-1]


@_by_types
def array(items: Any, dtype: Any = None) -> Any:
    """`np.array`, which in Numba takes neither a list of lists nor an array."""

    def stack(items: Any, dtype: Any = None) -> Any:
        first = array(items[0], dtype)
        stacked = np.empty((len(items),) + first.shape, first.dtype)  # noqa: RUF005 (Numba has no `*` here)
        for row in range(len(items)):
            if len(items[row]) != len(first):
                raise ValueError
            stacked[row] = array(items[row], dtype)
        return stacked

    if isinstance(items, _ROW) and isinstance(items.dtype, _LIST | types.Array):
        return stack
    if dtype is None or isinstance(dtype, types.NoneType | types.Omitted):
        return lambda items, dtype=None: np.array(items)
    return lambda items, dtype=None: np.array(items, dtype)


@overload(operator.getitem, strict=False)
def _look_up(table: Any, key: Any) -> Any:
    if isinstance(table, types.Array) and table.ndim == 1 and isinstance(key, _LIST):
        return lambda table, key: table[np.array(key)]
    return (lambda table, key: table.all_values[index(table, key)]) if isinstance(table, Lookup) else None


@overload_method(Lookup, "get", strict=False)
def _get(table: Any, key: Any, default: Any = None) -> Any:
    def get(table: Any, key: Any, default: Any = None) -> Any:
        found = _find(table, key)
        return default if found < 0 else table.all_values[found]

    return get


overload_method(Lookup, "keys")(lambda table: lambda table: table.all_keys)
overload_method(Lookup, "values")(lambda table: lambda table: table.all_values)
overload_method(Lookup, "items")(lambda table: lambda table: list(zip(table.all_keys, table.all_values)))  # noqa: B905
overload_method(Table, "copy")(lambda table: lambda table: list(table))
overload(len, strict=False)(
    lambda table: (lambda table: len(table.all_keys)) if isinstance(table, Lookup) else None
)


@overload(operator.add, strict=False)
def _join(one: Any, other: Any) -> Any:
    if isinstance(one, _ROW) and isinstance(other, _ROW) and Table in (type(one), type(other)):
        return lambda one, other: list(one) + list(other)
    return None


@overload(operator.iadd, strict=False)
def _extend(items: Any, more: Any) -> Any:
    def extend(items: Any, more: Any) -> Any:
        items.extend(more)
        return items

    return extend if isinstance(items, types.List) and isinstance(more, Table) else None


@overload(operator.setitem, strict=False)
def _scatter(row: Any, places: Any, value: Any) -> Any:
    def scatter(row: Any, places: Any, value: Any) -> None:
        row[np.array(places)] = value

    return scatter if isinstance(row, types.Array) and row.ndim == 1 and isinstance(places, _LIST) else None


@overload_method(types.Array, "tolist", strict=False)
def _to_list(array: Any) -> Any:
    if array.ndim > 1:
        return lambda array: [array[row].tolist() for row in range(len(array))]
    if isinstance(array.dtype, types.Integer):
        return lambda array: [np.int64(item) for item in array]
    return lambda array: list(array)
