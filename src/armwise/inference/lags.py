"""Whose units a period's conversions belong to, when a table may date them by conversion.

An arm whose share has just been cut still collects the conversions of its larger past, and looks better than it is.
No table says how late its conversions are, so arms are compared under each of these delays.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from armwise.inference.inputs import ratio
from armwise.inference.posteriors import Array

LONGEST = 56
FIXED = (1, 2, 3, 4, 5, 7, 10, 14, 21, 28)
SPREAD = (1, 2, 4, 8, 24)  # The means of geometric delays.
PERIODS = np.array([0, *FIXED, *SPREAD])
# Any share of the conversions may follow these. The longer fixed delays count only where they fit best.
COMMON = np.flatnonzero([True, *(lag <= 14 for lag in FIXED), *(True for _ in SPREAD)])


def _delays() -> Array:
    """[periods ago, delay]: the share of conversions that come so late. The first delay is none."""
    ago = np.arange(LONGEST + 1)
    # A few always come at once, so that a new arm has some exposure under every delay.
    fixed = [(ago == lag) + 0.02 * (ago == 0) for lag in (0, *FIXED)]
    delays = np.array([*fixed, *((mean / (mean + 1)) ** ago for mean in SPREAD)]).T
    return delays / delays.sum(0)


_OLDEST_FIRST = _delays()[::-1].copy()


def exposures(trials: Array, earlier: Array, stratum: Array | None = None) -> Array:
    """[..., delay, row, arm]: each row's units, shared as its conversions' origins are under each delay.

    `earlier` holds the trials of the rows before.
    """
    if stratum is not None:
        result = np.empty((*trials.shape[:-2], len(PERIODS), *trials.shape[-2:]))
        for code in np.unique(stratum):
            rows = stratum == code
            result[..., rows, :] = exposures(trials[..., rows, :], earlier[..., :0, :])
        return result
    before = min(earlier.shape[-2], LONGEST)
    span = min(before + trials.shape[-2] - 1, LONGEST)
    padding = np.zeros((*trials.shape[:-2], span - before, trials.shape[-1]))
    rows = np.concatenate([padding, earlier[..., earlier.shape[-2] - before :, :], trials], -2)
    origins = np.moveaxis(sliding_window_view(rows, span + 1, axis=-2) @ _OLDEST_FIRST[LONGEST - span :], -1, -3)
    return origins * ratio(trials.sum(-1, keepdims=True)[..., None, :, :], origins.sum(-1, keepdims=True))
