"""How large a difference must be to count, however often one looks.

The evidence is a likelihood ratio averaged over effect sizes. Between equal arms it is a martingale, so by Ville's
inequality it ever reaches 1/alpha with a chance of at most alpha.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from armwise.inference.inputs import ratio
from armwise.inference.posteriors import Array

TYPICAL_LIFT = 0.25
BOLD = 3.5  # Times the typical effect.
LARGE_EFFECT = 0.8  # In standard deviations; this part of the average decides small, clear experiments.
WEIGHTS = (0.77, 0.16, 0.07)  # On typical, bold and large effects.
CLEAN_WEIGHT = 1.5  # On "no extra noise", beside a weight of 1 on each e-fold of extra variance.


def typical_effect(mean: Array, variance: Array) -> Array:
    """The squared effect, in standard deviations of one unit, that the test is quickest to find."""
    return TYPICAL_LIFT**2 * np.clip(ratio(mean**2, variance), 0.02**2, 0.6**2)


def log_evidence(z2: Array, units: Array, effect: Array, noise: tuple[Array, Array] | None = None) -> Array:
    """For a squared z score whose variance is that of a mean of `units` units.

    `noise` is a dispersion factor, estimated from the periods, with its degrees of freedom. Both likelihoods are then
    also averaged over the true factor, from 1 up, which turns the test into a t test when the factor is large.
    """
    residual: Array | float = 0.0
    fit: Callable[[Array], Array] = _fit
    if noise is not None:
        df = np.minimum(noise[1], 2000)
        residual, fit = df * np.maximum(noise[0], 0.5), _fit_with_noise((df + 1) / 2)
    typical, bold, large = (
        np.log(weight) - np.log1p(gain) / 2 + fit(residual + z2 / (1 + gain))
        for weight, gain in zip(
            WEIGHTS, (units * effect, units * effect * BOLD**2, units * LARGE_EFFECT**2), strict=True
        )
    )
    return np.logaddexp(np.logaddexp(typical, bold), large) - fit(residual + z2)


def _fit(squares: Array) -> Array:
    return -squares / 2


def _fit_with_noise(shape: Array) -> Callable[[Array], Array]:
    constant = special.gammaln(shape)

    def fit(squares: Array) -> Array:
        half = np.maximum(squares / 2, 1e-12)
        noisy = constant + np.log(special.gammainc(shape, half)) - shape * np.log(half)
        return np.logaddexp(np.log(CLEAN_WEIGHT) - half, noisy)

    return fit


def critical_z2(alpha: float, units: Array, effect: Array, noise: tuple[Array, Array] | None = None) -> Array:
    """The squared z score at which the evidence reaches 1/alpha; infinite where none would."""
    units, effect = units[..., None], effect[..., None]
    noise = None if noise is None else (noise[0][..., None], noise[1][..., None])
    low, width, steps = np.zeros(units.shape), 24.0, np.arange(13) / 12
    for _ in range(2):
        excess = log_evidence(np.exp(low + width * steps), units, effect, noise) + np.log(alpha)
        last_short = np.clip((excess < 0).sum(-1, keepdims=True) - 1, 0, 11)
        width /= 12
        low = low + width * last_short
    short, over = (np.take_along_axis(excess, last_short + side, -1) for side in (0, 1))
    z2 = np.exp(low) * (1 + np.expm1(width) * ratio(-short, over - short).clip(0, 1))
    return np.where(over >= 0, z2, np.inf)[..., 0]
