"""What choosing by context has earned over an equal split, from the probabilities really used.

A unit with outcome y, whose arm had probability p among K available, contributes (y - ȳ)·c, where c = 1 - 1/(K·p).
Given all before it, that has the mean of the policy's outcome less the equal split's, so the sum is judged against the
same anytime-valid boundary as the verdict. No model is involved.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from armwise.inference import ALPHA, boundary
from armwise.live.store.database.tables import DecisionRow
from armwise.records import GainEstimate, MatureGain

Array = NDArray[np.float64]
SHAPE = (4, 3)
"""Sums of 1, c, c² and the c² expected of the draw, each times 1, y and y². Stores hold them in this order."""
FEWEST_UNITS = 30


def added(gains: Array, rows: Sequence[DecisionRow], sums: Array) -> Array:
    """`gains`, by period, with these rows' sums. Rows of a roll-out say nothing about an equal split."""
    drawn = [place for place, row in enumerate(rows) if row.probabilities is not None]
    if not drawn:
        return gains
    rows = [rows[place] for place in drawn]
    offered = msgspec.json.decode(f"[{','.join(str(row.probabilities) for row in rows)}]")
    most = max(map(len, offered))
    chances = np.array([each + [0.0] * (most - len(each)) for each in offered])
    available = (chances > 0).sum(axis=1)
    c = 1 - 1 / (available * np.array([row.probability for row in rows]))
    expected = (1 / np.where(chances > 0, chances, np.inf)).sum(axis=1) / available**2 - 1
    return with_terms(gains, np.array([row.period for row in rows]) - 1, c, expected, sums[drawn])


def with_terms(gains: Array, slots: NDArray[np.int64], c: Array, expected: Array, sums: Array) -> Array:
    """`gains` with each row's terms added to its slot."""
    gains = np.concatenate([gains, np.zeros((max(0, slots.max() + 1 - len(gains)), *SHAPE))])
    np.add.at(gains, slots, np.column_stack([np.ones(len(c)), c, c * c, expected])[..., None] * sums[:, None])
    return gains


def estimate(sums: Array) -> GainEstimate | None:
    """Means per unit, from sums over any periods."""
    (units, total, _), (c, yc, _), _, _ = sums.tolist()
    if not units:
        return None
    mean = total / units
    difference = (yc - mean * c) / units
    equal, lift = mean - difference, _lift(mean, difference)
    return GainEstimate(units=round(units), mean=mean, equal_mean=equal, difference=difference, lift=lift)


def with_interval(sums: Array) -> MatureGain | None:
    if (found := estimate(sums)) is None:
        return None
    units, mean, difference = found["units"], found["mean"], found["difference"]
    spread, _, observed, expected = sums @ [mean**2, -2 * mean, 1]
    # Until the arms that are rarely drawn have had their share of rewards, the observed variance is too small.
    variance = max(observed - units * difference**2, expected) / units
    low = high = None
    if units >= FEWEST_UNITS and variance > 1e-12 * mean**2:
        effect = boundary.typical_effect(np.array(mean), np.array(max(variance, spread / units)))
        z2 = float(boundary.critical_z2(ALPHA, np.array(float(units)), effect))
        if np.isfinite(half := float(np.sqrt(z2 * variance / units))):
            low, high = difference - half, difference + half
    return {
        **found,
        "difference_low": low,
        "difference_high": high,
        "lift_low": _lift(mean, low),
        "lift_high": _lift(mean, high),
    }


def _lift(mean: float, difference: float | None) -> float | None:
    return difference / (mean - difference) if difference is not None and mean > max(difference, 0) else None
