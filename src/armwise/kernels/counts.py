"""Samplers of counts. They loop, so they run one lane at a time, in double precision."""

import math

from numba import int32, uint64

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.bits import WORD_BITS, count_bits
from armwise.kernels.random import Stream, random_bits, uniform

# Below this mean, walking up the distribution is quicker, and Hörmann's hat does not yet cover it.
SMALL_MEAN = 10.0
FEW_TRIALS = 512.0  # Up to here, it is quicker still to give each trial its own bits.


@scalar
def poisson(stream: Stream, mean: float) -> float:
    """Inversion for small means, and Hörmann's transformed rejection (PTRS) for the others."""
    if mean < SMALL_MEAN:
        count, chance, left = 0.0, math.exp(-float(mean)), float(uniform(stream))
        while left > chance > 0.0:
            count, left = count + 1.0, left - chance
            chance *= mean / count
        return count
    b = 0.931 + 2.53 * math.sqrt(mean)
    a = -0.059 + 0.02483 * b
    while True:
        u, v = float(uniform(stream)) - 0.5, float(uniform(stream))
        edge = 0.5 - abs(u)
        count = float(math.floor((2.0 * a / edge + b) * u + mean + 0.43))
        if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
            return count
        height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)
        if count >= 0.0 and math.log(height) <= count * math.log(float(mean)) - mean - math.lgamma(count + 1.0):
            return count


@scalar
def _rare_binomial(stream: Stream, trials: float, rate: float) -> float:
    """For a rate of at most one half: inversion, or Hörmann's BTRS."""
    odds = rate / (1.0 - rate)
    if trials * rate < SMALL_MEAN:
        count, chance, left = 0.0, math.exp(trials * math.log1p(-rate)), uniform(stream)
        while left > chance > 0.0:
            count, left = count + 1.0, left - chance
            chance *= odds * (trials - count + 1.0) / count
        return min(count, trials)
    spread = math.sqrt(trials * rate * (1.0 - rate))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * rate
    while True:
        u, v = uniform(stream) - 0.5, uniform(stream)
        edge = 0.5 - abs(u)
        count = float(math.floor((2.0 * a / edge + b) * u + trials * rate + 0.5))
        if 0.0 <= count <= trials:
            if edge >= 0.07 and v <= 0.92 - 4.2 / b:
                return count
            mode = float(math.floor((trials + 1.0) * rate))
            ratio = math.lgamma(mode + 1.0) - math.lgamma(count + 1.0) + (count - mode) * math.log(odds)
            ratio += math.lgamma(trials - mode + 1.0) - math.lgamma(trials - count + 1.0)
            if math.log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)) <= ratio:
                return count


@scalar
def _bitwise_binomial(stream: Stream, trials: float, rate: float) -> float:
    """Compares every trial's uniform with the rate, one binary digit at a time. Each digit settles about half."""
    successes, unsettled = 0, int(trials)
    while unsettled:
        digit, undrawn = int(rate >= 0.5), unsettled
        rate = 2.0 * rate - digit
        while undrawn > 0:
            settled = count_bits(int32(random_bits(stream) >> uint64(max(WORD_BITS - undrawn, 0))))
            successes, unsettled, undrawn = successes + digit * settled, unsettled - settled, undrawn - WORD_BITS
    return float(successes)


@scalar
def binomial(stream: Stream, trials: float, rate: float) -> float:
    if trials == 1.0:
        return 1.0 * (uniform(stream) < rate)
    if trials <= FEW_TRIALS:
        return _bitwise_binomial(stream, trials, rate)
    rare = _rare_binomial(stream, trials, min(rate, 1.0 - rate))
    return rare if rate <= 0.5 else trials - rare
