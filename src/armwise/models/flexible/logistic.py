"""The chance of a success when the log odds have a normal belief, and what an outcome then teaches.

The logistic curve is taken as a mixture of three normal ones, so that the mean over the belief has a formula.
Paper: Monahan and Stefanski (1992), "Normal scale mixture approximations to F*(z) and computation of the
logistic-normal integral".
"""

import math

from armwise.models.flexible.compiling import subroutine

_PARTS = ((0.252201578, 0.907930837), (0.585225059, 0.577787276), (0.162573363, 0.364037729))  # Weight and slope.


@subroutine
def success(mean: float, variance: float) -> tuple[float, float, float]:
    """Returns its chance, and the slope and minus the curvature of that chance's logarithm in `mean`."""
    chance = slope = bend = 0.0
    mean = max(mean, -12.0 * math.sqrt(1.0 + variance))  # Further out, the mixture's tail is thinner than the curve's.
    for weight, steepness in _PARTS:
        factor = steepness / math.sqrt(1.0 + steepness * steepness * variance)
        point = factor * mean
        density = weight * factor * math.exp(-0.5 * point * point) / math.sqrt(2.0 * math.pi)
        chance += weight * 0.5 * math.erfc(-point * math.sqrt(0.5))
        slope, bend = slope + density, bend + density * factor * point
    return chance, slope / chance, max((slope / chance) ** 2 + bend / chance, 0.0)
