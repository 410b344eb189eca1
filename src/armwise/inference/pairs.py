"""Two arms compared within each period, where shares are constant and a common trend cancels."""

from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Self

import numpy as np

from armwise.inference import boundary
from armwise.inference.inputs import ratio
from armwise.inference.posteriors import Array
from armwise.sums import Sums

UNIT_TERMS, COUNT_TERMS = 6, 9
GROWTH, MOST_GROWTH = 1 + 0.05 * 1.25 ** np.arange(128), 89
USUAL_LIFT = 0.12  # The spread of true lifts that a forecast assumes.
OWN_WEIGHT = 0.1  # How much a gap widens that spread by its own size, so that a large one is believed.
MEDIAN_OF_A_HALF_NORMAL = 0.674
IMPLAUSIBLE = 20.0  # A delay is assumed only when it fits this much better than none, in chi-square. Noise can give 9.


def row_terms(trials: Array, total: Array, squares: Array, values: Array, pair: tuple[Array, Array]) -> list[Array]:
    """Each row's weight, score, weighted mean and share, and two variances of the score, as [..., row, pair]."""
    (n1, n2), (t1, t2), (q1, q2), (v1, v2) = (
        (part[..., pair[0]], part[..., pair[1]]) for part in (trials, total, squares, values)
    )
    t1, t2, q1, q2 = t1 * v1, t2 * v2, q1 * v1, q2 * v2
    n = n1 + n2
    share = ratio(n1, n)
    rest, weight = 1 - share, share * n2
    met = weight > 0
    mean = ratio(t1 + t2, n)
    score = met * (t1 - n1 * mean)
    correction = met * n / np.maximum(n - 1, n / 2 + 1e-300)
    second_moment = ratio(q1 + q2, n) * (rest * v1 + share * v2)
    # The variance if the arms were alike, with a floor above rounding error; and the one that the units showed.
    pooled = weight * correction * np.maximum(second_moment - mean**2, 1e-14 * second_moment)
    spread1, spread2 = q1 * v1 + mean * (n1 * mean - 2 * t1), q2 * v2 + mean * (n2 * mean - 2 * t2)
    shown = correction * (rest**2 * spread1 + share**2 * spread2)
    return [weight, score, weight * mean, weight * share, pooled, shown]


def terms(sums: Sums, trials: Array, total: Array, squares: Array, values: Array, pair: tuple[Array, Array]) -> Array:
    """[term, ..., pair]: what the rows add to each comparison. The inputs are [..., row, arm]."""
    found = row_terms(trials, total, squares, values, pair)
    if sums.offset:
        found[2] += sums.offset * found[0]
    if sums.counts:
        weight, score = sums.by_period(found[0]), sums.by_period(found[1])
        found += [weight**2, weight * score, score**2]
    return np.array([term.sum(-2) for term in found])


@dataclass(frozen=True)
class Pairs:
    """Every field is [..., reading, pair]. A finding must hold in every reading.

    The first reading is the likeliest. Others allow for late rewards, or for a covariate that an arm has moved.
    """

    units: Array
    """The sum of n₁n₂/(n₁+n₂): the difference is as precise as a mean of this many units."""
    difference: Array
    """The first arm's worth less the second's."""
    level: Array
    share: Array
    """The first arm's part in `level`, their joint mean."""
    variance: Array
    """Of one unit. The larger of two estimates, so that neither a rare event nor one large value can decide."""
    pooled_variance: Array
    dispersion: Array | None
    df: Array | None
    delay: Array
    """A position in `lags.PERIODS`."""

    @classmethod
    def from_terms(cls, terms: Array) -> Self:
        units = terms[0]
        difference, level, share, pooled, shown = ratio(terms[1:UNIT_TERMS], units)
        variance = np.maximum(pooled, shown)
        delay = np.broadcast_to(np.arange(units.shape[-2])[:, None], units.shape)
        if len(terms) == UNIT_TERMS:
            return cls(units, difference, level, share, variance, pooled, None, None, delay)
        weights2, products, scores2 = terms[UNIT_TERMS:]
        df = np.maximum(ratio(units**2, weights2) - 1, 0)  # Uneven periods count as fewer.
        residual = np.maximum(scores2 - difference * (2 * products - difference * weights2), 0)
        dispersion = ratio(residual, variance * units * df / (df + 1) * (df > 1e-6))
        return cls(units, difference, level, share, variance, pooled, dispersion, df, delay)

    def likeliest(self, arms: int) -> Self:
        """From a reading for each delay, the one that fits all the pairs best. No delay, unless that is ruled out."""
        if self.noise is None or self.units.shape[-2] == 1:
            return self
        dispersion, df = self.noise
        fit = np.minimum(dispersion, 1) + np.log(np.maximum(dispersion, 1))
        misfit = (df.min(-2, keepdims=True) * fit).sum(-1) * (arms - 1) / max(df.shape[-1], 1)
        delay = np.where(misfit[..., 0] <= misfit.min(-1) + IMPLAUSIBLE, 0, misfit.argmin(-1))
        chosen = (*np.indices(delay.shape, sparse=True), delay)
        return self.map(lambda part: part[chosen][..., None, :])

    def map(self, change: Any) -> Self:
        parts = (getattr(self, name) for name in self.__dataclass_fields__)
        return type(self)(*(None if part is None else change(part) for part in parts))  # type: ignore[arg-type]

    def along(self, positions: Array, axis: int) -> Self:
        """`np.take_along_axis` on every field, with the index built once."""
        index: list[Array] = list(np.indices(self.units.shape, sparse=True))
        index[axis] = positions
        return self.map(itemgetter(tuple(index)))

    @property
    def ended(self) -> Array:
        """Whether this is the last look."""
        return np.zeros(self.units.shape, bool)

    def grown(self, factor: Array) -> Self:
        """These comparisons after so many times their units, if nothing else changed."""
        later = replace(self, units=self.units * factor)
        if self.noise is None:
            return later
        return replace(later, dispersion=np.maximum(self.noise[0], 1), df=(self.noise[1] + 1) * factor - 1)

    def likely_gap(self, gap: Array) -> Array:
        """The gap that further units are likely to show: the median size of the true one, with the sign of this one.

        Chance flatters a large gap, and can hide a real one.
        """
        usual = boundary.typical_effect(self.level, self.variance) * (USUAL_LIFT / boundary.TYPICAL_LIFT) ** 2
        signal = self.units * usual + OWN_WEIGHT * self.z2(gap)
        trust = signal / (1 + signal)
        doubt = np.sqrt(trust * ratio(self.variance, self.units))
        return np.copysign(np.hypot(trust * gap, MEDIAN_OF_A_HALF_NORMAL * doubt), gap)

    def units_wanted(self, z2: Array, later_z2: Array, alpha: float) -> Array:
        """The further `units` at which these squared z scores would count, or infinity.

        `later_z2` is the score, at today's size, of the gap that the further units show.
        """
        so_far, later = np.sqrt(z2), np.sqrt(later_z2)
        short = np.full(z2.shape, -1)  # The last step of growth that is known not to be enough, found by bisection.
        for stride in (64, 32, 16, 8, 4, 2, 1):
            factor = GROWTH[short + stride]
            short += stride * ~self.grown(factor).exceeds((so_far + (factor - 1) * later) ** 2 / factor, alpha)
        return np.where(short < MOST_GROWTH, self.units * (GROWTH[short + 1] - 1), np.inf)

    @property
    def noise(self) -> tuple[Array, Array] | None:
        return None if self.dispersion is None or self.df is None else (self.dispersion, self.df)

    def z2(self, gap: Array, least_sum: Any = 0.0) -> Array:
        return ratio((gap * self.units) ** 2, np.maximum(self.variance * self.units, least_sum))

    def exceeds(self, z2: Array, alpha: float) -> Array:
        """Whether these squared z scores count, at the two-sided level `alpha`."""
        result = z2 > -2 * np.log(alpha)  # No smaller score can, so most pairs need no more work.
        if result.any():
            some = self.map(lambda part: part[result])
            effect = boundary.typical_effect(some.level, some.variance)
            result[result] = boundary.log_evidence(z2[result], some.units, effect, some.noise) >= -np.log(alpha)
        return result

    def critical_z2(self, alpha: float) -> Array:
        return boundary.critical_z2(alpha, self.units, boundary.typical_effect(self.level, self.variance), self.noise)

    def radius(self, alpha: float) -> Array:
        """Half the width of the difference's interval."""
        z2 = self.critical_z2(alpha)
        bounded = np.isfinite(z2) & (self.variance * self.units > 0)
        return np.where(bounded, np.sqrt(ratio(np.where(bounded, z2, 0) * self.variance, self.units)), np.inf)
