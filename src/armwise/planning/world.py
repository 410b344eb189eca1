"""The traffic and the rewards that a design is tried on."""

from dataclasses import dataclass

import numpy as np

from armwise.durations import DAY
from armwise.inference.posteriors import Array

ORDER_SPREAD = 1.0  # The standard deviation of the logarithm of an order's value.
ORDERS_DRAWN_SINGLY = 100  # In a period, for an arm. The sum of more is drawn as a whole.


@dataclass(frozen=True)
class World:
    means: tuple[float, ...]
    per_period: int
    periods: int
    sd: float | None = None
    """Of one reward; `None` for 0/1 rewards."""
    revenue: bool = False
    """Rewards are zero or a log-normal order, with that mean and standard deviation. Otherwise they are normal."""
    drift: float = 1.0
    noise: float = 0.0
    delay: int = 0
    data: str = "units"
    """What the analysis is given: `units`, `counts` for each period, or `running` totals dated by conversion."""
    period_length: float = DAY
    """In seconds."""
    unit: str = "visitor"
    """What a unit is called."""

    def level(self, period: Array | int) -> Array:
        """The factor on every mean. After the last period it stays put."""
        return 1 + (self.drift - 1) * np.minimum(np.divide(period, max(self.periods - 1, 1)), 1)

    def rewards(
        self, random: np.random.Generator, units: Array, level: Array | float, periods: float = 1
    ) -> tuple[Array, Array]:
        """The total and the sum of squares for `units`, [run, arm], which arrive over so many periods."""
        means = np.array(self.means) * level * np.ones(units.shape)
        if self.noise:
            spread = np.sqrt(np.log1p(self.noise**2 / periods))
            means = means * random.lognormal(-(spread**2) / 2, spread, units.shape)
        if self.sd is None:
            total = random.binomial(units, np.minimum(means, 1)).astype(float)
            return total, total
        if self.revenue:
            return self._orders(random, units, means)
        return _normal_sums(random, units, means, self.sd)

    def _orders(self, random: np.random.Generator, units: Array, means: Array) -> tuple[Array, Array]:
        """Arms differ in how often a unit buys, and share the distribution of an order."""
        assert self.sd is not None
        mean, kurtosis = float(np.mean(self.means)), np.exp(ORDER_SPREAD**2)
        order = (mean + self.sd**2 / mean) / kurtosis
        buyers = random.binomial(units, np.minimum(means / order, 1))
        total, squares = _normal_sums(random, buyers, order, order * np.sqrt(kurtosis - 1))
        few = buyers <= ORDERS_DRAWN_SINGLY
        cell = np.repeat(np.arange(few.sum()), buyers[few])
        values = order * random.lognormal(-(ORDER_SPREAD**2) / 2, ORDER_SPREAD, len(cell))
        total[few], squares[few] = (np.bincount(cell, part, few.sum()) for part in (values, values**2))
        return total, squares


def _normal_sums(random: np.random.Generator, units: Array, means: Array | float, sd: float) -> tuple[Array, Array]:
    total = random.normal(units * means, np.sqrt(units) * sd)
    return total, total**2 / np.maximum(units, 1) + random.gamma(np.maximum(units - 1, 0) / 2, 2 * sd**2)


def looks_like_revenue(means: tuple[float, ...], sd: float | None) -> bool:
    """Positive means far below the spread, as when most units spend nothing."""
    return sd is not None and min(means) > 0 and sd > 3 * max(means)
