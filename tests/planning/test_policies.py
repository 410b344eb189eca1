import numpy as np
import pytest
from scipy import stats

import armwise as aw
from armwise.inference import Beta, StudentT, p_best
from armwise.planning.chances import rough_p_best


def test_a_fixed_split_has_the_power_of_the_z_test():
    options = {"per_period": 37, "periods": 4, "min_duration": 0, "runs": 4000, "policy": "equal"}
    a, b = np.mgrid[:75, :75] / 74
    chances = np.outer(*(stats.binom.pmf(range(75), 74, rate) for rate in (0.3, 0.5)))
    power = chances[b - a > 1.96 * np.sqrt((a * (1 - a) + b * (1 - b)) / 74)].sum()
    for minimize in (False, True):
        plan = aw.plan([0.3, 0.5], minimize=minimize, **options)
        found = plan["equal (policy)"]
        assert found["power"] == pytest.approx(power, abs=0.025)
        assert found["false_winner_rate_if_identical"] == pytest.approx(0.05, abs=0.015)
        assert found["bias"] == pytest.approx(0, abs=0.005)
        assert found["best_arm_share"] == pytest.approx(0.5, abs=0.01)
        assert found["regret"] == pytest.approx(74 * 0.2, rel=0.02)
    assert "Calibrated" in plan.summary()


@pytest.mark.study
def test_the_z_test_names_too_many_winners_after_adaptive_assignment():
    found = aw.plan([0.3, 0.3], per_period=1, periods=148, alpha=0.1, runs=1000, policy="gittins")["gittins"]
    # An independent simulation's one-sided test at 5% rejects in 18% of runs.
    assert found["false_winner_rate"] == pytest.approx(2 * 0.18, abs=0.045)
    assert found["critical_z"] > 2


@pytest.mark.study
def test_a_policy_that_minimises_favours_the_lower_mean():
    plan = aw.plan([5, 6], sd=2, minimize=True, per_period=10, periods=20, drift=1.2, runs=50, policy="thompson")
    assert plan["thompson"]["units_by_arm"][0] > 150


@pytest.mark.parametrize("minimize", [False, True])
def test_rough_chances_are_near_the_exact_ones(minimize):
    random = np.random.default_rng(0)
    for arms, rate, values in [(3, 0.04, None), (5, 0.9, None), (20, 0.3, None), (4, 0.05, [1, 1.1, 0.9, 1])]:
        units = np.exp(random.uniform(4, 9, (200, arms)) + random.uniform(0, 8, (200, 1))).round()
        won = random.binomial(units.astype(int), rate)
        beliefs = Beta(1 + won, 1 + units - won, values), StudentT(units, won / units, 0.3 / np.sqrt(units), values)
        for belief in beliefs:
            errors = np.abs(rough_p_best(belief, minimize) - p_best(belief, minimize))
            assert errors.max() < 0.015, errors.max()
            assert errors.max(-1).mean() < 0.005
