"""Keeps the compile time of the large kernels short.

Numba optimises a function again inside each caller, and LLVM copies it to each call. Left alone, that multiplies.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from armwise.kernels.compile import kernel

helper = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=False)
# Numba compiles a function again for each width of integer, and for each literal, that it is called with.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def out_of_line() -> None:
    """Keeps the compiled function that calls this from being copied into its own callers."""


@type_callable(out_of_line)
def _typed(context: Any) -> Any:
    return lambda: types.none


@lower_builtin(out_of_line)
def _lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.function.attributes.add("noinline")
    return context.get_dummy_value()
