"""A compiler for functions that only ever run inlined: it leaves optimising and machine code to the kernel.

Numba would optimise and assemble every helper on its own, at each level of nesting. That doubles the time to compile,
and turns selects into branches before the loop that should be vectorised is in sight.
"""

from typing import Any

from numba import _dynfunc
from numba.core import codegen, compiler


class _Unassembled(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


def _handle(library: Any, description: Any, environment: Any) -> Any:
    """Numba knows a compiled function by its Python entry point. This one is never called."""
    library.finalize()
    return _dynfunc.make_function(description.lookup_module(), description.qualname, "", 0, environment, (library,))


class InlinedCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        # A user's function may print, which needs the Python environment that only assembled code gets.
        if (function.__module__ or "").startswith("armwise."):
            self.state.targetctx = self.state.targetctx.subtarget(get_executable=_handle)
            self.state.library = _Unassembled(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
