"""How far a difference can move when conversions follow any mixture of the delays in `lags`.

Real delays fall between the listed ones, and with much traffic even a small error in the delay looks like an effect.
A score is nearly linear in the mixture, so the differences that some mixture fits form an interval. Its ends are
found by least squares on the simplex.
"""

import numpy as np

from armwise.inference import lags
from armwise.inference.inputs import ratio
from armwise.inference.posteriors import Array

NEWTON_STEPS = 3
MOST_PIVOTS = 60
LEAST_LEFT = 0.5  # Scores are only nearly linear when traffic varies, so a mixture never gets all the credit.


class Fit:
    """For comparisons of two arms. `trials` and `worth` are [comparison, row, 2]; `delay` is the likeliest listed."""

    def __init__(self, trials: Array, worth: Array, stratum: Array | None, delay: Array) -> None:
        exposure = lags.exposures(trials, trials[:, :0], stratum)
        share = ratio(exposure[..., 0], exposure.sum(-1))
        weights = share * exposure[..., 1]
        weight = weights[np.arange(len(delay)), delay]
        mixed = np.column_stack([delay, np.tile(lags.COMMON, (len(delay), 1))])
        scores = worth[:, None, :, 0] - np.take_along_axis(share, mixed[..., None], 1) * worth.sum(-1)[:, None]
        # A period in which the likeliest delay expects almost nothing must not outweigh the rest.
        precision = ratio(weight > 0, np.maximum(weight, weights.mean(1) / 5))
        self.units, self.information = weight.sum(-1), (weight**2 * precision).sum(-1)
        self.estimates = (scores * (weight * precision)[:, None]).sum(-1) / self.information[:, None]
        self.residuals = (scores - self.estimates[..., None] * weight[:, None]) * (weight > 0)[:, None]
        self.misfit = (self.residuals * precision[:, None]) @ self.residuals.swapaxes(-1, -2)
        self.rows = (weight > 0).sum(-1)

    def centre(self) -> tuple[Array, Array]:
        """The difference under the mixture that fits best, and the share of the listed delay's misfit that is left."""
        mixture, _ = smallest_mixture(ratio(self.misfit * self.rows[:, None, None], self.misfit[:, :1, :1]))
        squares = np.square((mixture[..., None] * self.residuals).sum(1)).sum(-1)
        free = self.rows - (mixture > 0).sum(-1) - 1
        left = ratio(squares * (self.rows - 1), np.square(self.residuals[:, 0]).sum(-1) * free)
        return (mixture * self.estimates).sum(-1), np.where(free > 0, left.clip(LEAST_LEFT, 1), 1)

    def ends(self, radius: Array) -> Array:
        """[comparison, (low, high)]: the profile-likelihood interval, given its half width under a known delay."""
        allowed = self.units * radius**2
        scale = np.sqrt(self.information / allowed)[:, None]
        return _ends(self.misfit / allowed[:, None, None], self.estimates * scale) / scale


def _ends(misfit: Array, estimates: Array) -> Array:
    """Where `min over mixtures m of m·misfit·m + (m·estimates - d)²` has risen by 1, on either side."""
    mixture, least = smallest_mixture(misfit)
    centre, side = (mixture * estimates).sum(-1, keepdims=True), np.array([-1.0, 1.0])
    farthest = (side[:, None] * (estimates - centre)[:, None]).max(-1) + 1
    distance = np.ones(farthest.shape)
    for _ in range(NEWTON_STEPS):  # On the square root of the rise, which is nearly linear.
        gaps = estimates[:, None] - (centre + side * distance)[..., None]
        mixture, value = smallest_mixture(misfit[:, None] + gaps[..., None] * gaps[..., None, :])
        root = np.sqrt(np.maximum(value - least[:, None], 1e-6))
        slope = np.maximum(np.abs((mixture * gaps).sum(-1)) / root, 1e-6)
        distance = np.clip(distance + (1 - root) / slope, 1, farthest)
    return centre + side * distance


def smallest_mixture(gram: Array) -> tuple[Array, Array]:
    """The weights m ≥ 0 that sum to 1 and minimise m·gram·m, and that minimum, by Wolfe's active-set method."""
    lead, size = gram.shape[:-2], gram.shape[-1]
    gram, identity = gram.reshape(-1, size, size), np.eye(size)
    own = gram.diagonal(0, -2, -1)
    ridged = gram + identity * (1e-10 * own + 1e-9)[..., None]
    mixture = identity[own.argmin(-1)]
    going, settled = np.arange(len(gram)), np.ones(len(gram), bool)
    for _ in range(MOST_PIVOTS):
        now, rows = mixture[going], np.arange(len(going))
        slopes = (ridged[going] @ now[..., None])[..., 0]
        steepest = slopes.argmin(-1)
        improves = slopes[rows, steepest] < (slopes * now).sum(-1) * (1 - 1e-7) - 1e-4
        active = now > 0
        active[rows, steepest] |= settled
        open_ = improves | ~settled
        if not open_.any():
            break
        going, now, active = going[open_], now[open_], active[open_]
        system = np.where(active[..., None] & active[..., None, :], ridged[going], identity)
        target = np.linalg.solve(system, active[..., None] * 1.0)[..., 0]
        target /= target.sum(-1, keepdims=True)
        # Move toward the best mixture of the active delays, but only until a weight reaches zero.
        step = np.where(target < 0, ratio(now, now - target), 1).min(-1, keepdims=True)
        moved = now + step * (target - now)
        mixture[going], settled = np.where(moved > 1e-14, moved, 0), step[:, 0] == 1
    value = (mixture[:, None] @ gram @ mixture[..., None])[:, 0, 0]
    return mixture.reshape(*lead, size), value.reshape(lead)
