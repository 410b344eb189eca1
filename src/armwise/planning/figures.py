"""A design's runs, summed up with Monte Carlo errors."""

import math
from typing import NotRequired, TypedDict, cast

import numpy as np

from armwise.inference.posteriors import Array
from armwise.planning.designs import DESIGNS
from armwise.planning.runs import Outcomes, Task

QUANTILES = (5, 10, 25, 50, 75, 90, 95)


class Design(TypedDict):
    """A `Design` is one design's figures. A key that ends in `_se` is the standard error of the estimate before it."""

    design: str
    label: str
    power: float
    power_se: float
    false_winner_rate: float
    false_winner_rate_se: float
    false_winner_rate_if_identical: float
    false_winner_rate_if_identical_se: float
    equivalent_rate: float
    equivalent_rate_se: float
    undecided_rate: float
    undecided_rate_se: float
    median_periods: float
    median_periods_se: float
    mean_periods: float
    mean_periods_se: float
    periods_quantiles: dict[str, float]
    regret: float
    regret_se: float
    regret_in_test: float
    regret_in_test_se: float
    inferior_units: float
    inferior_units_se: float
    best_arm_share: float
    best_arm_share_se: float
    bias: float | None
    bias_se: float | None
    coverage: float | None
    coverage_se: float | None
    periods_saved: float
    periods_saved_se: float
    conversions_saved: float
    conversions_saved_se: float
    units_by_arm: list[float]
    # These are for a design that stops at a planned end.
    ship_rate: NotRequired[float]
    ship_rate_se: NotRequired[float]
    keep_rate: NotRequired[float]
    keep_rate_se: NotRequired[float]
    median_periods_if_identical: NotRequired[float]
    median_periods_if_identical_se: NotRequired[float]
    # These are for a policy.
    calibrated_power: NotRequired[float]
    calibrated_power_se: NotRequired[float]
    critical_z: NotRequired[float]


def with_se(name: str, values: Array) -> dict[str, float | None]:
    if len(values) < 2:
        return {name: None, f"{name}_se": None}
    return {name: float(values.mean()), f"{name}_se": float(values.std(ddof=1) / math.sqrt(len(values)))}


def _median(name: str, values: Array) -> dict[str, float]:
    """The error is from the order statistics that bracket the median by two standard errors."""
    reach = min(0.5, 1 / math.sqrt(len(values)))
    low, middle, high = np.quantile(values, [0.5 - reach, 0.5, 0.5 + reach])
    return {name: float(middle), f"{name}_se": float(high - low) / 4}


def figures(task: Task, found: Outcomes, alike: Outcomes, classical: Outcomes, **more: float | None) -> Design:
    """`alike` holds the same design's runs between identical arms."""
    named, inferior = found.winner >= 0, task.shortfall > 0
    right = named & ~inferior[found.winner] & ((~inferior).sum() == 1)  # Of tied arms, none is the winner.
    wrong, decisions = named & ~right, {}
    if task.decides:
        better = (task.shortfall < task.shortfall[0])[found.winner]
        right, wrong = named & better if inferior[0] else found.equivalent, named & ~better
        decisions = {**with_se("ship_rate", named), **with_se("keep_rate", found.equivalent)}
        decisions |= _median("median_periods_if_identical", alike.periods)
    estimate, low, high = found.gap.T
    known = np.isfinite(estimate)
    saved = classical.regret_in_test.mean() - found.regret_in_test
    record = {
        "design": task.design,
        "label": DESIGNS.get(task.design, task.design),
        **with_se("power", right),
        **with_se("false_winner_rate", wrong),
        **with_se("false_winner_rate_if_identical", alike.winner >= 0),
        **with_se("equivalent_rate", found.equivalent & (not task.decides)),
        **decisions,
        **with_se("undecided_rate", ~named & ~found.equivalent),
        **_median("median_periods", found.periods),
        **with_se("mean_periods", found.periods),
        "periods_quantiles": dict(
            zip(map(str, QUANTILES), np.percentile(found.periods, QUANTILES).tolist(), strict=True)
        ),
        **with_se("regret", found.regret_in_test + found.regret_after),
        **with_se("regret_in_test", found.regret_in_test),
        **with_se("inferior_units", found.units @ inferior),
        **with_se("best_arm_share", found.units @ ~inferior / found.units.sum(-1)),
        **with_se("bias", (estimate - found.true_gap)[known]),
        **with_se("coverage", ~((low > found.true_gap) | (high < found.true_gap))[known]),
        **with_se("periods_saved", classical.periods.mean() - found.periods),
        **with_se("conversions_saved", saved),
        "units_by_arm": found.units.mean(0).tolist(),
    }
    return cast(Design, record | more)
