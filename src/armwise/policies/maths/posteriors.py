"""For each kind of reward, a draw from an arm's posterior and each arm's exact chance of drawing the largest.

Each model returns the parts of a `Rule`. A posterior's parameters are written once, for one arm in compiled code and
for arrays of arms in Python.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from armwise.kernels.compiler.floats import select
from armwise.kernels.compiler.records import real
from armwise.kernels.random import beta, beta_from_one, gamma, gamma_from_one, gamma_pair, normal
from armwise.policies.contract.problem import Problem
from armwise.policies.contract.rule import Function, Parts
from armwise.policies.contract.views import Arm, Constants, Now

SMALLEST_VARIANCE = np.float32(1e-36)  # Stands in for zero until two rewards differ.
MOST_LEVELS_AT_ONCE = 12  # One rejection spoils a whole draw, so more levels are drawn one by one.


def _chances(untried: np.ndarray, family: str, *parameters: np.ndarray, minimize: bool = False, **more: Any) -> Any:
    from armwise import inference

    if untried.any():
        return untried / untried.sum()
    return inference.p_best(getattr(inference, family)(*parameters, **more), minimize=minimize)


def beta_shapes(arm: Arm) -> tuple[Any, Any]:
    return arm.prior_a + arm.total, arm.prior_b + (arm.pulls - arm.total)


def _beta_draw(self: Constants, arm: Arm, now: Now) -> float:
    a, b = beta_shapes(arm)
    return beta(now.random, a, b)


def _quick_beta_draw(self: Constants, arm: Arm, now: Now) -> float:
    a, b = beta_shapes(arm)
    return beta_from_one(now.random, a, b)


def _beta_chances(self: Constants, arms: Any, shared: Any) -> np.ndarray:
    return _chances(arms.pulls < 0, "Beta", *beta_shapes(arms), values=arms.value)


def beta_posterior(problem: Problem, discounted: bool, prior_a: np.ndarray, prior_b: np.ndarray) -> Parts:
    smallest, largest = min(prior_a.min(), prior_b.min()), max(prior_a.max(), prior_b.max())
    return {
        "constants": {"draw": _quick_beta_draw if smallest >= 1 else _beta_draw},
        "fields": {"prior_a": prior_a, "prior_b": prior_b},
        "chances": _beta_chances,
        "single": smallest >= 0.5 and largest < 1e5,
        "beta_posterior": True,
    }


def pool_rewards(self: Constants, arm: Arm, now: Now) -> None:
    """A survey that gathers the count, mean and spread of all rewards, whichever arm gave them."""
    pool = now.shared
    gap = select(arm.pulls == 0.0, 0.0, arm.mean - pool.mean)
    share = select(arm.pulls == 0.0, 0.0, arm.pulls / (pool.count + arm.pulls))
    pool.spread += arm.spread + gap * gap * share * pool.count
    pool.mean += gap * share
    pool.count += arm.pulls


def _known_variance(self: Constants, arm: Arm, pool: Any) -> Any:
    return self.noise * self.noise


def _learnt_variance(self: Constants, arm: Arm, pool: Any) -> Any:
    """Never below that of all rewards together: an arm with only zeros so far may yet have a large sale."""
    own, pooled = arm.spread / np.maximum(arm.pulls - 1.0, 1.0), pool.spread / np.maximum(pool.count - 1.0, 1.0)
    return np.maximum(np.maximum(own, pooled), SMALLEST_VARIANCE)


def normal_posterior(
    problem: Problem, discounted: bool, prior_mean: np.ndarray, prior_sd: Any = None, noise: np.ndarray | None = None
) -> Parts:
    variance_of = _learnt_variance if noise is None else _known_variance

    def posterior(self: Constants, arm: Arm, pool: Any) -> tuple[Any, Any]:
        variance = variance_of(self, arm, pool)
        prior_pulls = variance * arm.prior_precision
        pulls = prior_pulls + arm.pulls
        return (prior_pulls * arm.prior_mean + arm.total) / pulls, np.sqrt(variance / pulls)

    def draw(self: Constants, arm: Arm, now: Now) -> float:
        centre, spread = posterior(self, arm, now.shared)
        return select(arm.pulls + arm.prior_precision == 0.0, math.inf, centre + spread * normal(now.random))

    def chances(self: Constants, arms: Any, pool: Any) -> np.ndarray:
        with np.errstate(all="ignore"):
            centre, spread = (part * arms.value for part in posterior(self, arms, pool))
            standard = (centre - centre.max()) / spread.max(), spread / spread.max()
        return _chances(arms.pulls + arms.prior_precision == 0, "Normal", *standard)

    fields = {"prior_mean": prior_mean, "prior_precision": 0.0 if prior_sd is None else prior_sd**-2.0}
    if noise is not None:
        return {"constants": {"draw": draw}, "fields": fields, "chances": chances, "single": True}
    return {
        "constants": {"draw": draw},
        "fields": fields | {"spread": 0.0},
        "survey": pool_rewards,
        "tallies": dict.fromkeys(("count", "mean", "spread"), 0.0),
        "chances": chances,
        "single": prior_sd is None,
    }


def gamma_posterior(problem: Problem, discounted: bool, prior_rate: np.ndarray, prior_shape: Any = None) -> Parts:
    """Poisson: the posterior of the mean. Exponential: that of its inverse. The defaults suit any scale."""
    counts = problem.rewards == "poisson"
    shape = np.full(problem.arms, float(counts)) if prior_shape is None else prior_shape
    whole_pulls = not (counts or discounted or shape.any())  # The shape is then the pulls, and at least 1 once tried.
    sample = gamma_from_one if (shape >= 1).all() or whole_pulls else gamma

    def posterior(arm: Arm) -> tuple[Any, Any]:
        events, exposure = (arm.total, arm.pulls) if counts else (arm.pulls, arm.total)
        return arm.prior_shape + events, arm.prior_rate + exposure

    def draw(self: Constants, arm: Arm, now: Now) -> float:
        events, exposure = posterior(arm)
        improper = (events <= 0.0) | (exposure <= 0.0)
        rate = sample(now.random, select(improper, 1.0, events)) / exposure
        return select(improper, math.inf, rate if counts else 1.0 / rate)

    def chances(self: Constants, arms: Any, shared: Any) -> np.ndarray:
        events, exposure = posterior(arms)
        rate = exposure / arms.value if counts else exposure * arms.value
        return _chances((events <= 0) | (exposure <= 0), "Gamma", events, rate, minimize=not counts)

    fields = {"prior_shape": shape, "prior_rate": prior_rate}
    return {"constants": {"draw": draw}, "fields": fields, "chances": chances, "single": sample is gamma_from_one}


def _dirichlet_draw(self: Constants, arm: Arm, now: Now) -> float:
    weights = worth = real(arm, 0.0)
    for level in range(self.level_count):
        weight = real(arm, math.nan)
        while math.isnan(weight):
            shape = arm.prior_count + max(arm[level], 0.0)
            weight = gamma_from_one(now.random, shape) if shape >= 1.0 else gamma(now.random, shape)
        weights, worth = weights + weight, worth + weight * self.levels[level]
    return worth / weights


@cache
def _weighing_levels(count: int) -> Function:
    """The sums of the first levels' Gamma weights and of their worths, by pairs and with no loop."""
    earlier, first = _weighing_levels(count - 2) if count > 0 else None, count - 2

    def none(self: Constants, arm: Arm, now: Now) -> tuple[float, float]:
        return 0.0, 0.0

    def one(self: Constants, arm: Arm, now: Now) -> tuple[float, float]:
        weight = gamma_from_one(now.random, arm.prior_count + arm[0])
        return weight, weight * real(arm, self.levels[0])

    def two_more(self: Constants, arm: Arm, now: Now) -> tuple[float, float]:
        weights, worth = earlier(self, arm, now)  # type: ignore[misc]
        x, y = gamma_pair(now.random, arm.prior_count + arm[first], arm.prior_count + arm[first + 1])
        return weights + x + y, worth + x * real(arm, self.levels[first]) + y * real(arm, self.levels[first + 1])

    return {0: none, 1: one}.get(count, two_more)


def dirichlet_posterior(problem: Problem, discounted: bool, prior_count: np.ndarray) -> Parts:
    count = len(problem.levels)
    quick = bool(count <= MOST_LEVELS_AT_ONCE and prior_count.min() >= 1)
    weigh = _weighing_levels(count if quick else 0)

    def draw(self: Constants, arm: Arm, now: Now) -> float:
        weights, worth = weigh(self, arm, now)
        return worth / weights

    levels = np.array(problem.levels, float)
    return {
        "constants": {"levels": levels, "level_count": count, "draw": draw if quick else _dirichlet_draw},
        "fields": {"prior_count": prior_count},
        "slots": np.zeros(count),
        "counts_levels": True,
        "one_lane": not quick,
        "draws": quick,
        "single": bool(prior_count.max() < 1e5),
    }
