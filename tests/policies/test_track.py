"""`track`, as a policy and as a `Tracker`. All rewards are made up."""

import doctest
import json
import runpy

import numpy as np
import pytest
from scipy import integrate, stats

import armwise as aw
from armwise.models import tracker as tracker_module
from armwise.models.tracker import MOST_CHANGES, Tracker
from armwise.policies.maths.tracking import pasts, shares, state, together


def play(tracker, rates, visitors=1000, seed=0):
    """Rates are by period and arm. Returns the counts."""
    random, counts = np.random.default_rng(seed), []
    for now in np.asarray(rates):
        counts.append(random.multinomial(visitors, list(tracker.shares().values())))
        tracker.absorb(counts[-1], random.binomial(counts[-1], now))
    return np.array(counts)


def moves(tracker):
    return [change for change in tracker.changes if change.kind != "took the lead"]


class Cells(list):
    """Slots with fields, for calling the compiled functions as plain Python."""


def two_pasts(signed):
    """A pool with mean 0.05 and standard deviation 0.02, and an arm that may have jumped, with chance 0.3."""
    shared, arm = Cells(state.first_shared_slots()), Cells(np.zeros(len(state.first_arm_slots())))
    shared.signed, shared.direction, shared.binary, arm.dispersion = signed, 1.0, False, 0.05 if signed else 1.0
    shared[state.CENTRE], shared[state.SCATTER] = 0.05, 0.02**2
    arm[:3], arm[state.PAST_SIZE : state.PAST_SIZE + 3] = (0.7, 4000, 160), (0.3, 200, 15)
    return shared, arm, np.array([4000, 200]) + 125, np.array([160, 15]) + 6.25


@pytest.mark.parametrize("total", [0, 9, 30])
@pytest.mark.parametrize("signed", [False, True])
def test_pasts_are_weighed_by_bayes_rule(signed, total):
    shared, arm, counts, totals = two_pasts(signed)
    arm.new_count, arm.new_total = 400, total
    if signed:
        likelihoods = stats.norm.pdf(total / 400, totals / counts, np.sqrt(0.05 / counts + 0.05 / 400))
    else:
        likelihoods = stats.nbinom.pmf(total, totals, counts / (counts + 400))
    pasts.observe(shared, arm, 0)
    assert arm[0] / arm[state.PAST_SIZE] == pytest.approx(0.7 * likelihoods[0] / (0.3 * likelihoods[1]), rel=0.01)


def test_a_belief_is_that_of_the_mixture_and_outlives_a_merge():
    shared, arm, counts, totals = two_pasts(False)
    parts, chances = stats.gamma(totals, scale=1 / counts), np.array([0.7, 0.3])
    mean = chances @ parts.mean()
    assert state.belief(shared, arm, 0) == pytest.approx((mean, chances @ (parts.var() + parts.mean() ** 2) - mean**2))
    for past in range(state.PASTS):
        arm[state.past_at(0, past) : state.past_at(0, past) + 3] = 0.2, 4000 / (past + 1), 40.0 * (state.PASTS - past)
    before = state.belief(shared, arm, 0)
    pasts._merge_closest(shared, arm, 0)
    arm[state.past_at(0, state.PASTS - 1)] = 0.0
    assert state.belief(shared, arm, 0) == pytest.approx(before)


def test_hope_is_the_expected_excess_over_the_bar():
    shared, arm, counts, totals = two_pasts(True)
    parts = map(stats.norm, totals / counts, shares.WIDTH * np.sqrt(0.05 / counts))
    excesses = [part.expect(lambda mean: mean - 0.045, lb=0.045, ub=0.3) for part in parts]
    expected = np.array([0.7, 0.3]) ** shares.LIKELY_PASTS @ excesses
    assert shares._hope(shared, arm, 0, 0.045, 0.0) == pytest.approx(expected, rel=1e-5)


def test_the_trackers_example_runs():
    assert doctest.testmod(tracker_module) == (0, 3)


@pytest.mark.parametrize("rewards", ["bernoulli", "normal"])
def test_a_bandit_and_a_tracker_split_alike(rewards):
    random, values = np.random.default_rng(0), [1, 1.2, 0.9]
    bandit, tracker = aw.Bandit(3, "track", rewards=rewards, values=values), Tracker(range(3), values)
    for period in range(60):
        means = np.array([0.3, 0.25, 0.3 + 0.2 * (period > 40)])
        draws = random.binomial(1, means, (50, 3)) if rewards == "bernoulli" else random.normal(means, 1, (50, 3))
        for taker in (bandit, tracker):
            taker.absorb([50] * 3, draws.sum(0), (draws**2).sum(0))
        assert bandit.probabilities(count=1000) == pytest.approx(tracker.shares(), rel=1e-5)


@pytest.mark.study
@pytest.mark.parametrize("late", [{}, {"batch": 200, "delay": 500}])
def test_single_rewards_follow_a_switch_far_better_than_thompson_does(late):
    switch = {20_000: [0.1, 0.2, 0.15]}
    ours, plain = aw.simulate([0.3, 0.2, 0.15], ["track", "thompson"], horizon=40_000, runs=20, switch=switch, **late)
    assert ours.regret < 0.3 * plain.regret


def test_an_arms_own_fall_is_found_and_dated():
    play(tracker := Tracker(["a", "b", "c"]), [[0.08, 0.05, 0.03]] * 100 + [[0.03, 0.05, 0.03]] * 40)
    fall = moves(tracker)[0]
    assert (fall.kind, fall.arm) == ("fell", "a") and abs(fall.since - 100) <= 2 and fall.noticed <= 105
    assert fall.after < 0.045 and 0.06 < fall.before < 0.085
    assert tracker.leader == "b" and [c.arm for c in tracker.changes if c.kind == "took the lead"] == ["b"]


@pytest.mark.parametrize("seed", range(3))
def test_a_daily_cycle_is_not_taken_for_a_change_in_the_leader(seed):
    cycle = 1 + 0.5 * np.sin(np.arange(300) * np.pi / 12)
    counts = play(tracker := Tracker(range(3)), np.outer(cycle, [0.06, 0.04, 0.03]), 3000, seed)
    assert tracker.moves_together > 0.9 and counts[100:, 0].mean() > 0.97 * 3000
    assert not [change for change in moves(tracker) if change.noticed > 50]


@pytest.mark.parametrize("signed", [False, True])
def test_common_ups_and_downs_are_not_taken_for_changes_in_the_arms(signed):
    random, lost = np.random.default_rng(0), []
    for _ in range(5):
        tracker = Tracker(range(3))
        for level in random.lognormal(0, 0.2, 200):
            count, means = random.multinomial(20_000, list(tracker.shares().values())), np.array([0.06, 0.05, 0.04])
            if signed:
                total = random.normal(count * (means - 0.05 * level), 0.2 * np.sqrt(count))
                tracker.absorb(count, total, total**2 / np.maximum(count, 1) + 0.2**2 * np.maximum(count - 1, 0))
            else:
                tracker.absorb(count, random.binomial(count, means * level))
        lost.append(1 - tracker.shares()[0])
        assert tracker._worlds()[:, state.CREDIT] @ state.WORLDS[:, [state.JUMP, state.DRIFT]].sum(1) < 0.002
    assert np.mean(lost) < 0.01


def test_drifting_arms_are_followed_through_a_common_cycle():
    random, lost, even = np.random.default_rng(0), 0.0, 0.0
    cycle = 1 + 0.3 * np.sin(np.arange(300) * np.pi / 5)[:, None]
    for seed in range(8):
        rates = cycle * 0.04 * np.exp(random.normal(0, 0.025, (300, 12)).cumsum(0))
        gaps = rates.max(1, keepdims=True) - rates
        lost, even = lost + (play(Tracker(range(12)), rates, 4000, seed) * gaps).sum(), even + 4000 * gaps.mean(1).sum()
    assert lost < 0.1 * even


@pytest.mark.parametrize(("events", "expected", "doubt"), [(40, 50, 0.04), (900, 500, 0.1), (200, 190, 1e-4)])
def test_the_common_level_is_scored_as_its_integral_says(events, expected, doubt):
    level, mode = stats.gamma(1 / doubt, scale=doubt), (events + 1 / doubt) / (expected + 1 / doubt)
    chance = integrate.quad(lambda x: level.pdf(x) * stats.poisson.pmf(events, expected * x), 0, 5, points=[mode])[0]
    found = (np.log(mode) - mode + 1) / doubt + together._level_fit(events, expected * mode, doubt)
    assert found == pytest.approx(np.log(chance * events * np.sqrt(2 * np.pi)), abs=0.02)


def test_a_sudden_common_fall_is_reported_as_one():
    tracker = Tracker(range(3))
    for total in [[600, 500, 400]] * 30 + [[300, 250, 200]] * 5:
        tracker.absorb([10_000] * 3, total)
    assert [change[:3] for change in moves(tracker)] == [("fell", None, 30)]
    assert [found.mean for found in tracker.estimates().values()] == pytest.approx([0.03, 0.025, 0.02], rel=0.03)


@pytest.mark.parametrize("factors", [[0.45, 1, 1], [0.45, 0.45, 0.45]])
def test_all_arms_are_not_said_to_fall_on_the_evidence_of_one(factors):
    rates = np.array([0.1, 0.06, 0.05]) * np.repeat([[1, 1, 1], factors], [50, 3], axis=0)
    for seed in range(40):
        tracker = Tracker(range(3))
        play(tracker, rates, 2000, seed)
        assert {change[:2] for change in moves(tracker)} == {("fell", 0)}


def test_steady_arms_are_seldom_said_to_change():
    trackers = [Tracker(range(4)) for _ in range(20)]
    for seed, tracker in enumerate(trackers):
        play(tracker, [[0.05, 0.045, 0.04, 0.02]] * 200, seed=seed)
    assert sum(bool(moves(tracker)) for tracker in trackers) <= 1


def test_the_gain_is_near_the_true_one():
    rates, found, true = np.array([[0.06, 0.04, 0.03]] * 100 + [[0.03, 0.05, 0.03]] * 100), 0, 0
    for seed in range(10):
        counts = play(tracker := Tracker(range(3)), rates, seed=seed)
        found, true = found + tracker.gain, true + ((counts - 1000 / 3) * rates).sum()
    assert found == pytest.approx(true, rel=0.2)


def test_a_new_arm_is_tried_at_once_and_judged_as_quickly_at_any_age():
    def traffic(age, rate):
        play(old := Tracker(range(2)), [[0.05, 0.04]] * age)
        counts = []
        for seed in range(20):
            tracker = Tracker.from_dict(old.to_dict())
            tracker.add([2])
            assert tracker.shares()[2] > 0.2
            counts.append(play(tracker, [[0.05, 0.04, rate]] * 30, seed=seed)[:, 2].sum())
        return np.median(counts)

    assert traffic(3000, 0.02) < 1.5 * traffic(5, 0.02) < 3000
    assert traffic(3000, 0.08) > 25_000


def test_memory_stays_flat_while_arms_come_and_go():
    tracker, random, sizes = Tracker(range(4)), np.random.default_rng(0), []
    for arm in range(4, 1000):
        tracker.add([arm])
        tracker.retire([arm - 4])
        play(tracker, [random.uniform(0.01, 0.2, 4)] * 2, 5000, arm)
        sizes.append(len(json.dumps(tracker.to_dict())))
    assert len(tracker.changes) == MOST_CHANGES and max(sizes) < 1.05 * sizes[200]


def test_an_eligible_set_is_split_by_its_own_leader():
    tracker = Tracker(["a", "b", "c"])
    tracker.absorb([20_000] * 3, [2000, 1000, 600])
    before = tracker.to_dict()
    assert tracker.shares(["c", "b"])["b"] > 0.98 and tracker.shares(["c"]) == {"c": 1}
    assert tracker.shares(["c", "b", "a"]) == pytest.approx(tracker.shares()) and tracker.to_dict() == before


def test_values_and_minimising_choose_the_leader():
    for options, leader in (({}, "a"), ({"values": {"a": 1, "b": 3}}, "b"), ({"minimize": True}, "b")):
        tracker = Tracker(["a", "b"], **options)
        tracker.absorb({"b": 5000, "a": 5000}, {"a": 300, "b": 200})
        assert tracker.leader == leader and tracker.shares()[leader] > 0.95


@pytest.mark.parametrize("shift", [0, -3])
def test_the_unit_of_the_amounts_and_the_order_of_the_arms_do_not_matter(shift):
    first, second = Tracker(range(3)), Tracker(range(3))
    for sales in np.random.default_rng(0).exponential([2, 2.1, 2.2], (30, 40, 3)) + shift:
        first.absorb([40] * 3, sales.sum(0), (sales**2).sum(0))
        second.absorb([40] * 3, 1e6 * sales.sum(0)[::-1], 1e12 * (sales**2).sum(0)[::-1])
    assert list(second.shares().values())[::-1] == pytest.approx(list(first.shares().values()), rel=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_any_sums_give_a_split_with_no_zero_and_a_state_that_can_be_stored(seed):
    random = np.random.default_rng(seed)
    arms, scale = random.integers(1, 6), 10.0 ** random.integers(-9, 10)
    tracker = Tracker(range(arms), 10 ** random.uniform(-2, 2, arms), minimize=seed % 4 == 0)
    for period in range(150):
        if period % 15 == 0:
            size, sd = 10 ** random.uniform(0, 9), scale * random.choice([0, 1e-6, 1, 30])
            means = scale * random.choice([0, 0, 1, 1, 1.001, 1000, -1 if seed % 3 == 0 else 2], arms)
        count = np.ceil(size * random.random(arms) ** 4) * (random.random(arms) < 0.8)
        tracker.absorb(count, count * means, count * means**2 + np.maximum(count - 1, 0) * sd**2 * (means != 0))
        split = np.array(list(tracker.shares().values()))
        assert split.min() > 0 and split.sum() == pytest.approx(1)
    copy = Tracker.from_dict(json.loads(json.dumps(tracker.to_dict(), allow_nan=False)))
    for each in (tracker, copy):
        each.absorb([10] * arms, [scale] * arms, [scale**2] * arms)
    assert copy.to_dict() == tracker.to_dict() and np.isfinite(tracker.gain)


def test_it_recovers_from_a_long_time_without_any_reward():
    tracker = Tracker(range(3))
    play(tracker, [[0.0] * 3] * 20)
    assert tracker.leader is None and tracker.estimates() == {} and tracker.shares()[0] == pytest.approx(1 / 3)
    counts = play(tracker, [[0.06, 0.04, 0.03]] * 50 + [[0.0] * 3] * 1000 + [[0.03, 0.04, 0.06]] * 200)
    assert counts[-100:, 2].mean() > 850


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tracker: tracker.absorb([1], [0]), "2 finite numbers"),
        (lambda tracker: tracker.absorb([1, 1], [0, np.nan]), "2 finite numbers"),
        (lambda tracker: tracker.absorb([1, 0], [0, 1]), "where there is a total"),
        (lambda tracker: tracker.absorb([5, 5], [12.5, 0]), "need squares"),
        (lambda tracker: tracker.absorb({"c": 1}, {}), "Unknown arm 'c'"),
        (lambda tracker: tracker.add(["c", "a"]), "'a' would be there twice"),
        (lambda tracker: tracker.add("new"), "list of arms"),
        (lambda tracker: tracker.retire(["a", "b"]), "At least one arm"),
        (lambda tracker: tracker.shares([]), "No arm is eligible"),
        (lambda tracker: Tracker.from_dict(tracker.to_dict() | {"arms": ["a"]}), "not the whole state"),
        (lambda tracker: Tracker.from_dict(tracker.to_dict() | {"version": 2}), "Upgrade"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    tracker = Tracker(["a", "b"])
    tracker.absorb([100, 100], [5, 9])
    before = tracker.to_dict()
    with pytest.raises(aw.InputError, match=message):
        call(tracker)
    assert tracker.to_dict() == before


@pytest.mark.parametrize("total", [20, 19, 15])
def test_high_rates_are_weighed_as_the_beta_binomial_says(total):
    shared, arm, _, _ = two_pasts(False)
    shared.binary, shared[state.CENTRE], arm.value, arm.dispersion = True, 0.9, 1.0, 0.1
    arm[state.TOTAL], arm[state.PAST_SIZE + state.TOTAL], arm.new_count, arm.new_total = 3960, 160, 20, total
    likelihoods = stats.betabinom.pmf(total, 20, np.array([3960, 160]) + 202.5, 40 + 22.5)
    pasts.observe(shared, arm, 0)
    assert arm[0] / arm[state.PAST_SIZE] == pytest.approx(0.7 * likelihoods[0] / (0.3 * likelihoods[1]), rel=0.01)


@pytest.mark.study
def test_it_loses_less_than_thompson_sampling_with_the_best_memory_in_hindsight(shared):
    bench = runpy.run_path(str(shared / "bench/changing.py"))

    def policy(arms, random):
        bandits = [aw.Bandit(arms, "track", seed=0) for _ in range(bench["RUNS"])]
        while True:
            counts, totals = yield np.array([[*bandit.probabilities(count=1000).values()] for bandit in bandits])
            for bandit, count, total in zip(bandits, counts, totals, strict=True):
                bandit.absorb(count, total)

    ratios = bench["compare"](policy, bench["worlds"]())
    (plain, best), steady = np.array([*ratios.values()]).T, np.char.startswith([*ratios], "steady")
    assert stats.gmean(best) <= 0.85 and best.max() <= 2.5
    assert stats.gmean(plain[steady]) <= 0.9 and stats.gmean(plain[~steady]) <= 0.35
