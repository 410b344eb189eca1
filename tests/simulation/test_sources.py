import math

import numpy as np
import polars as pl
import pytest

import armwise as aw


class First(aw.Policy):
    def score(self, arm, now):
        return -1.0 * now.position


def near(found, expected):
    return abs(found.reward - expected) < 4 * found.reward_se


@pytest.mark.parametrize(
    ("arms", "options", "mean", "variance"),
    [
        ([0.3, 0.1], {}, 0.3, 0.21),
        ([0.3, 0.1], {"values": [10, 15]}, 3, 21),
        ([-2, 1], {"rewards": "normal", "noise": 3}, -2, 9),
        ([4.5, 1], {"rewards": "poisson"}, 4.5, 4.5),
        ([2, 1], {"rewards": "exponential"}, 2, 4),
        ([[0.5, 0.25, 0.25], [1, 0, 0]], {"levels": [1, 3, 5]}, 2.5, 2.75),
    ],
)
def test_rewards_have_their_mean_and_spread(arms, options, mean, variance):
    found = aw.simulate(arms, First, 50, 4_000, **options)[0]
    assert near(found, 50 * mean)
    assert found.reward_se**2 * 4_000 / 50 == pytest.approx(variance, rel=0.1)


def test_drawn_arms_are_uniform_and_counted_by_rank():
    found = aw.simulate("random:3", ["equal", "ucb1"], 1_000, 2_000)
    assert abs(found[0].regret - 1_000 * (3 / 4 - 1 / 2)) < 4 * found[0].regret_se
    assert [arm["arm"] for arm in found.arms] == ["rank 1", "rank 2", "rank 3"]
    assert found[1].pulls[0] == pytest.approx(found[1].best_arm_share * 1_000)
    assert found[1].pulls[0] > found[1].pulls[1] > found[1].pulls[2]


def test_regret_under_a_switch_is_against_each_rounds_best_arm():
    found = aw.simulate([0.9, 0.1], First, 100, 64, switch={50: [0.1, 0.9]})[0]
    assert found.regret == pytest.approx(40)
    assert (np.diff(found.regret_curve) >= 0).all()
    assert (found.best_arm_share, found.picked_best) == (0.5, 0)


@pytest.mark.parametrize("horizon", [300, 20_000])
def test_many_switches_take_effect_in_their_exact_rounds(horizon):
    random = np.random.default_rng(0)
    switches = {int(after): random.random(2) for after in [1, 2, horizon - 1, *random.integers(1, horizon, 80)]}
    means = np.tile([0.5, 0.6], (horizon, 1))
    for after in sorted(switches):
        means[after:] = switches[after]
    result = aw.simulate([0.5, 0.6], First, horizon, 64, switch=switches)
    assert result[0].regret_curve == pytest.approx((means.max(1) - means[:, 0]).cumsum()[result.rounds - 1])


@pytest.mark.parametrize(("drift", "last"), [(2, [0.2, 0.6]), ({"2": 0.1, "1": 0.5}, [0.5, 0.1])])
def test_drift_moves_the_means_steadily(drift, last):
    means = np.linspace([0.1, 0.3], last, 500)
    found = aw.simulate([0.1, 0.3], First, 500, 1_000, drift=drift)[0]
    assert found.regret == pytest.approx((means.max(1) - means[:, 0]).sum())
    assert near(found, means[:, 0].sum())


@pytest.mark.parametrize(("batch", "delay", "blind"), [(40, 0, 40), (1, 60, 61), (25, 30, 50)])
def test_a_policy_is_blind_until_the_first_rewards_arrive(batch, delay, blind):
    result = aw.simulate([1, 0], "thompson", 80, 4_000, batch=batch, delay=delay)
    share = result[0].best_arm_curve
    assert np.abs(share[result.rounds <= blind] - 0.5).max() < 0.035
    assert share[result.rounds == blind + 1] > 0.6


def test_a_batch_as_long_as_the_run_is_pointed_out():
    assert "no policy can learn" in aw.simulate([1, 0], "thompson", 80, 64, batch=80).summary()


COUNTS = {"Variant": ["a", "b", "c"], "Visitors": [200, 300, 0], "Conversions": [10, 45, 0]}


def test_a_table_gives_the_arms_and_the_horizon(tmp_path):
    pl.DataFrame(COUNTS).write_csv(tmp_path / "test.csv", separator=";")
    expected = aw.simulate([0.05, 0.15], "ucb1", 500, 64)[0].regret
    for table in (COUNTS, pl.DataFrame(COUNTS), tmp_path / "test.csv", str(tmp_path / "test.csv")):
        result = aw.simulate(table, "ucb1", runs=64)
        assert (result.job.horizon, result[0].regret) == (500, expected)
        assert "Left out, having no trials: c." in result.notes


def test_lower_can_be_better_and_one_test_can_be_picked():
    table = {"test": ["x", "x", "y", "y"], "arm": [*"abab"], "trials": [100] * 4, "clicks": [1, 2, 30, 40]}
    result = aw.simulate(table, "ucb1", runs=64, by="test", test="y", minimize=True)
    assert [arm["mean"] for arm in result.arms] == pytest.approx([0.7, 0.6])
    with pytest.raises(aw.InputError, match="holds 2 tests"):
        aw.simulate(table, by="test")


def test_means_are_compared_within_periods_when_the_shares_moved():
    # b is better on both days, but ran mostly on the poor one.
    table = {"day": [1, 1, 2, 2], "arm": [*"abab"], "trials": [9000, 1000, 1000, 9000], "clicks": [1800, 220, 50, 630]}
    first, second = (arm["mean"] for arm in aw.simulate(table, "ucb1", 100, 64).arms)
    assert second - first == pytest.approx(0.02, abs=0.002)


def test_amounts_become_normal_arms_with_the_pooled_spread():
    table = {"arm": [*"aaabbb"], "revenue": [1.5, 2.5, 3.5, 5.5, 7.5, 9.5]}
    result = aw.simulate(table, First, runs=64).to_dict()
    assert [arm["mean"] for arm in result["arms"]] == [2.5, 7.5]
    assert (result["rewards"], result["noise"]) == ("normal", pytest.approx(math.sqrt(2.5)))


def test_a_replay_pays_the_tables_own_rewards_in_order():
    table = {"round": [1, 2, 3, 4, 5], "a": [5.5, 0, -1, 0, 0], "b": [1, 2, 3, 0, 40], "note": [*"vwxyz"]}
    result = aw.simulate(replay=table, policies=First, horizon=4, runs=64)
    assert [arm["arm"] for arm in result.arms] == ["a", "b"]
    assert result[0].reward == 4.5
    assert result[0].regret_curve.tolist() == [-4.5, -2.5, 1.5, 1.5]
    assert (result[0].regret, result.lai_robbins) == (1.5, None)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"a": [1, None], "b": [0, 1]}, {}, "row 2: 'a' is blank"),
        ({"a": [1, 3.5], "b": [0, 1]}, {"rewards": "bernoulli"}, "Round 2 of 'a' is 3.5"),
        ({"a": [1, 0], "b": [0, 1]}, {"horizon": 3}, "has 2 rows"),
        ({"a": [1, 0], "b": [0, 1]}, {"drift": 2}, "does not apply"),
        ({"group": ["a", "b"], "x": [0, 1], "y": [1, 1]}, {}, "use `arms`"),
        (COUNTS, {}, "use `arms`"),
        ([[0, 1], [1]], {}, "differ in length"),
        (np.array([[0, np.nan]]), {}, "finite number"),
    ],
)
def test_a_table_that_cannot_be_replayed_says_why(table, options, message):
    with pytest.raises(aw.InputError, match=message):
        aw.simulate(replay=table, **options)


def plain_ucb1(cells, pick):
    pulls, totals = np.zeros(cells.shape[1]), np.zeros(cells.shape[1])
    for now, row in enumerate(cells, 1):
        index = np.where(pulls > 0, (totals + np.sqrt(1.5 * math.log(now) * pulls)) / np.maximum(pulls, 1), np.inf)
        arm = pick(np.flatnonzero(index == index.max()))
        pulls[arm], totals[arm] = pulls[arm] + 1, totals[arm] + row[arm]
    return totals.sum()


@pytest.mark.study
def test_ucb1_earns_what_a_plain_loop_does_on_the_ads_table(shared):
    path = shared / "data/experiments/ads_ctr_wide.csv"
    cells = np.loadtxt(path, skiprows=1)
    found = aw.simulate(replay=path, policies="ucb1:alpha=1.5", runs=256)[0]
    earned = 2695 - found.regrets
    assert found.reward == pytest.approx(earned.mean())
    assert earned.min() < plain_ucb1(cells, min) == 2178 < earned.max()
    random = np.random.default_rng(0)
    plain = [plain_ucb1(cells, random.choice) for _ in range(6)]
    assert abs(np.mean(plain) - found.reward) < 4 * earned.std() / math.sqrt(len(plain))
