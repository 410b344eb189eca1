"""Upper quantiles of posteriors, in a fixed number of steps so that they stay vector code.

Each takes a `level`, and gives the value that is passed with chance exp(-level).
"""

import math
from collections.abc import Callable
from typing import Any

from armwise.kernels.compile import scalar
from armwise.kernels.compiler.floats import multiply_add, polynomial, select
from armwise.kernels.maths import exp, log1p, log_positive

LEAST_LEVEL = math.log(2)  # A lower level comes only in the first round, when all arms tie.
_ABOVE = [-0.322232431088, -1.0, -0.342242088547, -0.0204231210245, -0.453642210148e-4]
_BELOW = [0.0993484626060, 0.588581570495, 0.531103462366, 0.103537752850, 0.38560700634e-2]
_STIRLING = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680]
_above, _below, _remainder = (polynomial(terms, terms) for terms in (_ABOVE, _BELOW, _STIRLING))


@scalar
def normal_quantile(level: float) -> float:
    """Odeh and Evans's approximation, good to 2e-8 for a level from ln 2 to 46."""
    root = math.sqrt(2.0 * level)
    return root + _above(root) / _below(root)


@scalar
def _stirling(x: float) -> tuple[float, float]:
    """Stirling's series for ln Γ six steps further on, less its constant, and the factor that those steps add."""
    far, steps = x + 6.0, x * (x + 1.0) * (x + 2.0) * (x + 3.0) * (x + 4.0) * (x + 5.0)
    inverse = 1.0 / far
    return (far - 0.5) * log_positive(far) - far + inverse * _remainder(inverse * inverse), steps


@scalar
def log_beta(a: float, b: float) -> float:
    (first, first_steps), (second, second_steps), (both, both_steps) = _stirling(a), _stirling(b), _stirling(a + b)
    return first + second - both + log_positive(both_steps / (first_steps * second_steps)) + 0.9189385332046727


def _repeated(step: Callable[..., Any], doublings: int) -> Callable[..., Any]:
    """The step 2^doublings times over. An inner loop would keep the loop over lanes from becoming vector code."""

    @scalar
    def twice(given: Any, state: Any) -> Any:
        return step(given, step(given, state))

    return _repeated(twice, doublings - 1) if doublings > 1 else twice


@scalar
def _fold(given: tuple[float, float, float], state: tuple[float, float, float]) -> tuple[float, float, float]:
    """Two more terms of the incomplete beta function's continued fraction, from the bottom up.

    The fraction is kept as its two parts, so that no division waits for x.
    """
    (a, b, x), (m, above, below) = given, state
    middle = b + 2.0 * m
    scale = 1.0 / (middle * (middle + 1.0) * (middle + 2.0))
    even, odd = (m + 1.0) * (a - m - 1.0) * middle * scale, (b + m) * (a + b + m) * (middle + 2.0) * scale
    below = multiply_add(even * x, below, above)
    return m - 1.0, multiply_add(-odd * x, above, below), below


def _halley(doublings: int) -> Callable[..., float]:
    """A step of Halley's method on the log of the tail, as a function of the log odds, with 2^doublings folds."""
    fraction, deepest = _repeated(_fold, doublings), 2.0**doublings - 1

    @scalar
    def step(a: float, b: float, target: float, log_odds: float) -> float:
        odds = exp(log_odds)
        room = 1.0 / (1.0 + odds)
        _, above, below = fraction((a, b, room), (deepest, 1.0, 1.0))
        hazard = b * above / below
        excess = a * log_odds - (a + b) * log1p(odds) - log_positive(hazard) - target
        return log_odds + excess / (hazard + 0.5 * excess * (hazard + (a + b) * room - b))

    return step


_rough_step, _fine_step = _halley(1), _halley(3)


@scalar
def beta_quantile(a: float, b: float, log_scale: float, level: float) -> float:
    """For a and b of at least 1 and at most about exp(level) + 1 together. `log_scale` is `log_beta(a, b)`."""
    level = select(level > LEAST_LEVEL, level, LEAST_LEVEL)
    z, target, over_a, over_b = normal_quantile(level), log_scale - level, 1.0 / a, 1.0 / b
    # This is Cornish and Fisher's expansion. Few successes count half in the skew, since it overshoots for them.
    skew = (over_b - 0.5 * over_a) * ((z * z + 2.0) / 6.0)
    guess = log_positive(a * over_b) + z * math.sqrt(over_a + over_b) + skew
    return 1.0 / (1.0 + exp(-_fine_step(a, b, target, _rough_step(a, b, target, guess))))
