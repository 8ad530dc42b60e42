"""Memory for a user's rule: all that one call allocates is given back when the call ends.

Numba's reference counting leaks. It never releases a generator's arguments, nor what a function holds when
it raises. But nothing that a rule makes can outlive the call. So in a rule's finished code, Numba's allocator
is replaced by one that hands out consecutive bytes, and counting by nothing. That is also much faster.
"""

import ctypes
from typing import Any

from llvmlite import binding
from numba.core.compiler import Compiler
from numba.core.errors import UnsupportedError

from sparring.compiled.addresses import expose_python_api

STACK_BYTES = 32_768
MOST_BYTES = 1 << 28
"""For one call. Past it the compiled rule fails, and so runs as plain Python."""

_NO_COUNTING = """
define void @NRT_incref(ptr %info) alwaysinline { ret void }
define void @NRT_decref(ptr %info) alwaysinline { ret void }
"""

# An arena is the next free byte, the end of its chunk, the last chunk from the heap, the last block that
# has a destructor, and the bytes taken from the heap. Each chunk or such block points to the one before.
# A block starts like Numba's MemInfo: a count, a destructor, that pointer, the data, and the data's size.
_ALLOCATOR = f"""
%Arena = type {{ ptr, ptr, ptr, ptr, i64 }}
%Block = type {{ i64, ptr, ptr, ptr, i64, i64 }}
@sparring_arena_key = external global i8
declare ptr @PyThread_tss_get(ptr) nounwind willreturn memory(inaccessiblemem: read)
declare i32 @PyThread_tss_set(ptr, ptr)
declare ptr @PyMem_RawMalloc(i64)
declare void @PyMem_RawFree(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i64 @llvm.umin.i64(i64, i64)

define ptr @arena_grow(ptr %arena, i64 %size) noinline cold {{
  %old = load %Arena, ptr %arena
  %taken = extractvalue %Arena %old, 4
  %more = add i64 %taken, {2 * STACK_BYTES}
  %bytes = add i64 %more, %size
  %total = add i64 %taken, %bytes
  %allowed = icmp ule i64 %total, {MOST_BYTES}
  br i1 %allowed, label %ask, label %fail
ask:
  %chunk = call ptr @PyMem_RawMalloc(i64 %bytes)
  %refused = icmp eq ptr %chunk, null
  br i1 %refused, label %fail, label %link
link:
  %before = extractvalue %Arena %old, 2
  store ptr %before, ptr %chunk
  %start = getelementptr i8, ptr %chunk, i64 16
  %next = getelementptr i8, ptr %start, i64 %size
  %end = getelementptr i8, ptr %chunk, i64 %bytes
  %with_next = insertvalue %Arena %old, ptr %next, 0
  %with_end = insertvalue %Arena %with_next, ptr %end, 1
  %with_chunk = insertvalue %Arena %with_end, ptr %chunk, 2
  %new = insertvalue %Arena %with_chunk, i64 %total, 4
  store %Arena %new, ptr %arena
  ret ptr %start
fail:
  ret ptr null
}}

define ptr @NRT_Allocate(i64 %wanted) {{
  %arena = call ptr @PyThread_tss_get(ptr @sparring_arena_key)
  %bounded = call i64 @llvm.umin.i64(i64 %wanted, i64 {MOST_BYTES})
  %padded = add i64 %bounded, 15
  %size = and i64 %padded, -16
  %start = load ptr, ptr %arena
  %end_field = getelementptr %Arena, ptr %arena, i32 0, i32 1
  %end = load ptr, ptr %end_field
  %next = getelementptr i8, ptr %start, i64 %size
  %fits = icmp ule ptr %next, %end
  br i1 %fits, label %take, label %grow
take:
  store ptr %next, ptr %arena
  ret ptr %start
grow:
  %grown = call ptr @arena_grow(ptr %arena, i64 %size)
  ret ptr %grown
}}

define ptr @NRT_MemInfo_alloc(i64 %size) {{
  %bounded = call i64 @llvm.umin.i64(i64 %size, i64 {MOST_BYTES})
  %bytes = add i64 %bounded, 48
  %block = call ptr @NRT_Allocate(i64 %bytes)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %done, label %fill
fill:
  %data = getelementptr %Block, ptr %block, i32 1
  call void @arena_attach(ptr %block, ptr %data, i64 %size)
  br label %done
done:
  ret ptr %block
}}

define void @arena_attach(ptr %block, ptr %data, i64 %size) {{
  %data_field = getelementptr %Block, ptr %block, i32 0, i32 3
  store ptr %data, ptr %data_field
  %size_field = getelementptr %Block, ptr %block, i32 0, i32 4
  store i64 %size, ptr %size_field
  ret void
}}

define ptr @NRT_MemInfo_varsize_alloc(ptr %block, i64 %size) {{
  %data = call ptr @NRT_Allocate(i64 %size)
  call void @arena_attach(ptr %block, ptr %data, i64 %size)
  ret ptr %data
}}

define ptr @NRT_MemInfo_varsize_realloc(ptr %block, i64 %size) {{
  %old = load %Block, ptr %block
  %data = call ptr @NRT_MemInfo_varsize_alloc(ptr %block, i64 %size)
  %failed = icmp eq ptr %data, null
  br i1 %failed, label %done, label %copy
copy:
  %old_data = extractvalue %Block %old, 3
  %old_size = extractvalue %Block %old, 4
  %kept = call i64 @llvm.umin.i64(i64 %size, i64 %old_size)
  call void @llvm.memcpy.p0.p0.i64(ptr %data, ptr %old_data, i64 %kept, i1 false)
  br label %done
done:
  ret ptr %data
}}

; A dict keeps its entries on the heap, so its destructor must run.
define ptr @NRT_MemInfo_alloc_dtor(i64 %size, ptr %destructor) {{
  %block = call ptr @NRT_MemInfo_alloc(i64 %size)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %done, label %link
link:
  %arena = call ptr @PyThread_tss_get(ptr @sparring_arena_key)
  %last_field = getelementptr %Arena, ptr %arena, i32 0, i32 3
  %before = load ptr, ptr %last_field
  store ptr %block, ptr %last_field
  %destructor_field = getelementptr %Block, ptr %block, i32 0, i32 1
  store ptr %destructor, ptr %destructor_field
  %before_field = getelementptr %Block, ptr %block, i32 0, i32 2
  store ptr %before, ptr %before_field
  br label %done
done:
  ret ptr %block
}}

define ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %alignment) {{
  %block = call ptr @NRT_MemInfo_alloc(i64 %size)
  ret ptr %block
}}
define ptr @NRT_MemInfo_new_varsize(i64 %size) {{
  %block = call ptr @NRT_MemInfo_alloc(i64 %size)
  ret ptr %block
}}
define ptr @NRT_MemInfo_new_varsize_dtor(i64 %size, ptr %only_counts_references) {{
  %block = call ptr @NRT_MemInfo_alloc(i64 %size)
  ret ptr %block
}}
define void @NRT_Free(ptr %data) {{ ret void }}
define void @NRT_MemInfo_varsize_free(ptr %block, ptr %data) {{ ret void }}

define void @arena_release(ptr %arena) {{
start:
  %all = load %Arena, ptr %arena
  %last_chunk = extractvalue %Arena %all, 2
  %last_block = extractvalue %Arena %all, 3
  br label %blocks
blocks:
  %block = phi ptr [%last_block, %start], [%block_before, %destroy]
  %no_block = icmp eq ptr %block, null
  br i1 %no_block, label %chunks, label %destroy
destroy:
  %fields = load %Block, ptr %block
  %destructor = extractvalue %Block %fields, 1
  %block_before = extractvalue %Block %fields, 2
  %data = extractvalue %Block %fields, 3
  %size = extractvalue %Block %fields, 4
  call void %destructor(ptr %data, i64 %size, ptr null)
  br label %blocks
chunks:
  %chunk = phi ptr [%last_chunk, %blocks], [%chunk_before, %free]
  %no_chunk = icmp eq ptr %chunk, null
  br i1 %no_chunk, label %done, label %free
free:
  %chunk_before = load ptr, ptr %chunk
  call void @PyMem_RawFree(ptr %chunk)
  br label %chunks
done:
  ret void
}}
"""

_ENTRY = """
declare i32 @arena_rule({parameters})

define i32 @"{name}"({parameters}) {{
  %arena = alloca %Arena
  %start = alloca [{size} x i8], align 16
  %end = getelementptr i8, ptr %start, i64 {size}
  %with_start = insertvalue %Arena zeroinitializer, ptr %start, 0
  %empty = insertvalue %Arena %with_start, ptr %end, 1
  store %Arena %empty, ptr %arena
  call i32 @PyThread_tss_set(ptr @sparring_arena_key, ptr %arena)
  %status = call i32 @arena_rule({parameters}) noinline
  call void @arena_release(ptr %arena)
  ret i32 %status
}}
"""


def _new_thread_key() -> int:
    allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))
    key = int(allocate())
    ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key))
    return key


binding.add_symbol("sparring_arena_key", _new_thread_key())
expose_python_api("PyThread_tss_get", "PyThread_tss_set", "PyMem_RawMalloc", "PyMem_RawFree")


class ArenaCompiler(Compiler):  # type: ignore[misc]
    """Compiles a rule. It steps in once all that the rule calls is linked into one module."""

    def compile_extra(self, function: Any) -> Any:
        library = self.state.library = self.state.targetctx.codegen().create_library(function.__qualname__)
        library.enable_object_caching()
        optimise = library._optimize_final_module

        def finish() -> None:
            _use_arena(library._final_module, function.__qualname__)
            optimise()

        library._optimize_final_module = finish
        return super().compile_extra(function)


def _use_arena(module: Any, rule_name: str) -> None:
    rule = next(f for f in module.functions if rule_name in f.name and f.linkage == binding.Linkage.external)
    name, text = rule.name, _NO_COUNTING
    needed = {f.name for f in module.functions if f.is_declaration and f.name.startswith("NRT_")}
    if needed := needed - {"NRT_MemInfo_call_dtor"}:
        # Code outside the module would hand the arena's memory to Numba's allocator.
        calls_out = any("numba.unresolved" in variable.name for variable in module.global_variables)
        if calls_out or any(f"@{symbol}(" not in _ALLOCATOR for symbol in needed):
            raise UnsupportedError("Functions that call each other in a circle cannot make lists or arrays")
        parameters = ", ".join(f"{value.type} %p{index}" for index, value in enumerate(rule.arguments))
        rule.name = "arena_rule"
        text += _ALLOCATOR + _ENTRY.format(name=name, parameters=parameters, size=STACK_BYTES)
    addition = binding.parse_assembly(text)
    addition.triple, addition.data_layout = module.triple, module.data_layout
    module.link_in(addition)
    for function in module.functions:
        if not function.is_declaration and function.name != name:
            function.linkage = binding.Linkage.internal
