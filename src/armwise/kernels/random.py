"""Random streams, and samplers without loops.

Every run owns its streams, seeded from (seed, run, purpose) alone, so results do not depend on threads or hosts.
The generator is xoshiro128++, whose 32-bit steps fill vector registers.

A rejection sampler makes one attempt and returns NaN if it fails. NaN passes through a policy's arithmetic, and the
engine then asks the policy again. That keeps loops, which would end vectorisation, out of the common path.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numba import int32, uint32, uint64

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import multiply_add, select
from armwise.kernels.compiler.records import Record, real
from armwise.kernels.maths import exp, log_positive, on_circle

Stream = Any
POLICY, REWARDS, PROBLEMS = 1, 2, 3  # The purposes of a run's streams.


def stream_layout(precision: Any, lanes: int) -> Record:
    return Record("abcd", uint32, lanes, precision)


def _scrambled(word: np.ndarray) -> np.ndarray:
    """Applies SplitMix64's output function in place."""
    for bits, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        word ^= word >> np.uint64(bits)
        word *= np.uint64(factor)
    word ^= word >> np.uint64(31)
    return word


@lru_cache(16)
def _keys(seed: int, purpose: int) -> np.ndarray:
    return np.random.SeedSequence([seed, purpose]).generate_state(2, np.uint64)[:, None]


def seed_words(seed: int, purpose: int, first_run: int, runs: int) -> np.ndarray:
    """Returns two 64-bit words for each of consecutive runs, as `[word, run]`."""
    positions = np.arange(first_run, first_run + runs, dtype=np.uint64)
    return _scrambled(_keys(seed, purpose) + positions * np.uint64(0x9E3779B97F4A7C15))


def stream_states(seed: int, purpose: int, first_run: int, runs: int) -> np.ndarray:
    """Returns the starting states of consecutive runs, as `[run, word]`."""
    return seed_words(seed, purpose, first_run, runs).T.copy().view(np.uint32)


def problem_draws(seed: int, first_run: int, runs: int, each: int, normal: bool = True) -> np.ndarray:
    """Draws standard normals, or else uniforms, as `[run, each]`, from which a run's problem is made."""
    words = seed_words(seed, PROBLEMS, first_run * each, runs * each).reshape(2, runs, each)
    uniforms = ((words[: 1 + normal] >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52
    return np.sqrt(-2 * np.log(uniforms[0])) * np.cos(2 * np.pi * uniforms[1]) if normal else uniforms[0]


@scalar
def _rotated(word: Any, bits: int) -> Any:
    return uint32(uint32(word << uint64(bits)) | uint32(word >> uint64(32 - bits)))


@scalar
def random_bits(stream: Stream) -> Any:
    """Draws 32 random bits."""
    a, b = stream.a, stream.b
    c, d = uint32(stream.c ^ a), uint32(stream.d ^ b)
    word = uint32(_rotated(uint32(a + stream.d), 7) + a)
    stream.a, stream.b, stream.c, stream.d = a ^ d, b ^ c, c ^ (b << uint64(9)), _rotated(d, 11)
    return word


@scalar
def uniform(stream: Stream) -> float:
    """Returns a uniform draw, strictly between 0 and 1, in steps of 2^-31 as far as the precision allows."""
    value = multiply_add(real(stream, int32(random_bits(stream) >> uint64(1))), 2.0**-31, 2.0**-32)
    return select(value < 1.0, value, 1.0 - 2.0**-24)


@scalar
def _mixed(word: Any, number: int) -> Any:
    """This is MurmurHash3's finaliser."""
    word = uint32(word + uint32(number) * uint32(0x9E3779B9))
    word = uint32(uint32(word ^ (word >> uint64(16))) * uint32(0x85EBCA6B))
    word = uint32(uint32(word ^ (word >> uint64(13))) * uint32(0xC2B2AE35))
    return uint32(word ^ (word >> uint64(16)))


@scalar
def branch(stream: Stream, number: int, into: Stream) -> None:
    """Starts one of many streams that do not wait for each other. They are new once `stream` has moved on."""
    into.a, into.b = _mixed(stream.a, number), _mixed(stream.b, number)
    into.c, into.d = _mixed(stream.c, number), _mixed(stream.d, number)


@scalar
def exponential(stream: Stream) -> float:
    """Returns a draw from the exponential distribution with mean 1."""
    return -log_positive(uniform(stream))


@scalar
def two_normals(stream: Stream) -> tuple[float, float]:
    radius = math.sqrt(2.0 * exponential(stream))
    x, y = on_circle(uniform(stream))
    return radius * x, radius * y


@scalar
def normal(stream: Stream) -> float:
    """Returns a draw from the normal distribution with mean 0 and standard deviation 1."""
    return two_normals(stream)[0]


@scalar
def gamma_proposal(shape: float, x: float) -> tuple[float, float]:
    """Returns Marsaglia and Tsang's proposal from a normal `x`, and minus the log of its chance. The shape is ≥ 1."""
    d = shape - 1.0 / 3.0
    base = 1.0 + x / math.sqrt(9.0 * d)
    z = base - 1.0
    # Written as what is left of the logarithm's series, since the textbook form cancels badly at large shapes.
    cost = 3.0 * d * (z * multiply_add(z, multiply_add(z, 1.0 / 3.0, -0.5), 1.0) - log_positive(base))
    return d * base * base * base, select(base <= 0.0, math.inf, cost)


@scalar
def accepted(stream: Stream, value: float, cost: float) -> float:
    """Returns the value with chance exp(-cost), or else NaN."""
    return select(exponential(stream) <= cost, math.nan, value)


@scalar
def gamma_from_one(stream: Stream, shape: float) -> float:
    value, cost = gamma_proposal(shape, normal(stream))
    return accepted(stream, value, cost)


@scalar
def gamma(stream: Stream, shape: float) -> float:
    """Takes any positive shape. The scale is 1."""
    return gamma_from_one(stream, shape + 1.0) * exp(-exponential(stream) / shape)


@scalar
def gamma_pair(stream: Stream, a: float, b: float) -> tuple[float, float]:
    """Draws for two shapes of at least 1, at much less than twice the cost of one. A failure makes the first NaN."""
    x, y = two_normals(stream)
    first, first_cost = gamma_proposal(a, x)
    second, second_cost = gamma_proposal(b, y)
    return accepted(stream, first, first_cost + second_cost), second


@scalar
def beta_from_one(stream: Stream, a: float, b: float) -> float:
    """Needs a and b of at least 1, and is quicker than `beta`."""
    first, second = gamma_pair(stream, a, b)
    return first / (first + second)


@scalar
def beta(stream: Stream, a: float, b: float) -> float:
    first, second = gamma_pair(stream, a + 1.0, b + 1.0)
    return 1.0 / (1.0 + second / first * exp(exponential(stream) / a - exponential(stream) / b))
