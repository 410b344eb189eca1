"""`subroutine`: how the model's long functions are compiled."""

from typing import Any

from numba.extending import overload

from armwise.kernels.compile import Function
from armwise.kernels.compiler.inlining import INLINED


def subroutine(function: Function) -> Function:
    """A function that only compiled code calls. Unlike a `scalar`, it is not copied into each caller.

    A `kernel` would be compiled anew for each constant argument, and optimised again at each level of nesting.
    """

    @overload(function, jit_options=INLINED | {"forceinline": False}, strict=False)
    def _(*kinds: Any) -> Function:
        return function

    return function
