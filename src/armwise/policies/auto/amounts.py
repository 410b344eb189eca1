"""`auto` for rewards that are amounts, in any unit: exponential ones, and all others as normal with a learnt noise."""

import math
from typing import Any

from armwise.kernels.maths import select
from armwise.policies.auto import pooling
from armwise.policies.auto.outlook import counted, squared_score, wait_factor
from armwise.policies.posteriors import Parts
from armwise.policies.rule import Arm, Constants, Now


def _recap(self: Constants, now: Now) -> None:
    now.shared.pooled, now.shared.default_pulls = now.shared.worth / max(now.round - 1.0, 1.0), self.wn


def _add_gap(self: Constants, arm: Arm, now: Now) -> None:
    pooling.add_gap(arm, now.shared, arm.value, now.shared.default_pulls)


def _set_prior(self: Constants, now: Now, variance: float) -> None:
    pool, alike = now.shared, pooling.likeness(self, now, variance)
    pool.centre, pool.variance = pooling.centre(self, pool), variance
    pool.prior_pulls = self.kn * alike * pooling.trust(self, pool) + self.fn
    pool.curiosity, pool.expected_rounds = self.Bn * math.sqrt(alike), self.hb * now.arms


def _posterior(arm: Arm, pool: Any) -> tuple[float, float]:
    """The mean, and the pulls that it is worth."""
    pulls = arm.pulls + pool.prior_pulls
    return (arm.total + pool.prior_pulls * pool.centre / arm.value) / pulls, pulls


def _add_noise(self: Constants, arm: Arm, now: Now) -> None:
    now.shared.worth += arm.total * arm.value
    now.shared.noise += arm.spread * arm.value * arm.value
    now.shared.repeats += max(arm.pulls - 1.0, 0.0)


def _review_normal(self: Constants, arms: Any, now: Now) -> None:
    # Until arms have been repeated, the differences between them are all that shows the noise.
    pool = now.shared
    between = select(pool.weight == 0.0, 0.0, pooling.scatter(pool) / pool.weight)
    variance = (pool.noise + self.nb * between) / (pool.repeats + self.nc)
    only_rounding = pool.pooled + 1e-3 * math.sqrt(variance) == pool.pooled
    _set_prior(self, now, select(only_rounding, 0.0, variance))


def _score_normal(self: Constants, arm: Arm, now: Now) -> float:
    pool = now.shared
    mean, pulls = _posterior(arm, pool)
    # An arm far from the rest may be noisier than they are, and a few rewards cannot show that it is not.
    gap, common = mean - pool.pooled / arm.value, pool.variance / (arm.value * arm.value)
    own = (arm.spread + self.no * common + self.ng * gap * gap) / (max(arm.pulls - 1.0, 0.0) + self.no)
    pulls = counted(arm, now, pulls)
    index = mean + math.sqrt(max(own, common) * squared_score(self, now, pulls) / pulls)
    return select(common == 0.0, 1.0 / (arm.pulls + arm.pending) / arm.value, index)


def _review_waits(self: Constants, arms: Any, now: Now) -> None:
    centre = pooling.centre(self, now.shared)
    _set_prior(self, now, centre * centre)


def _score_waits(self: Constants, arm: Arm, now: Now) -> float:
    mean, pulls = _posterior(arm, now.shared)
    turns = counted(arm, now, pulls)
    index = mean * wait_factor(self, math.sqrt(squared_score(self, now, turns) / turns), pulls + 1.0)
    return select(now.shared.variance == 0.0, 1.0 / (arm.pulls + arm.pending) / arm.value, index)


_BOTH: Parts = {
    "recap": _recap,
    "resurvey": _add_gap,
    "shared": dict.fromkeys((*pooling.SHARED, "centre", "variance"), 0.0),
}
NORMAL: Parts = _BOTH | {
    "survey": _add_noise,
    "review": _review_normal,
    "score": _score_normal,
    "tallies": dict.fromkeys((*pooling.TALLIES, "noise", "repeats"), 0.0),
    "fields": {"mean": 0.0, "pending": 0.0, "spread": 0.0},
}
WAITS: Parts = _BOTH | {
    "survey": pooling.add_totals,
    "review": _review_waits,
    "score": _score_waits,
    "tallies": dict.fromkeys(pooling.TALLIES, 0.0),
    "fields": {"mean": 0.0, "pending": 0.0},
}
