"""Whether to ship: the decision, guardrails, a planned end, ratios, covariates and segments."""

import json
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import stats

from armwise.analysis import summarize
from armwise.durations import DAY
from armwise.errors import InputError
from armwise.inference import Settings, Sums, breaches, horizon, judge
from armwise.inference.decision import KEEP, SHIP
from armwise.metrics import Metric, Metrics, known
from armwise.sums import Segments

NAMES = ["control", "B", "C", "D"]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def steady(days, units, orders, **others):
    """Days that are all alike, with each arm's events a day."""
    trials = np.full((days, len(orders)), units)
    start = np.arange(days) * DAY
    terms = {(name,): np.tile(np.array(events, float), (days, 1)) for name, events in others.items()}
    terms["orders",] = np.tile(np.array(orders, float), (days, 1))
    return Sums(trials, terms.pop(("orders",)), start=start, end=start + DAY, terms=terms)


def result(sums, guardrail=None, metrics=None, masks=None, **options):
    chosen = Settings(metrics=metrics or Metrics.parse("orders", guardrail), **options)
    periods = None if sums.start is None else [str(day) for day in range(len(sums.start))]
    return summarize(NAMES[: sums.trials.shape[-1]], sums, chosen, periods, **masks or {})


def summed(units, metrics):
    """The sums of a table with a row a unit, in which NaN is blank."""
    blank = [name for name, values in units.items() if np.isnan(values).any()]
    columns = {name: np.nan_to_num(values) for name, values in units.items()}
    columns |= {known(name): 1.0 * ~np.isnan(units[name]) for name in blank}
    shape = (units["day"].max() + 1, units["arm"].max() + 1)

    def of(among):
        def add(*names):
            values = reduce(np.multiply, (columns[name] for name in names), among * 1.0)
            return np.bincount(units["day"] * shape[1] + units["arm"], values, np.prod(shape)).reshape(shape)

        first = metrics.primary.numerator
        squares = None if set(np.unique(units[first])) <= {0, 1} else add(first, first)
        return Sums(add(), add(first), squares, terms={each: add(*each) for each in metrics.terms(blank)})

    def split(column):
        values = np.unique(units[column])
        parts = [of(units[column] == value) for value in values]
        trials, total, squares = (
            None if getattr(parts[0], name) is None else np.array([getattr(part, name) for part in parts])
            for name in ("trials", "total", "squares")
        )
        terms = {each: np.array([part.terms[each] for part in parts]) for each in parts[0].terms}
        return Segments(column, tuple(map(str, values)), Sums(trials, total, squares, terms=terms))

    return replace(of(np.ones(len(units["arm"]))), segments=tuple(map(split, metrics.segments)))


def shop(size=40_000, days=1, lift=0.1, seed=0):
    random = np.random.default_rng(seed)
    arm, appetite = random.integers(2, size=size), random.gamma(2, 0.5, size)
    orders = random.poisson(appetite * (1 + lift * arm))
    return {
        "arm": arm,
        "day": random.integers(days, size=size),
        "orders": orders,
        "revenue": random.gamma(orders * 4, 5 * (1 + 0.03 * arm)),
        "refunds": random.binomial(orders, 0.1),
        "before": appetite * 20 + random.normal(0, 3, size),
        "device": random.integers(4, size=size),
    }


def test_two_good_arms_ship_one_and_name_the_other():
    found = result(Sums([[100_000] * 3], [[3000, 3600, 3610]]))
    assert (found.decision, found.ship, found.verdict, found.winner) == ("ship", "C", "continue", None)
    assert "B beats the control too, and may be as good" in found.to_dict()["explanation"]


@pytest.mark.parametrize(("days", "decision"), [(7, "continue"), (8, "ship")])
def test_a_leader_that_began_a_day_late_is_not_given_up_at_the_planned_size(days, decision):
    sums = steady(days, 2500, [100, 150])
    sums.trials[0, 1] = sums.total[0, 1] = 0
    assert result(sums, size=32_000).decision == decision


def test_a_flat_test_says_what_is_ruled_out_and_ends_once_it_has_an_effect():
    flat = Sums([[500_000] * 2], [[15_000, 15_030]])
    said = result(flat).to_dict()
    assert said["decision"] == "continue"
    assert "4.3%" in said["explanation"] and said["answer_expected"] is None
    assert all(words in said["next_step"] for words in ("No date can be given", "effect", "size"))
    assert result(flat, effect=0.05).headline.startswith("Keep control: no arm betters it by 5%")
    assert result(flat, size=1_000_000).decision == "keep"


def test_a_winner_that_triples_refunds_is_stopped_at_once():
    sums = steady(2, 20_000, [600, 800], refunds=[40, 120])
    found = result(sums, "refunds:+10%", min_duration=0)
    assert (found.decision, found.winner, found.next_shares) == ("keep", "B", {"control": 1, "B": 0})
    assert found.headline.startswith("Keep control: B breaches the guardrail on refunds.")
    young = result(sums, "refunds:+10%", masks={"mature": [False, False]})
    assert (young.decision, young.to_dict()["breached"]) == ("keep", ["B"])
    assert breaches(sums, young.findings.test.settings).tolist() == [[False, True]]


def test_refunds_per_order_do_not_rise_with_orders():
    sums = steady(14, 50_000, [5000, 6500], refunds=[500, 650])
    assert result(sums, "refunds:+10%").decision == "keep"
    found = result(sums, "refunds/orders:+10%")
    assert found.ship == "B"
    assert [arm["mean"] for arm in found.metrics[1]["arms"]] == pytest.approx([0.1, 0.1])


def test_the_sign_of_a_limit_gives_the_direction_of_harm():
    sums = steady(14, 50_000, [5000, 6500], logins=[9000, 8000])
    assert [result(sums, f"logins:{limit}").decision for limit in ("-2%", "+2%", "-0%", "+0%", "-20%")] == [
        *("keep", "ship", "keep", "ship", "ship")
    ]


def test_an_unresolved_guardrail_keeps_the_control_running_and_is_named_at_the_end():
    sums = steady(10, 10_000, [300, 400], refunds=[5, 5])
    going = result(sums, "refunds:+10%", masks={"dropped": [True, False]}).to_dict()
    assert (going["decision"], going["waiting_for"], going["winner"]) == ("continue", "guardrail", "B")
    assert [arm["next_share"] for arm in going["arms"]] == [0.5, 0.5]
    assert going["more_days"] > 100
    ended = result(sums, "refunds:+10%", size=200_000)
    assert (ended.decision, ended.to_dict()["held_back"]) == ("keep", ["B"])
    assert "B beats it" in ended.headline
    assert ended.next_shares["control"] > 0.99


def test_a_breaching_winner_lets_the_runner_up_ship():
    sums = steady(14, 50_000, [1500, 2500, 2000], refunds=[2000, 4000, 2000])
    paused = {"dropped": [True, False, True], "available": [True, False, True], "breached": [False, True, False]}
    for masks in (None, paused):
        found = result(sums, "refunds:+10%", masks=masks)
        assert (found.ship, found.next_shares["C"]) == ("C", 1)
    statuses = [each["arms"][1]["status"] for each in result(sums, ["refunds:+10%", "orders:-1%"]).metrics[1:]]
    assert statuses == ["breached", "holds"]
    excused = result(sums, "refunds:+10%", masks={"excused": [False, True, False]})
    assert excused.ship == "C"
    assert excused.next_shares["B"] > 0


@pytest.mark.parametrize(("orders", "decision"), [([300, 500], "ship"), ([300, 300], "keep")])
def test_a_planned_size_waits_out_the_week(orders, decision):
    early = result(steady(3, 10_000, orders), size=40_000).to_dict()
    assert (early["decision"], early["waiting_for"], early["more_days"]) == ("continue", "min_duration", 4)
    assert result(steady(7, 10_000, orders), size=40_000).decision == decision


def test_a_planned_test_says_when_it_ends():
    found = result(steady(8, 10_000, [300, 303]), size=560_000).to_dict()
    assert (found["decision"], found["planned_size"], found["more_days"]) == ("continue", 560_000, 20)


def test_a_lead_that_has_faded_does_not_ship_at_the_planned_end():
    sums = steady(20, 10_000, [300, 300])
    sums.total[:4, 1] = 450
    found = result(sums, size=400_000)
    assert found.decision == "keep"
    assert "faded" in found.to_dict()["explanation"]


def test_an_uneven_split_is_untrustworthy_whatever_the_metrics_say():
    found = result(Sums([[100_000, 96_000]], [[3000, 3600]]), planned=[1, 1], size=1000)
    assert (found.decision, found.ship) == ("untrustworthy", None)


def test_the_boundary_spends_alpha_under_a_near_continuous_watch():
    time = np.arange(1, 501) / 500
    paths = np.random.default_rng(0).standard_normal((8000, 500), np.float32).cumsum(1) / np.sqrt(500)
    for alpha in (0.05, 0.2):
        line = horizon.line(alpha)
        crossed = [
            (side > line.intercept + line.slope * time).any(1) | (side[:, -1] > line.final) for side in (paths, -paths)
        ]
        assert np.sum(crossed) / len(paths) == pytest.approx(alpha, rel=0.13)


@pytest.mark.study
@pytest.mark.parametrize(("rate", "least", "most"), [(0.03, 0, 0.035), (0.0315, 0.85, 1)])
def test_a_planned_test_keeps_its_error_and_its_power(rate, least, most):
    random, runs = np.random.default_rng(1), 2000
    trials, start = np.full((runs, 28, 2), 10_000), np.arange(28) * DAY
    sums = Sums(trials, random.binomial(trials, [0.03, rate]), start=start, end=start + DAY)
    choices = np.array([judge(sums.rows(slice(day)), Settings(size=560_000)).decision.choice for day in range(1, 29)])
    day = (choices > 0).argmax(0)
    assert set(choices[-1]) == {SHIP, KEEP}
    assert least <= np.mean(choices[day, np.arange(runs)] == SHIP) <= most
    assert 7 <= day.min() + 1 <= np.median(day) + 1 <= 19


@pytest.mark.parametrize("reward", ["revenue/orders", "revenue"])
@pytest.mark.parametrize("covariate", [None, "before"])
def test_a_single_look_matches_the_delta_method_and_cuped_on_the_units(reward, covariate):
    units, metrics = shop(), Metrics.parse(reward, covariate=covariate)
    groups = []
    for arm in (0, 1):
        revenue, orders = (units[name][units["arm"] == arm] for name in ("revenue", "orders"))
        mean = revenue.sum() / orders.sum()
        groups.append(mean + (revenue - mean * orders) / orders.mean() if "/" in reward else revenue)
    if covariate:
        before = [units["before"][units["arm"] == arm] for arm in (0, 1)]
        slope = stats.linregress(np.hstack(before), np.hstack(groups)).slope
        groups = [group - slope * (x - units["before"].mean()) for group, x in zip(groups, before, strict=True)]
    low, high = stats.ttest_ind(groups[1], groups[0], equal_var=False).confidence_interval(0.9)
    arm = result(summed(units, metrics), metrics=metrics, final=True, alpha=0.1).metrics[0]["arms"][1]
    assert [arm["difference_low"], arm["difference_high"]] == pytest.approx([low, high], abs=(high - low) / 500)
    assert arm["lift"] == pytest.approx(groups[1].mean() / groups[0].mean() - 1, abs=1e-4)


def test_moving_shares_and_a_trend_move_neither_a_ratio_nor_an_adjusted_mean():
    units = shop(200_000, days=2, lift=0)
    units["arm"] = 1 * (np.random.default_rng(1).random(200_000) < np.where(units["day"], 0.9, 0.1))
    for name in ("orders", "before", "revenue", "revenue"):
        units[name] = units[name] * (1 + units["day"])
    metrics = Metrics.parse("revenue", also="revenue/orders", covariate="before")
    found = result(summed(units, metrics), metrics=metrics)
    assert found.to_dict()["covariates"] == [{"covariate": "before", "used": True}]
    for control, arm in (metric["arms"] for metric in found.metrics):
        assert arm["mean"] > 1.3 * control["mean"]
        assert -0.08 < arm["lift_low"] < 0 < arm["lift_high"] < 0.08


def test_blanks_are_new_users_in_a_covariate_and_unknown_in_a_metric():
    units = shop()
    units["before"][::3] = np.nan
    units["rating"] = np.where(units["orders"] > 0, 4.0 + units["refunds"], np.nan)
    metrics = Metrics.parse("orders", also="rating", covariate="before")
    found = result(summed(units, metrics), metrics=metrics).to_dict()
    design = np.column_stack([np.ones(40_000), units["arm"], np.nan_to_num(units["before"]), np.isnan(units["before"])])
    assert found["arms"][1]["difference"] == pytest.approx(np.linalg.lstsq(design, units["orders"])[0][1], rel=1e-3)
    assert found["metrics"][1]["arms"][0]["mean"] == pytest.approx(np.nanmean(units["rating"][units["arm"] == 0]))
    assert 0.15 < found["variance_reduction"] < 0.3


@pytest.mark.parametrize(("imbalance", "decision"), [(0, "ship"), (-1, "ship"), (-2.4, "keep"), (2.4, "ship")])
def test_a_gain_that_rests_on_an_improbable_imbalance_is_not_shipped(imbalance, decision):
    random, arm, error = np.random.default_rng(0), np.arange(20_000) % 2, np.sqrt(4 / 20_000)
    before, rest = (part - part.reshape(-1, 2).mean(0)[arm] for part in random.normal(size=(2, 20_000)))
    before += imbalance * error * arm
    units = {"arm": arm, "day": 0 * arm, "before": before, "orders": 5 + before + rest + 3 * error * arm}
    metrics = Metrics.parse("orders", covariate="before")
    found = result(summed(units, metrics), metrics=metrics, size=20_000).to_dict()
    assert found["arms"][1]["difference"] == pytest.approx(3 * error, rel=0.02)
    assert (found["decision"], found["arms"][1]["lift_low"] > 0) == (decision, decision == "ship")
    assert any("unusual imbalance" in warning for warning in found["warnings"]) == (decision == "keep")


@pytest.mark.parametrize("available", [[1, 1, 1], [1, 0, 1]])
@pytest.mark.parametrize("days", [3, 14])
def test_no_headline_speaks_for_an_arm_that_breaches_a_guardrail(days, available):
    sums = steady(days, 10_000, [1_000, 1_400, 1_005], refunds=[100, 420, 100])
    found = result(sums, "refunds/orders:+10%", masks={"available": available, "breached": [0, 1, 0]})
    assert found.headline == "Continue: B breaches the guardrail on refunds/orders, and C is still undecided."
    assert not any(words in found.summary() for words in ("Resume", "Value remaining", "so far,"))
    assert found.to_dict()["better_so_far"] is found.to_dict()["best_paused"] is None


def test_an_arm_that_a_guardrail_holds_back_is_not_marked_as_the_winner():
    found = result(steady(14, 3_000, [300, 390], refunds=[30, 39]), "refunds/orders:+10%")
    assert (found.winner, found.decision) == ("B", "continue")
    assert "B (held back)" in found.summary()
    assert "winner" not in found.summary()


@pytest.mark.parametrize("size", [None, 560_000])
def test_a_gentle_novelty_is_seldom_shipped(size):
    lift, start = 0.22 * np.exp(-(np.arange(21) + 0.5) / 3) - 0.02, np.arange(21) * DAY
    trials = np.full((1_500, 21, 2), 10_000)
    orders = np.random.default_rng(0).binomial(trials, 0.03 * (1 + lift[:, None] * [0, 1]))
    sums = Sums(trials, orders, start=start, end=start + DAY)
    looks = [judge(sums.rows(slice(day)), Settings(size=size)).decision.choice for day in range(7, 22)]
    assert np.equal(looks, SHIP).any(0).mean() < 0.05


def test_a_covariate_or_a_segment_that_the_arms_moved_is_flagged():
    units = shop()
    units["carts"], units["buyer"] = units["orders"] + units["device"], 1 * (units["orders"] > 0)
    metrics = Metrics.parse("orders", covariate="carts", segment=["buyer", "device"])
    found = result(summed(units, metrics), metrics=metrics).to_dict()
    assert found["arms"][1]["lift"] == result(summed(units, Metrics.parse("orders"))).arms[1]["lift"]
    covariate, segment = found["warnings"]
    assert "Not adjusted for carts" in covariate
    assert "differ in buyer by" in segment


def test_only_the_segment_that_differs_is_named_and_the_report_draws_it(tmp_path):
    units = shop(100_000, days=3)
    units["orders"] = units["orders"] + np.random.default_rng(2).poisson(0.15 * units["arm"] * (units["device"] == 2))
    units["half"] = np.arange(100_000) % 2
    metrics = Metrics.parse("orders", "refunds/orders:+10%", "revenue", "before", ["device", "half"])
    found = result(summed(units, metrics), metrics=metrics)
    said = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert said["segments_differ"] == {"device": True, "half": False}
    assert [each["value"] for each in said["segments"] if each["arms"][1].get("differs")] == ["2"]
    assert len(said["segments"]) == 6 * 3
    found.report(tmp_path / "report.html")
    assert "The lift by device" in (tmp_path / "report.html").read_text()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    strategies.integers(2, 300),
    strategies.integers(0, 1000),
    strategies.sampled_from(["orders", "revenue/orders", "refunds"]),
    strategies.sampled_from([{}, {"effect": 0.2}, {"size": 100}, {"final": True}, {"minimize": True, "effect": -0.2}]),
    strategies.sampled_from([0, 1, -1]),
)
def test_any_small_test_gets_a_consistent_decision(size, seed, reward, options, scale):
    units = shop(size, lift=2, seed=seed)
    units["arm"][:2], units["profit"] = [0, 1], units["revenue"] * scale
    metrics = Metrics.parse(reward, ["profit:-50%", "refunds/orders:+500%"], "revenue", "before", "device")
    found = result(summed(units, metrics), metrics=metrics, **options)
    said = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert repr(found).count(said["headline"][:30])
    assert said["headline"].lower().startswith(said["decision"])
    assert sum(found.next_shares.values()) == pytest.approx(1)
    assert found.ship is None or {metric["arms"][1].get("status", "holds") for metric in found.metrics} == {"holds"}
    assert found.decision != "continue" or not (options.get("final") or size >= options.get("size", np.inf))


@pytest.mark.parametrize(
    ("text", "metric"),
    [
        ("Refunds / orders : +10 %", Metric("refunds", "orders", "guardrail", 0.1)),
        ("revenue:\N{MINUS SIGN}2,5%", Metric("revenue", None, "guardrail", -0.025)),
        ("km/h:+0.05", Metric("km/h", None, "guardrail", 0.05)),
        ("km/h/orders:+150%", Metric("km/h", "orders", "guardrail", 1.5)),
    ],
)
def test_guardrails_are_read_as_people_type_them(text, metric):
    columns = ["orders", "refunds", "revenue", "km/h"]
    assert Metrics.parse("orders", text, columns=columns).guardrails == (metric,)
    assert Metric.parse(metric.text, "guardrail", columns) == metric


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"guardrail": "refunds:10%"}, "needs a limit with a sign"),
        ({"guardrail": "refunds"}, "needs a limit with a sign"),
        ({"guardrail": "refunds:+10"}, r"Write refunds:\+10%"),
        ({"guardrail": "refunds:-100%"}, "any fall"),
        ({"also": "refund/orders"}, "Did you mean 'refunds'"),
        ({"also": "orders/orders"}, "by itself"),
        ({"covariate": "orders"}, "cannot be a covariate"),
        ({"segment": 3}, "a text or a list"),
    ],
)
def test_a_bad_metric_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        Metrics.parse("orders", columns=["orders", "refunds"], **options)


@pytest.mark.parametrize("options", [{"alpha": 0.95}, {"alpha": 0}, {"effect": 5}, {"effect": -0.05}, {"size": 0.5}])
def test_a_bad_setting_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Settings(**options)


def test_an_uneven_split_needs_more_units_for_the_same_effect():
    even, uneven = (
        result(Sums([units], [np.multiply(units, 0.03)]), effect=0.05).to_dict()["planned_size"]
        for units in ([50_000, 50_000], [90_000, 10_000])
    )
    assert 560_000 < even < 640_000
    assert uneven == pytest.approx(even / (4 * 0.9 * 0.1), rel=1e-4)
