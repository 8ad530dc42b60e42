"""Each kernel has a twin, which is what other kernels call.

A caller takes in the LLVM code of all that it calls, and makes its own machine code of it. So the twin needs
no machine code, nor a wrapper that Python can call. Those would take half of the time spent in compiling.
"""

import gc
from typing import Any

from llvmlite import binding
from numba import types
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        self.twin = _Twin(function, {}, options | {"no_cpython_wrapper": True}, _WithoutMachineCode)

    def compile(self, signature: Any) -> Any:
        """The garbage collector would spend a tenth of the time going over Numba's objects."""
        if not gc.isenabled():
            return super().compile(signature)
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            gc.enable()

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self.twin)


class _Twin(CPUDispatcher):  # type: ignore[misc]
    keeps_constants = False

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        if not self.keeps_constants:  # Numba would compile it again for each constant that it is given.
            arguments = tuple(map(types.unliteral, arguments))
        return super().get_call_template(arguments, keywords)


class _WithoutMachineCode(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = library = codegen.create_library(function.__qualname__)
        library.enable_object_caching()
        make_machine_code = library._finalize_final_module

        def finish() -> None:
            library._finalize_dynamic_globals()
            library._finalized = True
            library._get_module_for_linking()  # It keeps this copy for the callers.
            _drop_functions(library._final_module, codegen._pass_builder())
            make_machine_code()

        library._finalize_final_module = finish
        return super().compile_extra(function)


def _drop_functions(module: Any, pass_builder: Any) -> None:
    for function in module.functions:
        if not function.is_declaration:
            function.linkage = binding.Linkage.internal
    passes = binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, pass_builder)
