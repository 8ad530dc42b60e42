"""Memory for a user's rule: all that one call allocates is given back when the call ends.

Numba's reference counting leaks. It never releases a generator's arguments, nor what a function holds when
it raises. But nothing that a rule makes can outlive the call. So in a rule's finished code, Numba's allocator
is replaced by one that hands out consecutive bytes, and counting by nothing. That is also much faster.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.errors import UnsupportedError
from numba.extending import intrinsic

from sparring.compiled.addresses import expose_python_api
from sparring.compiled.jit import inlined, kernel

STACK_BYTES = 32_768
MOST_BYTES = 1 << 28
"""For one call. Past it the compiled rule fails, and so runs as plain Python."""

# The words of an arena. Each chunk from the heap, and each block with a destructor, points to the one before.
_FREE, _END, _LAST_CHUNK, _LAST_BLOCK, _TAKEN = range(5)
# The words of a block, which stands in for Numba's MemInfo and has its layout.
_DESTRUCTOR, _BLOCK_BEFORE, _DATA, _SIZE = range(1, 5)
_HEADER_BYTES = 48
_KEY = "sparring_arena_key"  # Under it, each thread keeps the address of its arena.
_WHOLE = types.int64

_thread_value = types.ExternalFunction("PyThread_tss_get", _WHOLE(_WHOLE))
_set_thread_value = types.ExternalFunction("PyThread_tss_set", types.int32(_WHOLE, _WHOLE))
_from_heap = types.ExternalFunction("PyMem_RawMalloc", _WHOLE(_WHOLE))
_to_heap = types.ExternalFunction("PyMem_RawFree", types.void(_WHOLE))
expose_python_api("PyThread_tss_get", "PyThread_tss_set", "PyMem_RawMalloc", "PyMem_RawFree")
_thread_key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_thread_key))
binding.add_symbol(_KEY, _thread_key)


@intrinsic
def _key(_typing: Any) -> Any:
    def generate(_context: Any, builder: Any, *_: Any) -> Any:
        return builder.ptrtoint(ir.GlobalVariable(builder.module, cgutils.int8_t, _KEY), cgutils.intp_t)

    return _WHOLE(), generate


@intrinsic
def _words_at(_typing: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.intp_t.as_pointer())

    return types.CPointer(_WHOLE)(_WHOLE), generate


@intrinsic
def _destroy(_typing: Any, destructor: Any, data: Any, size: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.intp_t] * 3)
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), [*values[1:], cgutils.intp_t(0)])

    return types.void(_WHOLE, _WHOLE, _WHOLE), generate


@inlined
def _open(start: int) -> int:
    """The arena starts as STACK_BYTES of the stack, so most calls never ask the heap."""
    arena = _words_at(start)
    arena[_FREE], arena[_END] = start + _HEADER_BYTES, start + STACK_BYTES
    arena[_LAST_CHUNK] = arena[_LAST_BLOCK] = arena[_TAKEN] = 0
    return int(_set_thread_value(_key(), start))


@inlined
def _close(start: int) -> int:
    block, chunk = _words_at(start)[_LAST_BLOCK], _words_at(start)[_LAST_CHUNK]
    while block:
        words = _words_at(block)
        _destroy(words[_DESTRUCTOR], words[_DATA], words[_SIZE])
        block = words[_BLOCK_BEFORE]
    while chunk:
        before = _words_at(chunk)[0]
        _to_heap(chunk)
        chunk = before
    return 0


@kernel
def _allocate(wanted: int) -> int:
    """An address, or 0 if there is no room."""
    if not 0 <= wanted <= MOST_BYTES:
        return 0
    arena, size = _words_at(_thread_value(_key())), (wanted + 15) & -16
    if arena[_FREE] + size > arena[_END]:
        more = size + arena[_TAKEN] + 2 * STACK_BYTES
        chunk = _from_heap(more) if arena[_TAKEN] + more <= MOST_BYTES else 0
        if not chunk:
            return 0
        _words_at(chunk)[0], arena[_LAST_CHUNK] = arena[_LAST_CHUNK], chunk
        arena[_FREE], arena[_END] = chunk + 16, chunk + more
        arena[_TAKEN] += more
    arena[_FREE] += size
    return int(arena[_FREE] - size)


@kernel
def _new_block(size: int) -> int:
    block = _allocate(_HEADER_BYTES + size) if size >= 0 else 0
    if block:
        _words_at(block)[_DATA], _words_at(block)[_SIZE] = block + _HEADER_BYTES, size
    return block


@kernel
def _new_block_to_destroy(size: int, destructor: int) -> int:
    """A dict keeps its entries on the heap, so its destructor must run."""
    arena, block = _words_at(_thread_value(_key())), _new_block(size)
    if block:
        _words_at(block)[_DESTRUCTOR], _words_at(block)[_BLOCK_BEFORE] = destructor, arena[_LAST_BLOCK]
        arena[_LAST_BLOCK] = block
    return block


@kernel
def _resize(block: int, size: int) -> int:
    words, data = _words_at(block), _allocate(size)
    if data:
        old, new = _words_at(words[_DATA]), _words_at(data)
        for index in range((min(size, words[_SIZE]) + 7) // 8):
            new[index] = old[index]
    words[_DATA], words[_SIZE] = data, size
    return data


# What stands in for each function of Numba's runtime. It is given as many of the arguments as it takes.
_STAND_INS: dict[str, Callable[..., int] | None] = {
    "NRT_Allocate": _allocate,
    "NRT_MemInfo_alloc": _new_block,
    "NRT_MemInfo_alloc_aligned": _new_block,
    "NRT_MemInfo_alloc_dtor": _new_block_to_destroy,
    "NRT_MemInfo_new_varsize": _new_block,
    "NRT_MemInfo_new_varsize_dtor": _new_block,  # A list's destructor only counts references.
    "NRT_MemInfo_varsize_alloc": _resize,
    "NRT_MemInfo_varsize_realloc": _resize,
    **dict.fromkeys(
        ("NRT_incref", "NRT_decref", "NRT_Free", "NRT_MemInfo_varsize_free", "NRT_MemInfo_call_dtor")
    ),
}


def arena_library(context: Any, rule_name: str) -> Any:
    """A library to compile a rule into. It steps in once the rule and its helpers are one module."""
    library = context.codegen().create_library(rule_name)
    library.enable_object_caching()
    optimise = library._optimize_final_module

    def finish() -> None:
        _Linker(context, library._final_module).use_arena(rule_name)
        optimise()

    library._optimize_final_module = finish
    return library


class _Linker:
    def __init__(self, context: Any, module: Any) -> None:
        self._context, self._module, self._addition = context, module, context.create_module("arena")
        self._kernels: set[Any] = set()

    def use_arena(self, rule_name: str) -> None:
        functions = list(self._module.functions)
        rule = next(f for f in functions if rule_name in f.name and f.linkage == binding.Linkage.external)
        name, runtime = rule.name, [f for f in functions if f.name in _STAND_INS]
        if any(
            _STAND_INS.get(f.name, True) for f in functions if f.name.startswith("NRT_") and f.is_declaration
        ):
            self._refuse_other_allocators()
            self._wrap(rule)
        for function in runtime:
            builder = self._define(function)
            if stand_in := _STAND_INS[function.name]:
                builder.ret(
                    builder.inttoptr(
                        self._call(builder, stand_in, builder.function.args),
                        builder.function.ftype.return_type,
                    )
                )
            else:
                builder.ret_void()
        self._module.link_in(binding.parse_assembly(str(self._addition)))
        for library in self._kernels:
            self._module.link_in(library._get_module_for_linking(), preserve=True)
        for function in self._module.functions:
            if not function.is_declaration and function.name != name:
                function.linkage = binding.Linkage.internal

    def _refuse_other_allocators(self) -> None:
        """Code outside the module would hand the arena's memory to Numba's allocator."""
        if any("numba.unresolved" in variable.name for variable in self._module.global_variables):
            raise UnsupportedError("Functions that call each other in a circle cannot make lists or arrays")
        for function in self._module.functions:
            if (
                function.is_declaration
                and function.name.startswith("NRT_")
                and function.name not in _STAND_INS
            ):
                raise UnsupportedError(f"Compiled rules cannot use {function.name}")

    def _wrap(self, rule: Any) -> None:
        """Give the rule's name to a function that opens an arena, calls the rule, and closes the arena."""
        builder = self._define(rule)
        rule.name = "rule_in_arena"
        inner = ir.Function(self._addition, builder.function.ftype, rule.name)
        stack = builder.alloca(cgutils.int8_t, STACK_BYTES)
        stack.align = 16
        self._call(builder, _open, [stack])
        status = builder.call(inner, builder.function.args, attrs=["noinline"])
        self._call(builder, _close, [stack])
        builder.ret(status)

    def _define(self, function: Any) -> Any:
        kind = function.global_value_type.as_ir(self._addition.context)
        return ir.IRBuilder(ir.Function(self._addition, kind, function.name).append_basic_block())

    def _call(self, builder: Any, stand_in: Any, arguments: Any) -> Any:
        kinds = (_WHOLE,) * stand_in.py_func.__code__.co_argcount
        stand_in.compile(kinds)
        result = stand_in.overloads[kinds]
        self._kernels.add(result.library)
        numbers = [
            a if a.type == cgutils.intp_t else builder.ptrtoint(a, cgutils.intp_t)
            for a in arguments[: len(kinds)]
        ]
        return self._context.call_internal_no_propagate(builder, result.fndesc, result.signature, numbers)[1]
