"""Kullback-Leibler divergences, and the largest mean within a given divergence of another.

The solvers start from a proven bound and take a fixed number of Halley steps, so that they have no branches. The tests
check those numbers over the whole range of means and budgets: too few steps look fine and add regret.
"""

import math

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import select
from armwise.kernels.maths import exp, log1p, log_positive


@scalar
def _times_log1p(weight: float, change: float) -> float:
    """weight · ln(1 + change / weight), which tends to zero with the weight."""
    return select(weight <= 1e-30, 0.0, weight * log1p(change * (1.0 / weight)))


@scalar
def bernoulli_divergence(mean: float, other: float) -> float:
    """KL(mean, other), for `other` strictly between 0 and 1. It stays accurate when the two are close."""
    return -_times_log1p(mean, other - mean) - _times_log1p(1.0 - mean, mean - other)


@scalar
def _bernoulli_step(mean: float, budget: float, q: float) -> float:
    excess, gap, spread = bernoulli_divergence(mean, q) - budget, q - mean, q * (1.0 - q)
    bend = gap * gap + mean * (1.0 - mean)
    better = q - excess * (2.0 * gap * spread) / (2.0 * gap * gap - excess * bend)
    return select((better > mean) & (better < 1.0), better, q)


@scalar
def bernoulli_bound(mean: float, budget: float) -> float:
    """The largest q with KL(mean, q) ≤ budget."""
    room = 1.0 - mean
    near = budget * room
    near = mean + near + math.sqrt(near * (near + 2.0 * mean))
    far = 1.0 - room * exp((mean * log_positive(mean) - budget) / room)
    q = _bernoulli_step(mean, budget, _bernoulli_step(mean, budget, min(near, far)))
    return select(room <= 0.0, 1.0, q)


@scalar
def poisson_divergence(mean: float, other: float) -> float:
    return other - mean - _times_log1p(mean, other - mean)


@scalar
def exponential_divergence(mean: float, other: float) -> float:
    return mean / other - 1.0 - log_positive(mean / other)


@scalar
def _poisson_step(mean: float, budget: float, q: float) -> float:
    gap, excess = q - mean, poisson_divergence(mean, q) - budget
    better = q - 2.0 * excess * gap * q / (2.0 * gap * gap - excess * mean)
    return select(better > mean, better, q)


@scalar
def poisson_bound(mean: float, budget: float) -> float:
    q = mean + budget + math.sqrt(budget * (budget + 2.0 * mean))
    return _poisson_step(mean, budget, _poisson_step(mean, budget, _poisson_step(mean, budget, q)))


@scalar
def _exponential_step(budget: float, x: float) -> float:
    fall = exp(-x)
    excess, slope = fall - 1.0 + x - budget, 1.0 - fall
    better = x - 2.0 * excess * slope / (2.0 * slope * slope - excess * fall)
    return select((better > 0.0) & (budget > 1e-5), better, x)


@scalar
def exponential_bound(mean: float, budget: float) -> float:
    """Solves for x = ln(q / mean). Small budgets keep the series, which is better than the rounded equation."""
    root = math.sqrt(2.0 * budget)
    x = min(root * (1.0 + root * (1.0 / 6.0 + root / 36.0)), budget + 1.0)
    return mean * exp(_exponential_step(budget, _exponential_step(budget, x)))
