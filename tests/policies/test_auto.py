import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import mostly_studies

import armwise as aw

LOW_RATES = [0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01]
KINDS = ("bernoulli", "normal", "poisson", "exponential")


def regret(arms, policy="auto", **options):
    return aw.simulate(arms, policy, **options).policies[0].regret


def choices(bandit, rewards):
    """`rewards` is `[round, arm]`."""
    made = []
    for row in rewards:
        made.append(bandit.choose())
        bandit.update(made[-1], row[made[-1]])
    return made


@pytest.mark.parametrize(
    ("arms", "horizon", "runs", "thompson", "share"),
    [
        ("random:10", 1000, 4000, "bernoulli/U10/1000/ts", 0.60),
        ("random:10", 10_000, 12_000, "bernoulli/U10/10000/ts", 0.62),
        ("random:2", 1000, 40_000, "bernoulli/U2/1000/ts", 0.70),
        (LOW_RATES, 10_000, 1000, "bernoulli/lowctr/10000/ts", 0.66),
    ],
)
def test_regret_against_the_reference_for_thompson(reference, arms, horizon, runs, thompson, share):
    assert regret(arms, horizon=horizon, runs=runs) < share * reference[thompson]["value"]


@pytest.mark.study
@pytest.mark.parametrize(
    ("arms", "options", "share"),
    [
        ("random:40", {"horizon": 1000}, 0.5),
        ([0.001, 0.002], {"horizon": 50_000}, 0.85),
        ([0.9, 0.93, 0.95, 0.97], {"horizon": 3000}, 0.85),
        ("random:10", {"horizon": 1000, "rewards": "normal"}, 0.7),
        ("random:10", {"horizon": 1000, "rewards": "poisson"}, 0.85),
        ("random:10", {"horizon": 1000, "rewards": "exponential"}, 0.85),
        (LOW_RATES, {"horizon": 5000, "batch": 500}, 1),
        (LOW_RATES, {"horizon": 5000, "delay": 500}, 1),
    ],
)
def test_regret_against_thompson(arms, options, share):
    thompson, auto, anytime = (
        regret(arms, name, runs=1000, **options) for name in ("thompson", "auto", "auto:anytime=true")
    )
    assert auto < share * thompson
    assert anytime < thompson


def test_it_is_the_default():
    assert aw.Bandit(2).policy == aw.Auto()


@pytest.mark.parametrize("rewards", ["normal", "exponential"])
@given(st.integers(-200, 200), st.integers(0, 1000))
def test_the_unit_of_rewards_does_not_matter(rewards, power, seed):
    table = np.random.default_rng(seed).exponential([1, 1.3, 2], (150, 3))
    plain, scaled = (choices(aw.Bandit(3, seed=0, rewards=rewards), table * unit) for unit in (1, 2.0**power))
    assert plain == scaled


def test_an_offset_of_normal_rewards_does_not_matter():
    table = np.random.default_rng(0).normal([0, 0.2, 0.4], 1, (500, 3))
    plain, moved = (choices(aw.Bandit(3, seed=0, rewards="normal"), table + offset) for offset in (0, -1e6))
    assert plain == moved


@pytest.mark.parametrize("rewards", mostly_studies(KINDS, lambda rewards: rewards == "bernoulli"))
def test_values_decide_and_their_unit_does_not_matter(rewards):
    random, means = np.random.default_rng(1), np.tile([0.5, 0.02, 0.2], (4000, 1))
    table = random.exponential(means) if rewards == "exponential" else 1.0 * random.binomial(1, means)
    plain, scaled = (
        choices(aw.Bandit(3, seed=0, rewards=rewards, values=np.array([1, 10, 5]) * unit), table) for unit in (1, 1024)
    )
    assert plain == scaled
    assert plain.count(2) > 3000


@pytest.mark.parametrize("rewards", KINDS)
def test_a_first_batch_is_split_equally_and_a_second_one_is_spread(rewards):
    bandit = aw.Bandit(4, seed=0, rewards=rewards)
    assert Counter(bandit.choose_many(400)) == dict.fromkeys(range(4), 100)
    bandit.absorb([100] * 4, [9, 10, 11, 12], [9, 10, 11, 12])
    shares = bandit.probabilities(count=1000)
    assert 0.01 < shares[0] < shares[3] < 0.7
    assert list(bandit.probabilities(count=10**9).values()) == pytest.approx([0.25] * 4, abs=0.2)
    made = Counter(bandit.choose_many(1000))
    assert {arm: made[arm] / 1000 for arm in range(4)} == pytest.approx(shares, abs=0.002)


def test_a_batch_leaves_out_an_arm_that_is_plainly_worse():
    bandit = aw.Bandit(3, seed=0)
    bandit.absorb([2000] * 3, [20, 200, 205])
    shares = bandit.probabilities(count=6000)
    assert shares[0] == 0 < 0.2 < shares[1] < shares[2]


def test_rewards_that_never_come_do_not_end_exploration():
    random, found = np.random.default_rng(0), 0
    for seed in range(30):
        bandit = aw.Bandit(2, seed=seed)
        for _ in range(100):
            answered = np.array(bandit.choose_many(400))[random.random(400) < 0.05]
            bandit.update_many(answered, random.random(len(answered)) < 0.4 + 0.2 * answered)
        found += bandit.statistics()[1]["pulls"] > bandit.statistics()[0]["pulls"]
    assert found == 30


def test_it_explores_again_past_its_horizon():
    ending, past = aw.Bandit(2, horizon=1003), aw.Bandit(2, horizon=100)
    for bandit in (ending, past):
        bandit.absorb([1000, 2], [600, 0])
    assert (ending.choose(), past.choose()) == (0, 1)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), min_size=1, max_size=60), st.randoms())
def test_the_order_of_rewards_does_not_matter(history, random):
    first, second = aw.Bandit(3), aw.Bandit(3)
    first.update_many(*zip(*history, strict=True))
    second.update_many(*zip(*random.sample(history, len(history)), strict=True))
    assert first.probabilities(count=50) == second.probabilities(count=50)


@pytest.mark.study
@pytest.mark.parametrize("rewards", KINDS)
@given(st.lists(st.tuples(st.integers(0, 10**12), st.floats(0, 1), st.floats(1e-9, 1e9)), min_size=2, max_size=5))
def test_any_record_gives_a_choice(rewards, arms):
    count, rate, values = np.array(arms).T
    bandit = aw.Bandit(len(arms), rewards=rewards, values=values)
    bandit.absorb(count, np.floor(count * rate), np.floor(count * rate))
    assert math.fsum(bandit.probabilities(count=7).values()) == pytest.approx(1)


@pytest.mark.parametrize("same", [0, 0.1, -7.3])
def test_arms_take_turns_while_all_rewards_are_the_same(same):
    made = choices(aw.Bandit(5, seed=0, rewards="normal"), np.full((100, 5), same))
    assert Counter(made) == dict.fromkeys(range(5), 20)


def test_a_sure_reward_does_not_hide_a_better_gamble():
    random, found = np.random.default_rng(0), 0
    for seed in range(100):
        table = np.column_stack([np.full(300, 4.0), 10.0 * (random.random(300) < 0.7)])
        found += choices(aw.Bandit(2, seed=seed, rewards="normal"), table).count(1) > 200
    assert found >= 99


def test_every_arm_is_tried_when_the_noise_is_tiny():
    means = np.r_[np.full(29, 0.5), 0.9]
    for seed in range(5):
        table = np.random.default_rng(seed).normal(means, 1e-4, (300, 30))
        assert choices(aw.Bandit(30, seed=seed, rewards="normal"), table).count(29) > 150


@pytest.mark.parametrize("rewards", KINDS)
@pytest.mark.parametrize(("arms", "silent", "batch"), [(2, 1, 1), (5, 2, 1), (3, 1, 200)])
def test_arms_that_never_report_get_little_traffic(rewards, arms, silent, batch):
    random, bandit, wasted = np.random.default_rng(0), aw.Bandit(arms, seed=0, rewards=rewards), 0
    for _ in range(6000 // batch):
        heard = [arm for arm in bandit.choose_many(batch) if arm >= silent]
        paid = random.exponential(1, len(heard)) if rewards == "exponential" else random.random(len(heard)) < 0.03
        bandit.update_many(heard, paid)
        wasted += batch - len(heard)
    assert wasted < 0.06 * 6000


def test_an_arm_that_starts_to_report_is_found_again():
    random, bandit = np.random.default_rng(0), aw.Bandit(2, seed=0)
    for turn in range(6000):
        if (arm := bandit.choose()) == 0 or turn > 2000:
            bandit.update(arm, random.random() < 0.05 + 0.25 * arm)
    assert bandit.statistics()[1]["pulls"] > 3000


@pytest.mark.parametrize("burst", [10, 40])
def test_bursty_counts_do_not_bury_the_best_arm(burst):
    random, abandoned = np.random.default_rng(0), 0
    for seed in range(60):
        table = random.negative_binomial(np.array([2, 3, 5]) / (burst - 1), 1 / burst, (2000, 3))
        abandoned += choices(aw.Bandit(3, seed=seed, rewards="poisson"), table)[1000:].count(2) < 100
    assert abandoned <= 3
