"""The linear policies against NumPy and SciPy, and in the simulator."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import armwise as aw
from armwise.policies.maths.normal_race import chances_of_largest

BOTH = ["linucb", "linear-thompson"]


def estimates(bandit, context):
    return np.array([[each["mean"], each["sd"]] for each in bandit.predict(context).values()]).T


@pytest.mark.parametrize(("arms", "features"), [(10, 10), (2, 1), (3, 6), (5, 7), (9, 23)])
def test_textbook_linucb_chooses_as_numpy_does(arms, features):
    random = np.random.default_rng(features)
    weights = random.normal(size=(arms, features))
    bandit = aw.Bandit(arms, "linucb:alpha=1.5,ridge=2,standardize=false", seed=0, rewards="normal")
    gram, moments = np.tile(2 * np.eye(features), (arms, 1, 1)), np.zeros((arms, features))
    for x in random.normal(size=(600, features)):
        solved = np.linalg.solve(gram, x)
        means, spreads = (solved * moments).sum(axis=1), np.sqrt(solved @ x)
        np.testing.assert_allclose(estimates(bandit, x), [means, spreads], atol=1e-10)
        arm, bounds = bandit.choose(x), means + 1.5 * spreads
        assert bounds[arm] == pytest.approx(bounds.max(), abs=1e-10)
        reward = weights[arm] @ x + random.normal()
        bandit.update(arm, reward, x)
        gram[arm] += np.outer(x, x)
        moments[arm] += reward * x


def test_the_default_is_a_ridge_regression_on_centred_and_scaled_features():
    random = np.random.default_rng(1)
    count = 256  # The prior is renewed at each power of two.
    raw = random.normal(size=(count, 12)) * np.geomspace(1e-3, 1e6, 12) + 1e3
    arms, rewards = random.integers(3, size=count), 500 + 40 * random.normal(size=count)
    raw[:2], rewards[:2] = [raw.min(axis=0), raw.max(axis=0)], [rewards.min(), rewards.max()]
    bandit = aw.Bandit(3, "linucb:noise=30,ridge=2", rewards="normal")
    bandit.update_many(arms, rewards, raw)

    scaled = (raw - raw.mean(axis=0)) / (np.ptp(raw, axis=0) / 2)
    rows = np.column_stack([np.ones(count), scaled])
    prior = np.diag([1] + [scaled.var(axis=0).sum()] * 12) * 2 / rewards.var()
    for arm in range(3):
        own = rows[arms == arm]
        covariance = np.linalg.inv(prior + own.T @ own / 30**2)
        mean = rewards.mean() + rows[7] @ covariance @ own.T @ (rewards[arms == arm] - rewards.mean()) / 30**2
        assert estimates(bandit, raw[7])[:, arm] == pytest.approx([mean, np.sqrt(rows[7] @ covariance @ rows[7])])


@pytest.mark.parametrize("policy", BOTH)
@given(st.integers(-30, 30), st.integers(-30, 30), st.integers(-(10**6), 10**6))
def test_units_and_offsets_do_not_change_the_choices(policy, feature_power, reward_power, offset):
    def choices(feature_unit, reward_unit, shift):
        random, chosen = np.random.default_rng(0), []
        bandit = aw.Bandit(3, policy, seed=0, rewards="normal")
        for x in random.integers(100, size=(150, 3)):
            context = (x + shift) * feature_unit
            chosen.append(arm := bandit.choose(context))
            bandit.update(arm, (x[arm] + random.integers(20) + shift) * reward_unit, context)
        return chosen

    assert choices(2.0**feature_power, 2.0**reward_power, offset) == choices(1.0, 1.0, 0)


@pytest.mark.study
def test_ten_million_updates_with_awkward_columns_still_give_least_squares():
    random, size = np.random.default_rng(2), 500_000
    bandit, triangles = aw.Bandit(2, "linucb", rewards="normal"), [np.zeros((0, 5))] * 2
    for batch in range(20):
        height, phone = random.normal(170, 10, size), random.random(size) < 0.3
        clock = 1.7e9 + batch * size + np.arange(size)
        contexts = np.column_stack([height, height / 2.54, phone, ~phone, clock, np.full(size, 7.0)])
        arms = random.integers(2, size=size)
        rewards = 1e6 + height * (1 + arms) - 3 * phone + 1e-6 * clock + random.normal(size=size)
        bandit.update_many(arms, rewards, contexts)
        independent = np.column_stack([np.ones(size), height - 170, phone, clock - 1.7e9, rewards - 1e6])
        for arm in range(2):
            triangles[arm] = np.linalg.qr(np.vstack([triangles[arm], independent[arms == arm]]), mode="r")
    found = estimates(bandit, contexts[-1])
    for arm, triangle in enumerate(triangles):
        solved = np.linalg.solve(triangle[:4, :4].T, independent[-1, :4])
        spread = np.linalg.norm(solved)
        assert found[0, arm] == pytest.approx(1e6 + solved @ triangle[:4, 4], abs=0.02 * spread)
        assert found[1, arm] == pytest.approx(spread, rel=0.02)


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(0.05, 5)), min_size=2, max_size=5))
def test_chances_of_the_largest_draw_agree_with_scipy(arms):
    means, spreads = np.array(arms).T
    z = np.linspace(-8, 8, 8001)
    rivals_below = stats.norm.cdf(means[0] + spreads[0] * z[:, None], means[1:], spreads[1:]).prod(axis=1)
    expected = integrate.simpson(stats.norm.pdf(z) * rivals_below, x=z)
    found = chances_of_largest(means[None], spreads[None], np.ones((1, len(arms)), bool))
    assert found[0, 0] == pytest.approx(expected, abs=1e-6)


def test_an_arm_with_no_spread_and_an_unavailable_one():
    found = chances_of_largest(np.array([[1.0, 0, 9]]), np.array([[0.0, 1, 1]]), np.array([[True, True, False]]))
    assert found[0] == pytest.approx([stats.norm.cdf(1), stats.norm.cdf(-1), 0], abs=1e-6)
    assert found[0, 2] == 0


@pytest.mark.parametrize("policy", [*BOTH, "linear-thompson:width=3"])
def test_probabilities_are_those_that_the_choices_show(policy):
    random = np.random.default_rng(3)
    bandit = aw.Bandit(3, policy, seed=0, values=[1, 1.3, 0.9])
    for rounds in (0, 40):
        bandit.update_many(random.integers(3, size=rounds), random.random(rounds) < 0.5, random.random((rounds, 2)))
        shares = np.bincount(bandit.choose_many(np.tile([0.3, 0.8], (40_000, 1))), minlength=3) / 40_000
        assert list(bandit.probabilities([0.3, 0.8]).values()) == pytest.approx(shares, abs=0.01)


@pytest.mark.parametrize("policy", BOTH)
def test_nearly_noiseless_rewards_do_not_end_exploration(policy):
    means = {"rich": [10, 11, 12], "poor": [2, 1, 0]}
    for seed in range(20):
        bandit = aw.Bandit(3, policy, seed, rewards="normal")
        for kind in np.random.default_rng(seed).choice(list(means), 300).tolist():
            arm = bandit.choose({"kind": kind})
            bandit.update(arm, means[kind][arm], {"kind": kind})
        assert bandit.probabilities({"kind": "rich"})[2] > 0.95
        assert bandit.probabilities({"kind": "poor"})[0] > 0.95


@pytest.mark.parametrize("policy", BOTH)
def test_untidy_dicts_are_learnt_by_default(policy):
    random, bandit, lost = np.random.default_rng(4), aw.Bandit(3, policy, seed=0), []
    for visit in range(6000):
        income, phone = random.uniform(2e4, 2e5), random.random() < 0.5
        means = [0.1 + 0.6 * phone, income / 2.5e5, 0.4]
        context = {"income": income, "device": "phone" if phone else "desk", "id": f"u{visit}", "at": 1.7e9 + visit}
        context |= {"age": random.uniform(18, 80)} if visit % 3 else {}
        arm = bandit.choose(context)
        bandit.update(arm, random.random() < means[arm], context)
        lost.append([max(means) - means[arm], max(means) - np.mean(means)])
    ours, equal = np.sum(lost[3000:], axis=0)
    assert ours < 0.05 * equal
