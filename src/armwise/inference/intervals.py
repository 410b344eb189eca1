"""Intervals that hold at every look at once, whatever the shares were."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from armwise.inference import boundary
from armwise.inference.beliefs import steady_variances
from armwise.inference.evidence import Evidence
from armwise.inference.inputs import ratio
from armwise.inference.pairs import Pairs
from armwise.inference.posteriors import Array
from armwise.inference.verdict import least_variance_sum


class Contrasts(NamedTuple):
    """Each arm against one other, as [..., (estimate, low, high), arm]. NaN where the two never met."""

    difference: Array
    lift: Array

    def columns(self) -> dict[str, Array]:
        """Each figure as [..., arm], by the name that results give it."""
        return {
            f"{name}{end}": figures[..., at, :]
            for name, figures in self._asdict().items()
            for at, end in enumerate(("", "_low", "_high"))
        }

    def with_estimates(self, difference: Array, lift: Array) -> "Contrasts":
        """The same intervals about other estimates, [..., arm]. One that lies outside, as is rare, becomes an end."""

        def holding(figures: Array, estimate: Array) -> Array:
            low, high = np.minimum(figures[..., 1, :], estimate), np.maximum(figures[..., 2, :], estimate)
            return np.stack([estimate, low, high], -2)

        return Contrasts(holding(self.difference, difference), holding(self.lift, lift))


def gaps(worths: Array, control: int) -> tuple[Array, Array]:
    """Each arm's difference from the control and its lift, which needs a control above zero; NaN for the control."""
    base = worths[..., [control]]
    difference = np.where(np.arange(worths.shape[-1]) == control, np.nan, worths - base)
    return difference, np.where(base > 0, ratio(difference, base), np.nan)


def against(evidence: Evidence, pairs: Pairs, arm: Array) -> tuple[Pairs, Array]:
    """Every arm compared with `arm`, as [..., reading, arm], and whether each arm is the first of its pair."""
    position = np.full((evidence.arms, evidence.arms), -1)
    position[evidence.pair] = position[evidence.pair[::-1]] = np.arange(len(evidence.pair[0]))
    at = position[arm][..., None, :]
    found = pairs.along(at, -1)
    found.units[...] *= at >= 0
    return found, np.arange(evidence.arms) < arm[..., None, None]


def oriented(evidence: Evidence, pairs: Pairs, arm: Array) -> Pairs:
    """Every arm less `arm`, as [..., reading, arm], with each reading that the data allow."""
    involved = (evidence.pair[0] == arm[..., None]) | (evidence.pair[1] == arm[..., None])
    pairs = evidence.with_doubts(pairs.map(lambda part: part[..., :1, :]), involved, evidence.alpha)
    each, first = against(evidence, pairs, arm)
    each.units[...] *= np.arange(evidence.arms) != arm[..., None, None]
    difference, share = np.where(first, each.difference, -each.difference), np.where(first, each.share, 1 - each.share)
    return replace(each, difference=difference, share=share)


def contrasts(evidence: Evidence, each: Pairs, arm: Array) -> Contrasts:
    """Of comparisons that are `oriented`. They hold together and, but for a single look, span every reading."""
    if evidence.settings.final:
        each = each.map(lambda part: part[..., :1, :])
    difference, share = each.difference, each.share
    spread = each.variance * each.units
    if evidence.binary and not evidence.settings.final:
        others = (np.arange(evidence.arms), arm[..., None, None])
        spread = np.maximum(spread, least_variance_sum(evidence, each.level, others) * (spread < each.units * 1e-9))
    varied = spread > 1e-13 * each.units * (each.level - evidence.offset) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        radius = np.where(varied, np.sqrt(each.critical_z2(evidence.alpha) * spread) / each.units, np.inf)
        ends = np.array([difference, difference - radius, difference + radius])
        if evidence.binary:
            ends = ends.clip(-evidence.values[arm][..., None, None], evidence.values)
        base = each.level - share * ends
        lifts = np.where(base > 0, np.maximum(ends / base, -1), np.inf)
    lifts[1:] = np.where(np.isinf(radius), np.nan, lifts[1:])
    lifts = np.where(base[0] > 0, lifts, np.nan)

    def hull(values: Array) -> Array:
        estimate, low, high = values[0][..., 0, :], values[1].min(-2), values[2].max(-2)
        return np.where(each.units[..., :1, :] > 0, np.stack([estimate, low, high], -2), np.nan)

    return Contrasts(hull(ends), hull(lifts))


def mean_intervals(evidence: Evidence, pairs: Pairs, largest: Array | None = None) -> tuple[Array, Array]:
    """For the mean of each arm over the units that it served. `largest` is the reward farthest from zero."""
    alpha, units, mean = evidence.settings.alpha, evidence.trials, ratio(evidence.total, evidence.trials)
    if evidence.binary:
        mean = mean.clip(0, 1)
        variance = mean * (1 - mean)
    else:
        variance = np.maximum(evidence.own_variances(), steady_variances(evidence))
    noise = _noise_by_arm(evidence, pairs)
    if not evidence.settings.final:
        z2 = boundary.critical_z2(alpha, units, boundary.typical_effect(mean + evidence.offset, variance), noise)
    else:
        z2 = special.stdtrit(1e9 if evidence.binary else np.maximum(units - 1, 1), alpha / 2) ** 2
        if noise is not None:
            z2 = np.maximum(z2, noise[0] * special.stdtrit(np.maximum(noise[1], 0.1), alpha / 2) ** 2)
    reach = np.minimum(z2 / np.maximum(units, 1e-9), 1e12)
    if evidence.binary:
        low, high = _rate_at_least(mean, reach / 2), 1 - _rate_at_least(1 - mean, reach / 2)
        return np.where(units > 0, low, np.nan), np.where(units > 0, high, np.nan)

    radius = np.where((units > 1) & (variance > 1e-13 * mean**2) & np.isfinite(z2), np.sqrt(reach * variance), np.nan)
    if evidence.offset:
        return evidence.offset + mean - radius, evidence.offset + mean + radius
    # Where a few large values make the mean, as in revenue, the variance grows with the mean. So the end away from
    # zero reaches further. `jump` is the size of those values; above the largest, rewards must take both signs.
    jump = variance / np.maximum(np.abs(mean), 1e-150)
    if largest is None:
        jump = np.minimum(jump, np.sqrt(variance * np.clip(units / 4, 9, 400)))
    else:
        jump = np.minimum(jump, largest[..., None]) * (
            ratio(evidence.squares, np.abs(evidence.total)) <= 2 * largest[..., None]
        )
    outward = reach * jump + np.hypot(radius, reach * jump)  # For jumps of twice the size: the largest come last.
    return mean - np.where(mean < 0, outward, radius), mean + np.where(mean < 0, radius, outward)


def _noise_by_arm(evidence: Evidence, pairs: Pairs) -> tuple[Array, Array] | None:
    """Averaged over each arm's comparisons."""
    if pairs.noise is None:
        return None
    dispersion, df = (part[..., 0, :] for part in pairs.noise)
    sums = np.zeros((3, *evidence.trials.shape))
    for side in evidence.pair:
        np.add.at(sums.T, side, np.array([df, dispersion * df, df**2]).T)
    return ratio(sums[1], sums[0]), ratio(sums[2], sums[0])


def _rate_at_least(mean: Array, divergence: Array) -> Array:
    """The rate below `mean` at this Kullback-Leibler divergence from it, by Newton's method on the log odds."""
    rate, divergence = mean.clip(1e-13, 1 - 1e-13), np.minimum(divergence, 30)
    wilson = rate**2 / (rate + divergence + np.sqrt(divergence * (divergence + 2 * rate * (1 - rate))))
    odds, entropy = special.logit(wilson), special.entr(rate) + special.entr(1 - rate)
    for _ in range(8):
        excess = np.logaddexp(0, odds) - rate * odds - entropy - divergence
        odds = odds + ratio(excess, rate - special.expit(odds))
    return np.minimum(special.expit(odds), mean)
