"""Whether the log holds the decisions that the target would make.

Where it does, the weights average 1, and each arm's weights average the target's share of that arm.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from armwise.evaluation.log import Array, Log, Shares
from armwise.evaluation.targets import Target

FALSE_ALARM = 0.001
ROUNDING = 0.025  # A probability logged as 0.17 for 1/6 moves the weights this far, and harms nothing.


@dataclass(frozen=True, eq=False)
class Overlap:
    weights: Array
    effective_sample_size: float
    mean_weight: float
    mean_weight_p_value: float
    target_share: Array | None  # The target's share of each arm.
    weight_share: Array  # Each arm's weights, as a share of the rows.
    impossible: Array  # By arm, the share of the target's decisions that the log could not have made, where known.
    gaps: Array  # By arm, the weight share less the target share, as far as chance and rounding do not explain it.
    unseen: float  # The share of the target's decisions of which the log tells nothing.

    @property
    def weights_are_off(self) -> bool:
        return self.mean_weight_p_value < FALSE_ALARM and abs(self.mean_weight - 1) > ROUNDING


def _standard_error(expected: Array, mean: Array, square: Array, rows: Array | float) -> Array:
    """Of a mean weight. Too few matching rows also hide their variance, so it is scaled to the expected mean."""
    scaled = square * expected / np.maximum(mean, 1e-300) - expected**2
    return np.sqrt(np.maximum(np.maximum(scaled, square - mean**2), 0) / rows)


def _beyond_chance(expected: Array, mean: Array, square: Array, rows: Array | float) -> Array:
    z = -NormalDist().inv_cdf(FALSE_ALARM / 2 / max(1, int(np.count_nonzero(expected))))
    gap = mean - expected
    excess = np.maximum(abs(gap) - z * _standard_error(expected, mean, square, rows), 0)
    return np.where((excess > ROUNDING * expected) & (mean > 0), np.sign(gap) * excess, 0)


def _not_on_offer(log: Log, shares: Shares) -> Array:
    """By arm, the target's decisions in rows where the log is known to have given that arm no chance."""
    if (offered := log.eligible if log.arm_probabilities is None else log.arm_probabilities != 0) is not None:
        return np.asarray((~offered * shares).sum(axis=0)).ravel()
    found = np.zeros(len(log.arms))
    for rows, stocked in log.stock.by_period(len(log.arms)) if log.stock else ():
        found += ~stocked * (shares[rows].sum(axis=0) if shares.shape[0] > 1 else len(rows) * shares.sum(axis=0))
    return found


def measure_overlap(target: Target) -> Overlap:
    log, target_share = target.log, target.mean_shares
    weights = target.probability / log.probability
    weight_share, squares = log.by_arm(weights) / len(log), log.by_arm(weights**2) / len(log)
    # A unit that keeps its arm was drawn once, however many rows it has.
    draws = len(log) / log.inflation(weights - weights.mean())
    whole = np.ones(1), weight_share.sum(keepdims=True), squares.sum(keepdims=True), draws
    mean, error = float(weights.mean()), float(_standard_error(*whole)[0])
    p_value = math.erfc(abs(mean - 1) / error / 2**0.5) if error > 1e-12 else float(abs(mean - 1) < 1e-9)

    impossible = gaps = np.zeros(len(log.arms))
    if target_share is not None:
        impossible = np.where(log.plays == 0, target_share, _not_on_offer(target.log, target.shares) / len(log))
        by_arm = len(log) / (log.units.inflation_by_arm(weights, log.arm, len(log.arms)) if log.units else 1)
        gaps = _beyond_chance(np.maximum(target_share - impossible, 0), weight_share, squares, by_arm)
    unseen = max(impossible.sum() - gaps[gaps < 0].sum(), -_beyond_chance(*whole)[0]) if mean else 1.0
    size = len(log) * mean**2 / squares.sum() if squares.any() else 0.0
    return Overlap(
        weights, float(size), mean, p_value, target_share, weight_share, impossible, gaps, min(float(unseen), 1.0)
    )
