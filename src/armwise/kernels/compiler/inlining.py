"""A compiler for functions that only ever run inlined: it leaves optimising and machine code to the kernel.

Numba would optimise and assemble every helper on its own, at each level of nesting. That doubles the time to compile,
and turns selects into branches before the loop that should be vectorised is in sight.
"""

import types
from typing import Any

import numba
import numpy as np
from numba import _dynfunc
from numba.core import codegen, compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes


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


class _InlinedCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        # A user's function may print, which needs the Python environment that only assembled code gets.
        if (function.__module__ or "").startswith("armwise."):
            self.state.targetctx = self.state.targetctx.subtarget(get_executable=_handle)
            self.state.library = _Unassembled(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        """Leaves out two slow passes, which serve only nested functions and expressions that make arrays."""
        (pipeline,) = super().define_pipelines()
        nests = any(isinstance(value, types.CodeType) for value in self.state.func_id.code.co_consts)
        if isinstance(self.state.library, _Unassembled) and not nests:
            pipeline.passes = [
                step for step in pipeline.passes if step[0] not in (InlineClosureLikes, NopythonRewrites)
            ]
            pipeline.finalize()
        return [pipeline]


def _is_single(kind: Any) -> bool:
    if isinstance(kind, numba.types.BaseTuple):
        return any(map(_is_single, kind.types))
    return getattr(kind, "real_type", kind) == numba.float32


def _narrowed(function: Any) -> Any:
    """The function with its float literals as float32, since one float64 would widen a whole expression."""
    code = function.__code__
    constants = tuple(np.float32(value) if type(value) is float else value for value in code.co_consts)
    parts = (function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    return types.FunctionType(code.replace(co_consts=constants), *parts)


def in_precision_of(function: Any, kinds: tuple[Any, ...]) -> Any:
    return _narrowed(function) if any(map(_is_single, kinds)) else function


INLINED = {
    "forceinline": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": _InlinedCompiler,
}
