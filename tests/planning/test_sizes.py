"""A plan's size and days for an effect and for each guardrail."""

import numpy as np
import pytest

import armwise as aw
from armwise.errors import InputError
from armwise.inference.classical import fixed_size


def plan(arms=0.2, **options):
    return aw.plan(arms, **{"per_period": 2000, "periods": 15, "runs": 20, "threads": 1} | options)


def test_the_size_for_an_effect_is_a_little_over_the_fixed_one_and_has_its_power():
    found = plan(effect="10%", runs=400)
    assert 1.05 < found.size / (2 * fixed_size(0.2, 0.22, 0.875)) < 1.2
    assert found.days == -(-found.size // 2000)
    assert found["equal"]["power"] == pytest.approx(0.875, abs=0.05)
    assert found["equal"]["false_winner_rate_if_identical"] < 0.05
    assert found["equal"]["undecided_rate"] == 0
    assert found.outcomes["equal"].periods.max() == found.days


@pytest.mark.study
def test_a_rare_harm_sets_the_size_and_too_small_a_size_ships_nothing():
    options = {"effect": 0.2, "guardrail": "refunds:+20%", "baseline": {"refunds": 0.005}}
    effect, guardrail = plan(**options).sizes
    assert guardrail["size"] > 30 * effect["size"]
    assert 1 < guardrail["size"] / (2 * fixed_size(0.005, 0.006, 0.875)) < 1.3
    short = plan(**options, size=14_000, runs=100)
    assert "too small for the guardrail on refunds" in short.recommendation
    assert short["equal"]["keep_rate"] > 0.75


def test_earlier_results_give_the_baselines_and_a_covariate_halves_the_size():
    random, size = np.random.default_rng(0), 20_000
    before = random.normal(size=size)
    table = {
        "arm": np.where(np.arange(size) % 2, "new", "old"),
        "revenue": 10 + 7 * before + 7.14 * random.normal(size=size),
        "refunded": random.binomial(1, 0.05, size),
        "before": before,
    }
    plain, adjusted = (
        plan(table, reward="revenue", effect=0.05, guardrail="refunded:+30%", covariate=covariate)
        for covariate in (None, "before")
    )
    typed = plan(10, sd=10, effect=0.05, guardrail="refunded:+30%", baseline=[0.05])
    assert plain.names == ["old", "new"]
    assert [each["size"] for each in plain.sizes] == pytest.approx([each["size"] for each in typed.sizes], rel=0.08)
    assert adjusted.sizes[0]["size"] / plain.sizes[0]["size"] == pytest.approx(0.51, abs=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effect": 0.1, "guardrail": "refunds:+10%"}, "how common it is now"),
        ({"effect": 0.1, "guardrail": "revenue:-2%", "baseline": "revenue=12"}, "baseline_sd"),
        ({"effect": 0.1, "guardrail": "refunds:+10%", "baseline": "refund=1%"}, "Did you mean 'refunds'"),
        ({"effect": 0.1, "guardrail": "refunds:+0%", "baseline": "1%"}, "Tolerate some change"),
        ({"guardrail": "refunds:+10%", "baseline": "1%"}, "needs an end"),
        ({"arms": 0.9, "effect": 0.5}, "outside 0 to 1"),
    ],
)
def test_what_a_size_lacks_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        plan(**options)


@pytest.mark.parametrize("delay", [1, 3])
def test_late_results_only_postpone_a_test_that_reaches_its_size_within_a_week(delay):
    plan = aw.plan(0.04, effect=0.2, per_period=5000, periods=12, delay=delay, runs=200)
    assert plan["equal"]["power"] > 0.83 and plan["equal"]["mean_periods"] == plan.days == 7 + delay
