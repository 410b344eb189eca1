from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import armwise as aw
from armwise.policies import Problem
from armwise.simulation.distributions import Categories, Distributions
from armwise.simulation.labelled_policies import labelled_policies

ARMS = [0.1, 0.2]


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ([1.4, 0.2], {}, "arm 1 is 1.4. A rate lies from 0 to 1"),
        ([0.1, float("nan")], {}, "arm 2 is nan"),
        ([10**400, 1], {"rewards": "normal"}, "finite"),
        ([0.1, None], {}, "arm 2 is None"),
        ([0.1], {}, "from 2 to 100,000 arms"),
        (np.zeros(100_001), {}, "from 2 to 100,000 arms"),
        (None, {}, "Give either arms"),
        (0.5, {}, "list of means"),
        ("random", {}, "random:10"),
        ("random:1", {}, "from 2 to"),
        ("missing.csv", {}, "no file missing.csv"),
        ({1: 0.1, "1": 0.2}, {}, "same name"),
        ([0, 1], {"rewards": "exponential"}, "above 0"),
        ([-1, 1], {"rewards": "poisson"}, "count"),
        (ARMS, {"policies": "thomson"}, "Did you mean 'thompson'"),
        (ARMS, {"policies": []}, "from 1 to"),
        (ARMS, {"policies": "narendra-shapiro", "rewards": "normal"}, "cannot take normal"),
        (ARMS, {"rewards": "poison"}, "Did you mean 'poisson'"),
        (ARMS, {"horizon": -5}, "horizon must be a whole number"),
        (ARMS, {"horizon": 2.5}, "horizon must be a whole number"),
        (ARMS, {"horizen": 5}, "Did you mean 'horizon'"),
        (ARMS, {"runs": 10**8}, "runs must be"),
        (ARMS, {"runs": 10**7, "policies": ["greedy"] * 11}, "Runs times policies"),
        (ARMS, {"horizon": 10**12, "policies": "equal"}, "would take days"),
        (ARMS, {"seed": -1}, "seed must be"),
        (ARMS, {"method": "leap"}, "Did you mean 'leaps'"),
        (ARMS, {"noise": 2}, "noise belongs to normal"),
        (ARMS, {"features": 2}, "linear arms"),
        (ARMS, {"arm": "variant"}, "arm does not apply"),
        (ARMS, {"values": [1]}, "a number for each of the 2 arms"),
        (ARMS, {"batch": 0}, "batch must be"),
        (ARMS, {"delay": -1}, "delay must be"),
        (ARMS, {"drift": 6}, "Use at most 5"),
        ("random:3", {"drift": 1.1}, "above 1"),
        (ARMS, {"drift": [0.5]}, "one for each arm"),
        (ARMS, {"drift": 2, "switch": {5: ARMS}}, "not both"),
        (ARMS, {"switch": {10_000: ARMS}}, "past the horizon"),
        (ARMS, {"switch": {5: [0.1, 2]}}, "arm 2 in switch"),
        (ARMS, {"levels": [1, 2]}, "chance of each level"),
        ([[0.5, 0.4], [0.5, 0.5]], {"levels": [1, 2]}, "add up to 0.9"),
        ([[0.5, 0.5], [1.0]], {"levels": [1, 2]}, "one for each level"),
    ],
)
def test_bad_input_gets_one_line_with_its_cause(arms, options, message):
    with pytest.raises(aw.InputError, match=message) as caught:
        aw.simulate(arms, **options)
    assert "\n" not in str(caught.value)


def test_every_form_of_the_same_arms_gives_the_same_result():
    forms = [ARMS, tuple(ARMS), np.array(ARMS), iter(ARMS), {"a": 0.1, "b": 0.2}, pd.Series(ARMS, ["a", "b"])]
    results = [aw.simulate(arms, "ucb1", 200, 64) for arms in forms]
    assert len({result.policies[0].regret for result in results}) == 1
    assert [arm["arm"] for arm in results[-1].arms] == ["a", "b"]


def test_policies_keep_their_order_and_labels():
    result = aw.simulate(ARMS, ["ucb1:alpha=2", aw.UCB1(alpha=1), aw.UCB1, "ucb1"], 100, 64)
    assert [found.name for found in result] == ["ucb1:alpha=2", "ucb1:alpha=1", "ucb1", "ucb1 (4)"]
    assert result[aw.UCB1(alpha=1)] is result[1] is result["ucb1:alpha=1"]
    assert aw.simulate(ARMS, {"mine": "ucb1"}, 100, 64)["mine"].regret == result[0].regret


@pytest.mark.parametrize("rewards", ["bernoulli", "normal", "poisson", "exponential"])
@pytest.mark.parametrize("values", [None, (1.0, 2.0)])
def test_the_usual_policies_suit_the_rewards(rewards, values):
    problem = Problem(2, rewards, 1000, values=values)
    chosen = labelled_policies(None, Distributions(("a", "b"), rewards, np.array(ARMS)), problem)
    assert {"auto", "thompson", "equal"} <= set(chosen)
    assert all(policy.rule_for(problem) for policy in chosen.values())


def test_the_usual_policies_take_ratings_and_forget_when_arms_move():
    problem = Problem(2, "categorical", 1000, levels=(1.0, 2.0))
    chosen = labelled_policies(None, Categories(("a", "b"), np.eye(2), problem.levels), problem)
    assert len(chosen) >= 4
    assert all(policy.rule_for(problem) for policy in chosen.values())
    problem = Problem(2, horizon=1000)
    moving = labelled_policies(None, Distributions(("a", "b"), "bernoulli", np.array(ARMS), drift=2), problem)
    assert any(policy.rule_for(problem).forgets for policy in moving.values())


def test_a_seed_gives_one_result_wherever_it_runs():
    def run(**options):
        return aw.simulate("random:4", ["ucb1", "equal"], 2_000, 1_500, **options).to_dict()

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert run(threads=1) == run(threads=3) == run(executor=pool) != run(seed=1)


@given(
    means=st.lists(st.floats(0, 1), min_size=2, max_size=40),
    horizon=st.integers(1, 300),
    runs=st.integers(8, 150),
    batch=st.integers(1, 400),
    delay=st.integers(0, 50),
)
def test_the_figures_of_any_job_agree_with_each_other(means, horizon, runs, batch, delay):
    found = aw.simulate(means, "ucb1", horizon, runs, batch=batch, delay=delay)[0]
    gaps = max(means) - np.array(means)
    assert len(found.regrets) == runs
    assert found.pulls.sum() == pytest.approx(horizon)
    assert found.regret == pytest.approx(found.pulls @ gaps) == pytest.approx(found.regret_curve[-1])
    assert found.best_arm_share == pytest.approx(found.pulls[gaps == 0].sum() / horizon)
    assert (np.diff(found.regret_curve) > -1e-4).all()
    assert 0 <= found.picked_best <= 1


@pytest.mark.parametrize("method", ["rounds", "leaps"])
def test_worths_that_differ_only_by_rounding_tie(method):
    assert 0.1 * 3 != 0.3
    result = aw.simulate([0.1, 0.3], ["ucb1"], 200, 2, values=[3, 1], method=method)
    assert (result[0].regret, result[0].best_arm_share, result[0].picked_best, result.lai_robbins) == (0, 1, 1, 0)
    assert not result[0].regret_curve.any()


@pytest.mark.study
def test_curves_hold_regret_beyond_single_precision():
    huge, plain = (aw.simulate([0, size], ["equal"], 50, 2, rewards="normal", noise=size)[0] for size in (1e50, 1))
    assert huge.percentile_curves[50] == pytest.approx(1e50 * plain.percentile_curves[50])


@pytest.mark.study
@pytest.mark.parametrize(("batch", "delay", "blind"), [(60, 50, False), (60, 60, True), (1, 99, True), (1, 98, False)])
def test_the_note_that_no_reward_arrives_is_true(batch, delay, blind):
    result = aw.simulate([0.1, 0.3], ["ucb1"], 100, 2, batch=batch, delay=delay)
    assert any("No reward arrives" in note for note in result.notes) == blind
