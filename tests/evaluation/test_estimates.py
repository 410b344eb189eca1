import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import armwise as aw


def test_the_worked_example(four_rows):
    result = aw.evaluate(four_rows, "always:A", model=0.5)
    assert (result.ips, result.snips, result.dr) == pytest.approx((0.625, 2 / 3, 0.65625))
    assert (result.effective_sample_size, result.largest_weight, result.mean_weight) == pytest.approx((3, 1.25, 0.9375))
    assert not result.reliable and "effective sample size is 3.0" in result.reasons[0]


def test_the_equal_policy_on_the_open_bandit_dataset(shared):
    result = aw.evaluate(shared / "data/experiments/obd_men_bts.csv", "equal")
    assert (round(result.ips, 6), round(result.snips, 6)) == (0.003009, 0.003189)
    assert (round(result.effective_sample_size, 1), round(result.mean_weight, 4)) == (655.7, 0.9433)
    assert result.largest_weight == pytest.approx(178.25, abs=0.01)
    on_policy = aw.evaluate(shared / "data/experiments/obd_men_random.csv", "equal")
    assert on_policy.snips == pytest.approx(0.0046) and on_policy.verdict == "unclear"
    assert result.reliable and 0 < result.low < on_policy.snips < result.high < 0.012


@pytest.mark.parametrize(
    "target",
    ["always:b", "B", {"b": 1}, "a=0,b=100%", "0,1", [0, 1], "column:own", "column:all", "choice:pick"],
)
def test_every_spelling_of_one_target_gives_the_same_estimate(split, target):
    log = split([0.2, 0.4], [0.7, 0.3], 1000)
    is_b = log["arm"] == "b"
    log |= {"own": is_b * 1.0, "all:a": np.zeros(1000), "all:b": np.ones(1000), "pick": ["B"] * 1000}
    result = aw.evaluate(log, target)
    assert result.snips == pytest.approx(log["reward"][is_b].mean())
    assert result.ips == pytest.approx(log["reward"][is_b].sum() / 300)
    assert result.dr == pytest.approx(result.snips, abs=0.003) and result.verdict == "better"


def test_own_predictions_enter_the_doubly_robust_formula(four_rows):
    log = four_rows | {"q:A": [0.1, 0.2, 0.3, 0.4], "q:B": [0.9, 0.8, 0.7, 0.6]}
    corrections = 0.25 / 0.8 * (0.9 - 0.3 + 0.6) + 0.75 / 0.2 * 0.2
    assert aw.evaluate(log, "A=0.25,B=0.75", model="q").dr == pytest.approx(0.25 * 0.25 + 0.75 * 0.75 + corrections / 4)


def test_weights_undo_confounding_and_context_narrows_the_interval(confounded):
    log = confounded(20_000)
    plain, informed = aw.evaluate(log, "always:b"), aw.evaluate(log, "always:b", context="visitor")
    assert plain.arms[1]["mean"] < 0.3
    assert plain.low < 0.5 < plain.high and informed.low < 0.5 < informed.high
    assert informed.high - informed.low < 0.8 * (plain.high - plain.low)


def test_the_model_is_not_fitted_to_the_rows_that_it_predicts():
    random = np.random.default_rng(0)
    noise = {f"x{at}": random.normal(size=200) for at in range(150)}
    log = {"arm": random.integers(2, size=200), "reward": random.normal(size=200), **noise}
    plain, overfitted = (aw.evaluate(log, "always:1", probability=0.5, context=names) for names in (None, list(noise)))
    assert overfitted.high - overfitted.low > plain.high - plain.low


@pytest.mark.parametrize("rate", [0, 0.002, 0.3])
def test_on_an_even_split_the_interval_is_close_to_wilsons(split, rate):
    log = split([rate, rate], [0.5, 0.5], 10_000)
    own = log["reward"][log["arm"] == "a"]
    wilson, result = binomtest(own.sum(), len(own)).proportion_ci(method="wilson"), aw.evaluate(log, "always:a")
    assert result.high - result.low == pytest.approx(wilson.high - wilson.low, rel=0.2)
    assert result.high == pytest.approx(wilson.high, rel=0.06)


def test_values_and_minimize_decide_which_way_is_better(split):
    log = split([0.06, 0.05], [0.5, 0.5], 100_000)
    assert aw.evaluate(log, "always:b").verdict == "worse"
    assert aw.evaluate(log, "always:b", minimize=True).verdict == "better"
    priced = aw.evaluate(log, "always:b", values=[10, 15])
    assert priced.verdict == "better" and priced.low < 0.75 < priced.high and not priced.is_rate


def test_a_trained_bandit_is_evaluated_as_it_stands(split):
    log, bandit = split([0.2, 0.4], [0.5, 0.5], 500), aw.Bandit(["a", "b"], "thompson", seed=0)
    bandit.update("a", 1)
    before = bandit.to_dict()
    assert aw.evaluate(log, bandit).ips == pytest.approx(aw.evaluate(log, "a=2/3,b=1/3").ips, rel=1e-4)
    assert bandit.to_dict() == before


def test_a_bandit_trained_on_arrays_takes_the_context_columns_in_order():
    random, bandit = np.random.default_rng(0), aw.Bandit(2, "linucb:alpha=0", seed=0)
    x, arm = random.normal(size=(2000, 2)), random.integers(2, size=2000)
    reward = (arm == (x[:, 1] > 0)) * 1
    bandit.update_many(arm[:1000], reward[:1000], x[:1000])
    log = {"arm": arm[1000:], "reward": reward[1000:], "noise": x[1000:, 0], "signal": x[1000:, 1]}
    assert aw.evaluate(log, bandit, probability=0.5, context="noise,signal").snips > 0.95


rows = st.tuples(
    st.sampled_from("abc"),
    st.one_of(st.sampled_from([0.0, 1.0]), st.floats(-1e9, 1e9).map(lambda value: round(value, 3))),
    st.floats(1e-40, 1),
)


@pytest.mark.filterwarnings("error")
@given(st.lists(rows, min_size=1, max_size=25), st.sampled_from(["equal", "always:a", "a=0.5,z=0.5"]))
def test_any_log_gives_plain_json_and_ordered_intervals(log, target):
    result = aw.evaluate(dict(zip(("arm", "reward", "probability"), zip(*log, strict=True), strict=True)), target)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert not found["reliable"] and 0 <= found["effective_sample_size"] <= len(log) + 1e-9
    assert found["value"] is None or found["low"] <= found["value"] <= found["high"]
    assert "cannot say" in result.summary()
