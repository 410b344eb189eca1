"""Experiments that choose by context, with made-up visitors."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import armwise as aw
from armwise.inference import FLOOR, with_floor
from armwise.live.allocation.learner import Learner
from armwise.live.store import Store
from armwise.models.reward_model import RewardModel

PHONE, DESKTOP = {"device": "phone", "age": 30}, {"device": "desktop", "age": 30}


def by_device(arm, context):
    return 0.3 if (arm == "a") == (context["device"] == "phone") else 0.05


def visit(experiment, rate=by_device, visitors=2_000, seed=0, outcome=None):
    random = np.random.default_rng(seed)
    for _ in range(visitors // 100):
        drawn = zip(random.choice(["phone", "desktop"], 100), random.integers(18, 70, 100), strict=True)
        contexts = [{"device": device, "age": age} for device, age in drawn]
        decisions = experiment.decide_many([None] * 100, contexts=contexts)
        rates = np.array([rate(each.arm, context) for each, context in zip(decisions, contexts, strict=True)])
        if outcome:
            experiment.reward_many(decisions, outcome(random, rates))
        else:
            experiment.reward_many([decisions[place] for place in np.flatnonzero(random.random(100) < rates)])


def chance_of_a(experiment, context):
    decision = experiment.decide(context=context)
    return decision.probability if decision.arm == "a" else 1 - decision.probability


def exported(experiment, tmp_path):
    experiment.export(tmp_path / "log.parquet")
    return pl.read_parquet(tmp_path / "log.parquet")


def learnt(experiment):
    def caught_up(ledger):
        learner = Learner(ledger)
        learner.catch_up(ledger)
        return learner.model

    return experiment.store.read(experiment.name, caught_up)


@pytest.mark.parametrize("policy", ["linucb", "linear-thompson"])
def test_each_visitor_gets_the_arm_that_suits_them_also_after_a_restart(create, location, policy):
    visit(create(policy=policy))
    with aw.Experiment.open(location, "test") as reopened:
        assert chance_of_a(reopened, PHONE) == pytest.approx(1 - FLOOR / 2, abs=0.01)
        assert chance_of_a(reopened, DESKTOP) == pytest.approx(FLOOR / 2, abs=0.01)
        assert reopened.decide("u", context=PHONE) == reopened.decide("u", context=DESKTOP) == reopened.lookup("u")


def test_the_context_and_the_probabilities_really_used_are_exported(create, tmp_path):
    experiment = create(["a", "b", "c"], policy="linear-thompson")
    visit(experiment, visitors=300)
    context = {"device": "phone", "age": np.int64(30), "note": 'é "\0'}
    wanted = with_floor(learnt(experiment).probabilities([context], [True, True, False]), [True, True, False])[0]
    decisions = experiment.decide_many([None] * 4_000, ["a", "b"], [context] * 4_000)
    assert np.mean([each.arm == "a" for each in decisions]) == pytest.approx(wanted[0], abs=0.03)
    log = exported(experiment, tmp_path)
    chances = log.select("^probability:.*$").to_numpy()
    assert (chances[np.arange(len(log)), log["arm_index"].to_numpy()] == log["probability"].to_numpy()).all()
    assert chances.sum(axis=1) == pytest.approx(1)
    assert log["probability"][300:].to_list() == [each.probability for each in decisions]
    assert chances[-1] == pytest.approx(wanted, abs=0.03)
    assert json.loads(log["context"][-1]) == context


@pytest.mark.parametrize("metric", ["conversion", "revenue", "rating"])
def test_two_processes_learn_each_outcome_once_however_it_arrives(create, location, clock, tmp_path, metric):
    random, first = np.random.default_rng(1), create(policy="linucb", metric=metric)
    with Store(location, clock=clock, seed=1) as other:
        handles, decisions = [first, aw.Experiment.open(other, "test")], []
        for turn in range(40):
            decisions += handles[turn % 2].decide_many([None] * 7, contexts=random.normal(size=(7, 2)))
            places, events = random.integers(len(decisions), size=6), random.integers(2, size=6)
            values = events if metric == "conversion" else 1 + (places + events) % 5
            handles[turn // 2 % 2].reward_many([decisions[place] for place in places], values, events=events)
            clock.advance(days=0.04)
    clock.advance(days=2)
    log = exported(first, tmp_path).drop_nulls("reward")
    contexts = [json.loads(text) for text in log["context"]]
    at_once = RewardModel("linucb", 2, metric == "conversion")
    at_once.learn(contexts, log["arm_index"], 1, log["reward"])
    assert first.status().late > 0
    assert np.array(learnt(first).predict(contexts)) == pytest.approx(np.array(at_once.predict(contexts)), abs=1e-6)


def test_status_gives_the_gain_and_who_suits_whom_and_no_winner(create, clock, tmp_path):
    experiment = create(policy="linear-thompson")
    assert experiment.status().to_dict()["gain"] is None
    visit(experiment, visitors=4_000)
    early = experiment.status().gain
    assert (early["shown"], early["mature"]) == (None, None)
    clock.advance(days=2)
    status = json.loads(json.dumps(experiment.status().to_dict(), allow_nan=False))
    assert (status["verdict"], status["winner"], status["gain"]["shown"]) == ("continue", None, "better")
    assert [arm["p_best"] for arm in status["arms"]] == [None, None]
    assert [(each["who"], each["arm"], each["clear"]) for each in status["segments"]] == [
        ("device is phone", "a", True),
        ("device is desktop", "b", True),
    ]
    log, gain = exported(experiment, tmp_path), status["gain"]["mature"]
    reward, weight = log["reward"].to_numpy(), 0.5 / log["probability"].to_numpy()
    assert gain["equal_mean"] == pytest.approx(reward.mean() + np.mean(weight * (reward - reward.mean())))
    assert gain["difference_low"] < reward.mean() - 0.175 < gain["difference_high"]
    assert aw.analyze(tmp_path / "log.parquet").winner is None
    experiment.status().report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count('class="chart"') == 3


def test_a_number_parts_the_visitors_near_where_the_arms_cross(create_in_file):
    experiment = create_in_file(policy="linucb")
    visit(experiment, lambda arm, context: 0.3 + 0.01 * (context["age"] - 45) * (arm == "b"), 5_000)
    young, old = experiment.status().segments
    age = int(young["who"].removeprefix("age is at most "))
    assert (young["arm"], old["arm"], old["who"]) == ("a", "b", f"age is above {age}")
    assert 39 < age < 51


def test_identical_arms_show_no_gain_and_no_groups(create_in_file, clock):
    experiment = create_in_file(policy="linucb")
    for day in range(8):
        visit(experiment, lambda *_: 0.05, 500, seed=day)
        clock.advance(days=1.1)
        status = experiment.status()
        assert status.gain["shown"] is None
        assert [(each["who"], each["clear"]) for each in status.segments] == [("everyone", False)]


def test_costs_are_minimized_and_values_weighed(create_in_file, clock):
    costs = create_in_file(name="costs", policy="linucb", metric="cost")
    visit(costs, outcome=lambda random, rates: random.normal(1_000 + 100 * rates, 20))
    prices = create_in_file(name="prices", policy="linucb", values=[1, 20])
    visit(prices)
    clock.advance(days=2)
    assert chance_of_a(costs, DESKTOP) > 0.8 > 0.2 > chance_of_a(costs, PHONE)
    assert chance_of_a(prices, PHONE) < 0.2
    assert (costs.status().gain["shown"], prices.status().gain["shown"]) == ("better", "better")
    assert costs.status().gain["difference"] < 0
    assert prices.status().gain["equal_mean"] == pytest.approx((0.3 + 0.05) * 21 / 4, rel=0.15)


def test_arms_are_added_paused_and_rolled_out_with_the_model_kept(create, tmp_path):
    experiment = create(policy="linucb")
    visit(experiment, visitors=1_000)
    first = experiment.decide("u", context=PHONE)
    experiment.add_arm("c")
    visit(experiment, lambda arm, context: 0.8 if arm == "c" and context["age"] else by_device(arm, context), 1_000)
    assert experiment.status().arms[2]["share"] > 0.7
    experiment.pause(first.arm)
    fallback = experiment.decide("u", context=PHONE)
    assert (fallback.fallback, fallback.probability) == (True, pytest.approx(0.85 if fallback.arm == "c" else 0.15))
    before = experiment.status().gain
    experiment.roll_out("c")
    visit(experiment, visitors=200)
    assert experiment.status().gain == before
    assert exported(experiment, tmp_path).select("arm", "probability", "probability:c").row(-1) == ("c", 1, 1)


def test_contexts_of_any_mix_never_stop_the_experiment(create_in_file):
    experiment = create_in_file(policy="linear-thompson")
    odd = [
        None,
        {},
        [1.5, 2],
        [],
        {"age": "unknown"},
        {"age": 1e40},
        {"age": None, "tags": ["x", "y"]},
        {"u": {"n": 1}},
    ]
    decisions = experiment.decide_many([None] * len(odd), contexts=odd)
    visit_ids = [{"email": f"{number}@example.com", "age": number % 50} for number in range(1_000)]
    experiment.reward_many(decisions)
    assert experiment.status().to_dict()["decisions"] == len(odd)
    experiment.reward_many(experiment.decide_many(range(1_000), contexts=visit_ids)[::9])
    assert "everyone" in experiment.status().summary()
    assert learnt(experiment).encoder.width < 40


@pytest.mark.parametrize("policy", [None, "linucb"])
@pytest.mark.parametrize("bad", ["phone", {"x": float("inf")}, {"x": object()}, {"x": "\ud800"}, {"x": "y" * 40_000}])
def test_a_bad_context_fails_alone_and_enrols_nobody(create_in_file, policy, bad):
    experiment = create_in_file(policy=policy)
    with pytest.raises(aw.InputError, match=r"Item 1: context .* 1 of 2 were refused"):
        experiment.decide_many(["good", "bad"], contexts=[PHONE, bad])
    assert (experiment.lookup("good") is None, experiment.lookup("bad")) == (False, None)


def test_a_model_too_large_to_store_is_refused(create_in_file):
    with pytest.raises(aw.InputError, match="at most 200"):
        create_in_file(range(201), policy="linucb")
    with pytest.raises(aw.InputError, match="may hold 200 values with 200 arms"):
        create_in_file(range(200), policy="linucb").decide("u", context=[0.5] * 201)


def test_an_ordinary_experiment_logs_a_context_that_it_is_given(create, tmp_path):
    experiment = create()
    experiment.decide_many(["u", "v"], contexts=[PHONE, None])
    assert exported(experiment, tmp_path)["context"].to_list() == ['{"device":"phone","age":30}', None]


@pytest.mark.parametrize("library", [pl, pd])
def test_a_batch_takes_its_contexts_from_a_data_frame(create_in_file, tmp_path, library):
    experiment = create_in_file(policy="linucb")
    experiment.decide_many(["u", "v"], contexts=library.DataFrame({"device": ["phone", None], "age": [None, 30.5]}))
    stored = list(map(json.loads, exported(experiment, tmp_path)["context"]))
    assert stored == [{"device": "phone", "age": None}, {"device": None, "age": 30.5}]


def test_status_says_when_no_context_is_passed(create_in_file):
    experiment = create_in_file(policy="linucb")
    experiment.decide_many(range(20))
    assert "no context" in experiment.status().to_dict()["warnings"][0]


def test_the_eligible_arms_may_come_from_a_generator(create_in_file):
    experiment = create_in_file(["a", "b", "c"], policy="linear-thompson")
    assert experiment.decide("u", (arm for arm in "bc"), {"age": 30}).arm in "bc"
