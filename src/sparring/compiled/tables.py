"""Constant lists, dicts and sets in compiled code, however ragged or nested, as read-only data."""

import operator
from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_builtin, lower_constant
from numba.cpython import slicing
from numba.extending import make_attribute_wrapper, models, register_model, typeof_impl

from sparring.compiled.words import WORD, WORD_OR_NUMBER, Word, code_of

HASH_FACTOR = 37
LONGEST_TUPLE = 16  # A longer one becomes a Table, which is quicker to index.


class Table(types.Sequence):  # type: ignore[misc]
    def __init__(self, item: Any) -> None:
        self.dtype = item
        super().__init__(f"constant list({item})")

    @property
    def iterator_type(self) -> Any:
        return _Cursor(f"iterator({self})", self.dtype)


class Lookup(types.IterableType):  # type: ignore[misc]
    """A dict, or a set. `slots` is a hash table of indices into the keys and values, with -1 where free."""

    def __init__(self, key: Any, value: Any) -> None:
        self.key_type, self.value_type = key, value
        super().__init__(f"constant dict({key}, {value})")

    @property
    def iterator_type(self) -> Any:
        return Table(self.key_type).iterator_type


class _Cursor(types.SimpleIteratorType):  # type: ignore[misc]
    pass


class Constant:
    """A value in a form that Numba takes as a global. It raises TypeError if there is none."""

    def __init__(self, value: Any) -> None:
        self.value, self.kind = value, _common_type([list(value) if isinstance(value, tuple) else value])


def _common_type(values: Collection[Any]) -> Any:
    def every(kind: Any) -> bool:
        return all(isinstance(value, kind) for value in values)

    if any(value is None for value in values):
        return types.Optional(_common_type([value for value in values if value is not None]))
    if values and every(bool | np.bool_):
        return types.boolean
    if every(int | np.integer):
        for kind in (types.int64, types.uint64):
            if all(kind.minval <= value <= kind.maxval for value in values):
                return kind
        raise TypeError("a number of more than 64 bits")
    if every(int | float | np.integer | np.floating):
        return types.float64
    if every(str | int):
        return WORD if every(str) else WORD_OR_NUMBER
    if every(tuple) and len({(type(value), len(value)) for value in values}) == 1:
        first = next(iter(values))
        if 0 < len(first) <= LONGEST_TUPLE:
            columns = [_common_type(column) for column in zip(*values, strict=True)]
            if len(set(columns)) > 1 and all(isinstance(item, tuple | list) for item in first):
                columns = [_common_type([item for value in values for item in value])] * len(first)
            return types.BaseTuple.from_types(columns, type(first))
    if every(list | tuple | range):
        return Table(_common_type([item for value in values for item in value]))
    if every(Mapping) or every(Set):
        if any(hasattr(value, "__missing__") for value in values):
            raise TypeError("a dict with a default")
        keys = [key for value in values for key in value]
        return Lookup(_common_type(keys), _common_type([item for value in values for item in _values(value)]))
    raise TypeError(" and ".join(sorted({type(value).__name__ for value in values})))


def _values(lookup: Any) -> list[Any]:
    return list(lookup.values()) if isinstance(lookup, Mapping) else []


def _hash(key: Any) -> int:
    """`idioms` works out the same in compiled code."""
    if isinstance(key, tuple):
        return _hash(key[0]) + HASH_FACTOR * _hash(key[1:]) if key else 0
    return code_of(key) if isinstance(key, str) else int(key) if isinstance(key, int | np.integer) else 0


def _slots(keys: list[Any]) -> list[int]:
    slots = [-1] * (2 << len(keys).bit_length())
    for index, key in enumerate(keys):
        slot = _hash(key) % len(slots)
        while slots[slot] >= 0:
            slot = (slot + 1) % len(slots)
        slots[slot] = index
    return slots


def _emit(context: Any, module: Any, kind: Any, value: Any) -> Any:
    """The LLVM constant for a value."""
    form = context.get_value_type(kind)
    if isinstance(kind, Table):
        items = [_emit(context, module, kind.dtype, item) for item in value]
        array = ir.ArrayType(context.get_value_type(kind.dtype), len(items))(items)
        return form(
            [cgutils.global_constant(module, "table", array).bitcast(form.elements[0]), len(items), 1]
        )
    if isinstance(kind, types.Optional):
        return form(None if value is None else [_emit(context, module, kind.type, value), 1])
    if isinstance(kind, Lookup):
        kinds = [Table(kind.key_type), Table(kind.value_type), Table(types.int64)]
        value = list(value), _values(value), _slots(list(value))
    elif isinstance(kind, types.BaseTuple):
        kinds = list(kind)
    else:
        return form(
            code_of(value) if isinstance(value, str) else (float if kind == types.float64 else int)(value)
        )
    return form([_emit(context, module, *pair) for pair in zip(kinds, value, strict=True)])


def _model(kind: type, members: Any) -> None:
    register_model(kind)(lambda manager, instance: models.StructModel(manager, instance, members(instance)))


_model(Table, lambda kind: [("items", types.voidptr), ("size", types.intp), ("step", types.intp)])
_model(
    _Cursor, lambda kind: [("table", Table(kind.yield_type)), ("index", types.EphemeralPointer(types.intp))]
)
_model(
    Lookup,
    lambda kind: [
        ("keys", Table(kind.key_type)),
        ("values", Table(kind.value_type)),
        ("slots", Table(types.int64)),
    ],
)
for _member in ("keys", "values", "slots"):
    make_attribute_wrapper(Lookup, _member, f"all_{_member}")
typeof_impl.register(Constant)(lambda constant, _context: constant.kind)
for _kind in (Table, Lookup, Word):
    lower_constant(_kind)(
        lambda context, builder, kind, given: _emit(context, builder.module, kind, given.value)
    )


def _address(context: Any, builder: Any, kind: Any, table: Any, index: Any) -> Any:
    items = builder.bitcast(table.items, context.get_value_type(kind.dtype).as_pointer())
    return builder.gep(items, [builder.mul(index, table.step)])


@lower_builtin(len, Table)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_helper(builder, signature.args[0], values[0]).size


@lower_builtin(operator.getitem, Table, types.Integer)
def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table = context.make_helper(builder, signature.args[0], values[0])
    index = slicing.fix_index(builder, values[1], table.size)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, table.size)):
        context.call_conv.return_user_exc(builder, IndexError, ("index is out of range",))
    return builder.load(_address(context, builder, signature.args[0], table, index))


@lower_builtin(operator.getitem, Table, types.SliceType)
def _part(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table, part = (context.make_helper(builder, *pair) for pair in zip(signature.args, values, strict=True))
    slicing.guard_invalid_slice(context, builder, signature.args[1], part)
    slicing.fix_slice(builder, part, table.size)
    first = _address(context, builder, signature.args[0], table, part.start)
    table.items, table.step = builder.bitcast(first, cgutils.voidptr_t), builder.mul(table.step, part.step)
    table.size = slicing.get_slice_length(builder, part)
    return table._getvalue()


@lower_builtin("getiter", Table)
@lower_builtin("getiter", Lookup)
def _iterate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    cursor = context.make_helper(builder, signature.return_type)
    cursor.table = builder.extract_value(values[0], 0) if isinstance(signature.args[0], Lookup) else values[0]
    cursor.index = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
    return cursor._getvalue()


@lower_builtin("iternext", _Cursor)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    cursor, kind = (
        context.make_helper(builder, signature.args[0], values[0]),
        Table(signature.args[0].yield_type),
    )
    table, index = context.make_helper(builder, kind, cursor.table), builder.load(cursor.index)
    goes_on = builder.icmp_signed("<", index, table.size)
    result.set_valid(goes_on)
    with builder.if_then(goes_on):
        result.yield_(builder.load(_address(context, builder, kind, table, index)))
        builder.store(cgutils.increment_index(builder, index), cursor.index)
