"""What an experiment can measure, and how a unit's rewards add up to its outcome."""

import math
from collections.abc import Callable, Collection
from statistics import fmean
from typing import NamedTuple


class Metric(NamedTuple):
    outcome: Callable[[Collection[float]], float]
    """Gives the same result for any order of arrival."""
    binary: bool = False
    silence_is_zero: bool = True
    """Whether a unit with no reward counts as zero. Otherwise its outcome is unknown, and it is left out."""
    minimize: bool = False


METRICS = {
    "conversion": Metric(max, binary=True),
    "revenue": Metric(math.fsum),
    "rating": Metric(fmean, silence_is_zero=False),
    "cost": Metric(math.fsum, silence_is_zero=False, minimize=True),
}
