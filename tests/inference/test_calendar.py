"""The calendar's rules, on results without chance in them, and then on whole experiments."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import armwise as aw
from armwise.analysis import summarize
from armwise.analysis.findings import Test
from armwise.analysis.summary import summarize_all
from armwise.durations import DAY
from armwise.inference import WAITS, Evidence, Settings, Sums, conclude, judge

DEFAULTS = Settings()
LIVE = Settings(holdback=0.05)
SIDE_BY_SIDE, HELD_BACK = [(2000, 2000)], [(200, 3800)]


def daily(rates, trials=(2000, 2000), length=DAY):
    trials = np.broadcast_to(trials, np.shape(rates))
    start = np.arange(len(rates)) * length
    return Sums(trials, np.round(trials * np.array(rates)), start=start, end=start + length)


def after_a_win(*rates):
    return daily([(0.05, 0.06)] * 20 + list(rates), SIDE_BY_SIDE * 10 + HELD_BACK * (10 + len(rates)))


def words(sums, settings=DEFAULTS, **more):
    found = summarize("ABC"[: sums.trials.shape[-1]], sums, settings, list(map(str, range(len(sums.trials)))), **more)
    return found.to_dict()


def test_a_clear_lead_waits_for_the_week_while_shares_move():
    three_days = daily([(0.05, 0.1)] * 3)
    found = words(three_days)
    assert (found["verdict"], found["waiting_for"], found["better_so_far"]) == ("continue", "min_duration", "B")
    assert found["headline"] == "Continue: B is better so far."
    assert "4 days to go" in found["explanation"]
    assert "min_duration=0" in found["explanation"]
    assert [arm["next_share"] for arm in found["arms"]] == pytest.approx([0.15, 0.85])
    assert judge(daily([(0.05, 0.1)] * 7), DEFAULTS).winner == 1
    assert judge(daily([(0.05, 0.1)] * 167, length=3600), DEFAULTS).winner == 1  # The clocks went forward.
    assert judge(daily([(0.05, 0.1)] * 160, length=3600), DEFAULTS).winner == -1
    for settings in (Settings(min_duration=0), Settings(final=True)):
        assert judge(three_days, settings).winner == 1
    assert judge(replace(three_days, start=None, end=None), DEFAULTS).winner == 1


def test_equivalence_and_a_new_arm_wait_too():
    assert WAITS[judge(daily([(0.5, 0.5)] * 3, 10**6), DEFAULTS).waiting] == "min_duration"
    assert judge(daily([(0.5, 0.5)] * 7, 10**6), DEFAULTS).name == "equivalent"
    added = daily([(0.1, 0.05, 0.01)] * 10, [(2000, 2000, 0)] * 8 + [(2000, 2000, 2000)] * 2)
    assert judge(added, DEFAULTS).dropped.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("new", "reason"),
    [(0.045 + 0.035 * np.exp(-np.arange(7) / 3), "fading"), ([0.045, 0.045, 0.09, 0.045, 0.09, 0.045, 0.07], "noise")],
)
def test_a_lead_that_may_not_last_does_not_decide(new, reason):
    sums = daily([(0.05, rate) for rate in new])
    assert judge(replace(sums, start=None), DEFAULTS).winner == 1
    found = words(sums)
    assert (found["verdict"], found["waiting_for"], found["better_so_far"]) == ("continue", reason, None)


@pytest.mark.parametrize("dropped", [None, [True, False]])
@pytest.mark.parametrize("goal", ["earn", "learn"])
@pytest.mark.parametrize("minimize", [False, True])
def test_a_collapsed_winner_is_withdrawn_with_or_without_a_stored_verdict(dropped, goal, minimize):
    sums = after_a_win((0.05, 0.005))
    sums = replace(sums, total=sums.trials - sums.total) if minimize else sums
    found = words(sums, replace(LIVE, goal=goal, minimize=minimize), dropped=dropped)
    assert found["headline"] == "Continue: B was better at first, but has lost its lead."
    assert "21 January 1970" in found["explanation"]
    assert found["arms"][0]["next_share"] > 0.8


def test_a_steady_winner_leaves_the_holdback_and_an_arm_dropped_for_good_gets_none():
    assert judge(after_a_win(), LIVE, dropped=[True, False]).shares == pytest.approx([0.05, 0.95])
    for_good = judge(after_a_win((0.05, 0.005)), LIVE, for_good=[True, False])
    assert (for_good.winner, for_good.shares.tolist()) == (1, [0, 1])


def test_a_dropped_arm_that_improves_returns():
    found = judge(after_a_win((0.3, 0.06)), LIVE, dropped=[True, False])
    assert found.returned.tolist() == [True, False]
    assert found.shares[0] > 0.8


def test_a_fall_in_both_arms_reopens_exploration_and_keeps_the_verdict():
    found = judge(after_a_win((0.02, 0.024)), LIVE, dropped=[True, False])
    assert (found.winner, found.exploring.tolist()) == (1, [True, False])
    assert found.shares[0] > 0.15


def test_a_last_day_of_two_similar_units_withdraws_nothing():
    trials, total = np.array([[1000, 1000]] * 8 + [[1, 1]]), np.array([[10_000, 12_000]] * 8 + [[11.01, 11]])
    squares = total**2 / trials + 25 * (trials - 1)
    assert judge(replace(daily(np.zeros((9, 2))), trials=trials, total=total, squares=squares), DEFAULTS).winner == 1


def test_rewards_that_are_still_on_their_way_are_no_collapse():
    sums, mature = after_a_win((0.05, 0.006)), np.arange(21) < 20
    assert judge(sums, LIVE, mature, dropped=[True, False]).withdrawn == 1
    arrived = np.array([(1, 1)] * 20 + [(1, 0.1)])
    assert judge(replace(sums, arrived=arrived), LIVE, mature, dropped=[True, False]).winner == 1


def test_a_paused_best_arm_makes_no_other_the_winner():
    sums, running = daily([(0.02, 0.05, 0.1)] * 8, 2000), [True, True, False]
    for dropped in (None, [True, True, False]):
        assert words(sums, available=running, dropped=dropped)["headline"] == "Continue: the best arm, C, is paused."
    found = words(sums, available=running, retired=[False, False, True])
    assert [arm["status"] for arm in found["arms"]] == ["dropped", "winner", "retired"]
    assert judge(sums, DEFAULTS, available=[False, True, True]).winner == 2


def test_a_spared_arm_keeps_the_test_open():
    found = judge(after_a_win(), DEFAULTS, dropped=[True, False], spared=[True, False])
    assert (found.name, found.dropped.any()) == ("continue", False)


@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans())
def test_days_one_at_a_time_in_a_batch_and_at_once_agree(seed, arms, counts):
    random = np.random.default_rng(seed)
    trials = random.integers(0, 3000, (3, 12, arms)) * (random.random((3, 12, arms)) > 0.1)
    rates = random.uniform(0.02, 0.1, (3, 2, arms)).repeat([9, 3], 1)
    start = np.arange(12) * DAY
    sums = Sums(trials, random.binomial(trials, rates), counts=counts, start=start, end=start + DAY)
    evidence = Evidence((3, arms), LIVE, counts=counts)
    for day in range(12):
        evidence.add(sums.rows([day]))
    together = conclude(evidence)
    assert together.shares.sum(-1) == pytest.approx(1)
    for at in range(3):
        alone = judge(sums.experiments(at), LIVE)
        for name in ("verdict", "winner", "waiting", "withdrawn", "since"):
            assert getattr(alone, name) == getattr(together, name)[at]
        assert alone.shares == pytest.approx(together.shares[at], abs=1e-5)


def test_a_novelty_seldom_wins():
    random, runs = np.random.default_rng(0), 500
    evidence, shares, won = Evidence((runs, 2), DEFAULTS), np.full((runs, 2), 0.5), np.zeros(runs, bool)
    for day in range(20):
        trials = random.multinomial(4000, shares)[:, None]
        total = random.binomial(trials, [0.05, 0.045 + 0.035 * np.exp(-(day + 0.5) / 3)])
        found = conclude(evidence.add(Sums(trials, total, start=[day * DAY], end=[(day + 1) * DAY])))
        shares, won = found.shares, won | (found.winner == 1)
    assert won.mean() <= 0.05


def test_the_margin_is_taken_on_the_rarer_outcome():
    assert judge(Sums([[20_000] * 2], [[19_990, 19_985]]), DEFAULTS).name == "continue"
    assert judge(Sums([[10**8] * 2], [[9 * 10**7] * 2]), DEFAULTS).name == "equivalent"


@pytest.mark.parametrize(
    ("trials", "broken"),
    [
        pytest.param([(10_000, 9100)] * 8, True, id="steady and nearly even"),
        pytest.param([(44_700, 45_489)], False, id="off at p = 0.009"),
        pytest.param([(9000, 1000)] * 8, False, id="never meant to be even"),
        pytest.param([(10_000, 10_000), (13_000, 7000), (8000, 12_000)], False, id="moving shares"),
    ],
)
def test_a_split_that_was_meant_to_be_even_is_checked(trials, broken):
    sums = daily(np.full(np.shape(trials), 0.05), trials)
    found = words(sums, Settings(presume_even=True))
    assert (found["verdict"] == "untrustworthy") == broken == ("`planned`" in found["explanation"])
    assert words(sums)["verdict"] != "untrustworthy"


def test_an_offset_is_added_back():
    values = np.random.default_rng(0).normal([[0], [0.5]], 1, (2, 400))
    sums = Sums([[400, 400]], [values.sum(1)], [(values**2).sum(1)], offset=1e9)
    found = words(sums)
    assert found["winner"] == "B"
    for arm, mean in zip(found["arms"], values.mean(1), strict=True):
        assert arm["mean"] - 1e9 == pytest.approx(mean, abs=1e-5)
        assert arm["mean"] - 0.3 < arm["low"] < arm["mean"] < arm["high"] < arm["mean"] + 0.3
    assert found["arms"][1]["lift"] == pytest.approx(np.diff(values.mean(1))[0] / 1e9)


def test_the_headline_names_the_direction_and_a_doubling_is_100_percent():
    test = Test("AB", Sums([[1000, 1000]], [[300, 600]]), Settings(minimize=True), outcome="strokes")
    fewest, most = summarize_all([test, replace(test, settings=DEFAULTS, outcome="conversions")])
    assert fewest.headline == "Keep A: the winner, with the fewest strokes. You can stop the test."
    assert most.headline == "Ship B: the winner, with the highest rate of conversions. You can stop the test."
    assert "is 100% above" in most.to_dict()["explanation"]


@pytest.mark.parametrize(("first_hour", "hours", "verdict"), [(23, 122, "continue"), (0, 168, "winner")])
def test_seven_dates_are_a_week_only_if_their_hours_are(first_hour, hours, verdict):
    random, units = np.random.default_rng(0), 20_000
    seconds = np.sort(random.integers(hours * 3600, size=units)) + first_hour * 3600
    times = np.datetime_as_string(np.datetime64("2026-03-02T00:00:00") + seconds)
    arms = random.choice(["A", "B"], units)
    converted = random.random(units) < np.where(arms == "A", 0.05, 0.1)
    found = aw.analyze({"time": times.tolist(), "arm": arms.tolist(), "converted": converted.tolist()})
    assert found.verdict == verdict
