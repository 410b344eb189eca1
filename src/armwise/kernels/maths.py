"""Elementary functions without library calls or branches, so that a loop over lanes stays vector code.

Each works in the precision of its argument, to within a few units in the last place. They run in compiled code only.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from armwise.kernels.compile import scalar
from armwise.kernels.records import real


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    return builder.call(
        builder.module.declare_intrinsic(name, [kind], ir.FunctionType(kind, [kind] * len(values))), values
    )


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c in one step, in the precision of `a`."""
    return a(a, a, a), lambda _, builder, __, values: _call(builder, "llvm.fmuladd", *values)


@intrinsic
def select(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, with both computed and no branch, in the type of `no`."""
    kind = types.unliteral(no)
    return kind(types.boolean, kind, kind), lambda _, builder, __, values: builder.select(*values)


def polynomial(single: list[float], double: list[float]) -> Any:
    """A compiled polynomial with the coefficients, lowest first, that suit its argument's precision."""

    @intrinsic
    def evaluate(_: Any, x: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            power = values[0]
            terms = [power.type(value) for value in (single if x == types.float32 else double)]
            # Estrin's scheme: pairs of terms do not wait for one another.
            while len(terms) > 1:
                pairs = zip(terms[::2], terms[1::2], strict=False)
                odd = terms[-1:] if len(terms) % 2 else []
                terms = [_call(builder, "llvm.fmuladd", high, power, low) for low, high in pairs] + odd
                power = builder.fmul(power, power)
            return terms[0]

        return x(x), build

    return evaluate


def _series(term: Callable[[int], float], count: int) -> list[float]:
    return [term(power) for power in range(count)]


@intrinsic
def _split(_: Any, x: Any) -> Any:
    """(m, e) with x = m·2^e and m from √½ to √2."""
    whole, fraction_bits = ir.IntType(x.bitwidth), np.finfo(x.name).nmant
    root_half = int(np.array(math.sqrt(0.5), x.name).view(f"int{x.bitwidth}"))

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], whole)
        exponent = builder.ashr(builder.sub(bits, whole(root_half)), whole(fraction_bits))
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, whole(fraction_bits))), values[0].type)
        parts = [mantissa, builder.sitofp(builder.trunc(exponent, ir.IntType(32)), values[0].type)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(x, 2)(x), build


@intrinsic
def _power_of_two(_: Any, exponent: Any) -> Any:
    """2^exponent for a whole exponent: zero below the normal range and infinite above it."""
    whole, limits = ir.IntType(exponent.bitwidth), np.finfo(exponent.name)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        bounded = values[0]
        for test, limit in (("<", kind(1 - limits.maxexp)), (">", kind(limits.maxexp))):
            bounded = builder.select(builder.fcmp_ordered(test, bounded, limit), limit, bounded)
        # Adding 2^nmant leaves the biased exponent in the lowest bits.
        biased = builder.bitcast(builder.fadd(bounded, kind(2.0**limits.nmant + limits.maxexp - 1)), whole)
        return builder.bitcast(builder.shl(biased, whole(limits.nmant)), kind)

    return exponent(exponent), build


@intrinsic
def round_down(_: Any, x: Any) -> Any:
    """`math.floor` without leaving the argument's type."""
    return x(x), lambda _, builder, __, values: _call(builder, "llvm.floor", *values)


_atanh_tail = polynomial(*(_series(lambda k: 2 / (2 * k + 3), count) for count in (4, 10)))
_exp_tail = polynomial(*(_series(lambda k: 1 / math.factorial(k + 2), count) for count in (6, 12)))
_sine = polynomial(*(_series(lambda k: (-1) ** k / math.factorial(2 * k + 1), count) for count in (6, 11)))
_cosine = polynomial(*(_series(lambda k: (-1) ** k / math.factorial(2 * k), count) for count in (7, 11)))


@scalar
def _log_near_one(offset: float) -> float:
    ratio = offset / (2.0 + offset)
    square = ratio * ratio
    return ratio * multiply_add(square, _atanh_tail(square), 2.0)


@scalar
def log_positive(x: float) -> float:
    """The logarithm of a number known to be positive and finite. Zero gives a finite number far below zero."""
    mantissa, exponent = _split(x)
    return multiply_add(exponent, 0.6931471805599453, _log_near_one(mantissa - 1.0))


@scalar
def log(x: float) -> float:
    x = x * 1.0
    special = select(x == 0.0, -math.inf, select(x > 0.0, x, real(x, math.nan)))
    return select((x > 0.0) & (x < math.inf), log_positive(x), special)


@scalar
def log1p(x: float) -> float:
    """log(1 + x) for x above -1, accurate near zero."""
    whole = 1.0 + x
    return log_positive(whole) + (x - (whole - 1.0)) / whole


@scalar
def exp(x: float) -> float:
    x = select(x < -1000.0, -1000.0, select(x > 1000.0, 1000.0, x * 1.0))
    exponent = round_down(multiply_add(x, 1.4426950408889634, 0.5))
    rest = multiply_add(exponent, 2.1219444005469057e-4, multiply_add(exponent, -0.693359375, x))
    return multiply_add(rest, multiply_add(rest, _exp_tail(rest), 1.0), 1.0) * _power_of_two(exponent)


@scalar
def on_circle(turn: float) -> tuple[float, float]:
    """The cosine and sine of 2π(turn - ½), for a turn from 0 to 1."""
    half = (turn - 0.5) * 3.141592653589793
    square = half * half
    sine, cosine = half * _sine(square), _cosine(square)
    return (cosine - sine) * (cosine + sine), 2.0 * sine * cosine
