"""IPS, self-normalised IPS and the doubly robust estimate, with 95% intervals.

Each is a mean of terms whose errors form a martingale, even where the probabilities depended on earlier rewards. But a
bandit starves its poor arms, so the weights have heavy tails, and the terms' own variance is usually far too small.
docs/methods/evaluation.md explains the allowances that are made for this.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armwise.evaluation.log import Array, Log
from armwise.evaluation.model import Predictions
from armwise.evaluation.overlap import Overlap
from armwise.evaluation.targets import Target

Z = 1.959963984540054
Z_AT_ANY_STOP = 2.2414  # Brownian motion leaves ±this many of its final deviations, at some time, with chance 5%.
BORROWED_ROWS = 2  # An arm's variance starts from this many rows' worth of the variance of all arms.


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def within(self, lowest: float, highest: float) -> "Estimate":
        """With its value held to these limits, and still inside the interval."""
        value = min(max(self.value, lowest), highest)
        return Estimate(value, min(self.low, value), max(self.high, value))


@dataclass(frozen=True, eq=False)
class Estimates:
    ips: Estimate
    snips: Estimate
    dr: Estimate
    gain: Estimate  # Over what the log itself earned.
    by_row: Array  # The terms whose mean is `dr`.


def estimate(target: Target, overlap: Overlap, predicted: Predictions) -> Estimates:
    log, weights = target.log, overlap.weights
    residuals = log.worth - predicted.logged
    terms = predicted.target + weights * residuals
    value = float(terms.mean())
    allowances = _Allowances(target, overlap, residuals, value)
    dr = _possible(log, allowances.interval(value, weights, Z))
    # The log's own error is common to both sides of the gain, and largely cancels.
    logged = float(log.worth.mean())
    # What is left compares arms, and a bandit stops playing an arm just when that comparison looks extreme.
    usual = log.by_arm(log.probability) / np.maximum(log.plays, 1)
    z = Z if np.allclose(log.probability, usual[log.arm]) else Z_AT_ANY_STOP
    # The log's mean also owes something to which arms it happened to draw. Near its own policy, that is all the error.
    draws = predicted.target - predicted.logged
    draws = (draws - draws.mean()) / len(log)
    drawn = float(draws @ draws) * log.inflation(draws)
    gain = Estimate(*(end - logged for end in _possible(log, allowances.interval(value, weights - 1, z, drawn))))

    def covering(mean: float, errors: Array) -> Estimate:
        # All three estimate one number, and only the model knows which way missing weight has moved these two.
        reach = Z * np.sqrt(np.mean(errors**2) / len(log) * log.inflation(errors))
        return _possible(log, Estimate(mean, min(mean - reach, dr.low), max(mean + reach, dr.high)))

    weighted = weights * log.worth
    ips = float(weighted.mean())
    snips = ips / overlap.mean_weight
    normalised = (weighted - weights * snips) / overlap.mean_weight
    return Estimates(covering(ips, weighted - ips), covering(snips, normalised), dr, gain, terms)


def _possible(log: Log, found: Estimate) -> Estimate:
    lowest, highest = log.worth_range
    limits = (0 if lowest >= 0 else -np.inf), (highest if log.binary else np.inf)
    return Estimate(found.value, *np.clip(found[1:], *limits).tolist())


class _Allowances:
    """What an interval must allow for, worked out once for the value and for the gain."""

    def __init__(self, target: Target, overlap: Overlap, residuals: Array, value: float) -> None:
        self.log = log = target.log
        self.residuals, squares, plays = residuals, residuals**2, np.maximum(log.plays, 1)
        self.variances = (log.by_arm(squares) + BORROWED_ROWS * squares.mean()) / (log.plays + BORROWED_ROWS)
        size = log.units.effective(overlap.weights) if log.units else overlap.effective_sample_size
        self.freedom = max(size - 1, 4)

        # Where an arm's weights miss the target's share of it, the model's own error fills the gap.
        gaps = np.zeros(len(plays)) if overlap.target_share is None else overlap.target_share - overlap.weight_share
        self.shortfall = max(0.0, 1 - overlap.mean_weight - overlap.unseen)
        self.leverage, self.strays = gaps**2 / plays, np.zeros(1)
        if overlap.target_share is None:
            # The model is then blind to arms, and the missing weight may belong to any that the target plays.
            played = overlap.weight_share > 0
            self.strays = self.shortfall * (log.by_arm(residuals) / plays)[played]
            rarest = np.where(played, plays, np.inf).argmin()
            self.leverage[rarest] = self.shortfall**2 / plays[rarest]
        means = log.by_arm(log.worth) / plays
        # A policy's luck in learning goes with the luck of the estimate, so the two errors add up in full.
        self.luck = 0.0 if target.replay is None else float(means[target.replay.choices].mean(axis=1).std(ddof=1))

        lowest, highest = log.worth_range
        level = float(np.clip(value, lowest, highest))
        typical = highest - 2 * level if log.binary else _skew(residuals)
        self.jump = float(np.clip(typical, lowest - level, highest - level))

        missing = overlap.impossible - np.minimum(overlap.gaps, 0)
        filled = missing @ np.where(log.plays, means, log.worth.mean()) / missing.sum() if missing.any() else level
        self.below, self.above = overlap.unseen * (filled - lowest), overlap.unseen * (highest - filled)

    def interval(self, value: float, weights: Array, z: float, more_variance: float = 0.0) -> Estimate:
        z += (z**3 + z) / (4 * self.freedom)  # Student's t, to first order.
        parts = weights / len(weights)
        squared, errors = parts**2, parts * self.residuals
        apart = self.leverage @ self.variances + more_variance
        seen, expected = errors @ errors + apart, self.log.by_arm(squared) @ self.variances + apart
        # Skewed terms have a variance that moves with their mean, as in Wilson's interval for a rate.
        skews = _skew(errors), float(self.jump * np.sign(squared @ parts) * (squared.sum() + self.leverage.sum()))
        # Weight that is missing belongs to rows like the heaviest, so it would have had their mean residual.
        shift = float(self.shortfall * (squared @ self.residuals) / (squared.sum() or 1))

        wider = z * self.log.inflation(errors) ** 0.5

        def reach(side: int) -> float:
            own = _score_reach(wider, seen, max(0, side * skews[0], side * skews[1]))
            bias = max(0.0, side * shift, (side * self.strays).max())
            return max(own, _score_reach(wider, expected, side * skews[1])) + bias + z * self.luck

        return Estimate(value, float(value - reach(-1) - self.below), float(value + reach(1) + self.above))


def _score_reach(z: float, variance: float, slope: float) -> float:
    """The distance d at which d² = z² (variance + slope d)."""
    lean = z**2 * slope / 2
    return float(lean + np.hypot(z * variance**0.5, lean))


def _skew(errors: Array) -> float:
    """The sum of cubes over the sum of squares: the typical size, with its sign, of the errors that matter."""
    size = float(abs(errors).max())
    squares = (errors / (size or 1)) ** 2
    return float(squares @ errors / squares.sum()) if size else 0.0
