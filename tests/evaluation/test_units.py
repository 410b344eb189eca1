import numpy as np
import polars as pl
import pytest

import armwise as aw
from armwise.evaluation.units import Units


def page_views(seed, visitors=400):
    """Visitors keep their arm, and differ in how often they click. Both arms have a rate of 0.25."""
    random = np.random.default_rng(seed)
    visitor = np.repeat(np.arange(visitors), random.geometric(0.12, visitors))
    return {
        "user_id": visitor,
        "arm": random.choice(["a", "b"], visitors)[visitor],
        "reward": (random.random(len(visitor)) < random.beta(1, 3, visitors)[visitor]).astype(int),
        "probability": np.full(len(visitor), 0.5),
    }


def test_intervals_and_overlap_hold_where_visitors_come_back():
    results = [aw.evaluate(page_views(seed), "always:b") for seed in range(100)]
    assert np.mean([one.low < 0.25 < one.high for one in results]) >= 0.92
    assert np.mean([one.verdict == "unclear" for one in results]) >= 0.92
    assert all(aw.evaluate(page_views(seed), "equal").reliable for seed in range(20))


def test_copies_of_a_row_add_no_certainty(split, tmp_path):
    log = pl.DataFrame(split([0.3, 0.4], [0.5, 0.5], 2000)).with_row_index("who")
    pl.concat([log] * 4).write_csv(tmp_path / "log.csv")
    once, copied = aw.evaluate(log, "b"), aw.evaluate(tmp_path / "log.csv", "b", unit="who")
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.03)
    apart = aw.evaluate(pl.concat([log] * 4).rename({"who": "user"}), "b", unit="none")
    assert apart.high - apart.low == pytest.approx((once.high - once.low) / 2, rel=0.03)


@pytest.mark.parametrize("cells", [[None, None], ["null", "N/A"], ["ios", "android"], [np.nan, np.nan]])
def test_blanks_and_categories_are_not_units(split, cells):
    log = split([0.3, 0.4], [0.5, 0.5], 2000)
    assert aw.evaluate(log | {"client": cells * 1000}, "b").intervals == aw.evaluate(log, "b").intervals


def test_one_robot_that_fills_the_log_makes_it_unreliable(split):
    result = aw.evaluate(split([0.3, 0.4], [0.5, 0.5], 2000) | {"user": np.maximum(np.arange(2000), 1000)}, "b")
    assert not result.reliable and "'user' carry the weight" in result.reasons[0]


def test_inflation_by_arm_agrees_with_one_arm_at_a_time():
    log = page_views(0)
    units, arm = Units("user_id", log["user_id"]), log["user_id"] % 3
    weights = np.random.default_rng(0).random(len(arm))
    each = [units.inflation(own - own.mean()) for own in weights * (arm == np.arange(3)[:, None])]
    assert units.inflation_by_arm(weights, arm, 3) == pytest.approx(each) and min(each) > 3
