import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import armwise as aw
from armwise.engine.player import Player
from armwise.policies.maths.indices import tables
from armwise.policies.maths.indices.calibration import finite
from armwise.policies.maths.indices.stored import stored


def played_index(policy, pulls, total, left=None, rewards="bernoulli"):
    """The score that the policy gives an arm with this record, from the start of its bracket."""
    player = Player(aw.policies.as_policy(policy), aw.Problem(2, rewards, left and left + pulls), 0)
    player.absorb(np.array([pulls, 0.0]), np.array([total, 0.0]), np.zeros(2))
    return player.state()["arm.early"][0]


def by_full_recursion(a, b, horizon):
    def gain(sure):
        value = np.zeros(horizon + 1)
        for depth in reversed(range(horizon)):
            rate = (a + np.arange(depth + 1)) / (a + b + depth)
            playing = rate - sure + rate * value[1:] + (1 - rate) * value[:-1]
            value = np.maximum(playing, 0)
        return playing[0]

    return optimize.brentq(gain, 0, 1, xtol=1e-12)


@pytest.mark.parametrize("discount", [0.8, 0.9, 0.99])
def test_discounted_indices_match_the_reference_tables(reference, discount):
    a, b = np.ogrid[1:11, 1:11]
    expected = reference[f"gittins/table/{discount}"]["value"]
    np.testing.assert_allclose(aw.gittins_index(a, b, discount), expected, atol=1e-6)


@pytest.mark.parametrize("horizon", [1, 2, 3, 10, 40, 80, 100, 1000])
def test_finite_horizon_indices_match_the_reference_tables(reference, horizon):
    a, b = np.ogrid[1:7, 1:7]
    expected = reference[f"fh_index/{horizon}"]["value"]
    np.testing.assert_allclose(aw.gittins_index(a, b, horizon=horizon), expected, atol=2e-6)


@pytest.mark.parametrize("discount", [0.8, 0.9, 0.99])
@pytest.mark.parametrize("pulls", [1, 2, 5, 10])
def test_normal_indices_match_the_published_table(reference, discount, pulls):
    scaled = pulls * math.sqrt(1 - discount) * aw.gittins_index_normal(0, pulls, discount)
    assert scaled == pytest.approx(reference[f"gittins_normal/{discount}/{pulls}"]["published"], abs=3e-4)


def test_two_pulls_left_have_closed_forms():
    assert aw.gittins_index(1, 1, horizon=2) == pytest.approx(5 / 9)
    move = math.sqrt(1 / 4 - 1 / 5)
    bonus = optimize.brentq(lambda x: move * stats.norm.pdf(x / move) - x * stats.norm.sf(x / move) - x, 0, 1)
    assert aw.gittins_index_normal(7, 4, horizon=2, noise=3) == pytest.approx(7 + 3 * bonus, abs=5e-4)


RECORDS = [(2, 1999, 4000), (0.5, 0.5, 1500), (97, 3, 3000), (300, 700, 2500)]


@pytest.mark.study
@pytest.mark.parametrize(("a", "b", "horizon"), RECORDS)
def test_jumps_agree_with_the_full_recursion(a, b, horizon):
    deviation = stats.beta.std(a, b)
    exact = by_full_recursion(a, b, horizon)
    assert aw.gittins_index(a, b, horizon=horizon) == pytest.approx(exact, abs=1e-3 * deviation)
    policy = f"gittins:prior_a={a},prior_b={b}"
    assert played_index(policy, 0, 0, horizon) == pytest.approx(exact, abs=0.03 * deviation)


@given(st.floats(0.1, 1e4), st.floats(0.1, 1e4), st.integers(2, 300))
def test_index_lies_above_the_mean_and_grows_with_success_and_time(a, b, horizon):
    index = aw.gittins_index(a, b, horizon=horizon)
    assert a / (a + b) < index < aw.gittins_index(a + 1, b, horizon=horizon) < 1
    assert aw.gittins_index(a, b + 1, horizon=horizon) < index < aw.gittins_index(a, b, horizon=2 * horizon)


def test_the_policy_plays_the_indices_of_the_reference_tables(reference):
    for a, b in np.ndindex(6, 6):
        for discount in (0.9, 0.99):
            expected = reference[f"gittins/table/{discount}"]["value"][a][b]
            assert played_index(f"gittins:discount={discount}", a + b, a) == pytest.approx(expected, abs=0.001)
        for left in (1, 2, 10, 100, 1000):
            expected = reference[f"fh_index/{left}"]["value"][a][b]
            assert played_index("gittins", a + b, a, left) == pytest.approx(expected, abs=0.003)


@pytest.mark.study
@pytest.mark.parametrize(("pulls", "wins"), [(1000, 0), (5000, 5), (200_000, 200), (3000, 2997), (400_000, 200_000)])
def test_the_policy_is_accurate_at_a_million_rounds_and_extreme_rates(pulls, wins):
    a, b, left = wins + 1, pulls - wins + 1, 10**6 - pulls
    exact = aw.gittins_index(a, b, horizon=left)
    assert played_index("gittins", pulls, wins, left) == pytest.approx(exact, abs=0.03 * stats.beta.std(a, b))


@pytest.mark.parametrize(("pulls", "left"), [(1, 5), (3, 1000), (50, 1000), (4000, 10**6)])
def test_the_policy_is_accurate_for_normal_rewards(pulls, left):
    exact = aw.gittins_index_normal(2, pulls, horizon=left)
    assert played_index("gittins", pulls, 2 * pulls, left, "normal") == pytest.approx(exact, abs=0.03 / pulls**0.5)


@given(st.integers(0, 3000), st.integers(0, 3000), st.sampled_from([0.5, 0.9, 0.999]))
def test_a_discounted_score_rises_with_a_success_and_falls_with_a_failure(wins, losses, discount):
    policy, pulls = f"gittins:discount={discount}", wins + losses
    now = played_index(policy, pulls, wins)
    assert played_index(policy, pulls + 1, wins) < now < played_index(policy, pulls + 1, wins + 1)


@pytest.mark.study
@pytest.mark.parametrize(("policy", "name"), [("gittins", "WI"), ("gittins:discount=0.999", "GI0.999")])
def test_successes_in_the_published_trial(reference, policy, name):
    played = aw.simulate([0.3, 0.3, 0.3, 0.5], policy, horizon=423, runs=4000).policies[0]
    expected = reference[f"villar/K4/H1/{name}/successes"]
    error = math.hypot(played.regret_se, expected["se"])
    assert 0.5 * 423 - played.regret == pytest.approx(expected["value"], abs=3.5 * error)


@pytest.mark.study
def test_regret_on_uniform_and_normal_arms(reference):
    for rewards, policy, name in (
        ("bernoulli", "gittins", "bernoulli/U10/1000/fh:1"),
        ("normal", "gittins:prior_sd=1", "gaussian/N10/1000/fh"),
    ):
        played = aw.simulate("random:10", policy, horizon=1000, runs=4000, rewards=rewards).policies[0]
        error = math.hypot(played.regret_se, reference[name]["se"])
        assert played.regret == pytest.approx(reference[name]["value"], abs=3.5 * error)


def test_a_bandit_goes_on_past_its_horizon():
    bandit = aw.Bandit(2, "gittins", seed=0, horizon=5)
    bandit.absorb([50, 2], [30, 1])
    assert bandit.probabilities() == {0: 1, 1: 0}


def test_a_stored_table_is_read_back_and_a_damaged_one_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMWISE_CACHE", str(tmp_path))
    arguments = (tables._gittins_layers, finite, True, 3, 1, np.zeros((2, 3, 1)))
    first = stored(*arguments)["layers"]
    (path,) = (tmp_path / "tables").iterdir()
    written, content = path.stat().st_ino, path.read_bytes()
    np.testing.assert_array_equal(stored(*arguments)["layers"], first)
    assert path.stat().st_ino == written
    for damaged in (b"", content[:200], content[:250] + bytes(20) + content[270:]):
        path.write_bytes(damaged)
        np.testing.assert_array_equal(stored(*arguments)["layers"], first)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: aw.gittins_index(1, 1), "either discount"),
        (lambda: aw.gittins_index(1, 1, 0.9, horizon=5), "either discount"),
        (lambda: aw.gittins_index(1, 1, 1), "discount must be"),
        (lambda: aw.gittins_index(0, 1, 0.9), "a must be at least"),
        (lambda: aw.gittins_index(1, [1, "x"], 0.9), "b must be"),
        (lambda: aw.gittins_index([1, 2], [1, 2, 3], 0.9), "shapes"),
        (lambda: aw.gittins_index(np.ones(10**6), 1, 0.9), "at a time"),
        (lambda: aw.gittins_index_normal(math.nan, 1, 0.9), "mean must be"),
        (lambda: aw.Bandit(2, "gittins"), "a horizon or a discount"),
        (lambda: aw.Bandit(2, "gittins:prior_sd=1", horizon=9), "cannot use prior_sd"),
        (lambda: aw.Bandit(2, "gittins", horizon=9, rewards="poisson"), "cannot take Poisson"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(aw.InputError, match=message):
        call()
