import json
import os
import re
import signal
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import armwise as aw
from armwise.inference import Settings
from armwise.naming import options_labelled
from armwise.planning.figures import Design, figures
from armwise.planning.runs import Task, run
from armwise.planning.world import World
from armwise.report.document import TableBlock, unfolded

SMALL = {"per_period": 500, "periods": 12, "runs": 40}


@pytest.fixture(scope="module")
def usual():
    return aw.plan([0.04, 0.05], per_period=2000, periods=60, runs=400)


def test_the_designs_trade_time_for_conversions(usual):
    equal, earn, learn = usual["equal"], usual["earn"], usual["learn"]
    assert learn["median_periods"] < earn["median_periods"]
    assert earn["regret"] < 0.8 * equal["regret"]
    assert min(design["power"] for design in (equal, earn, learn)) > 0.99
    assert min(design["coverage"] for design in (equal, earn, learn)) > 0.95
    assert usual.recommended == "earn"


def test_an_equal_split_loses_what_arithmetic_says(usual):
    equal = usual["equal"]
    assert equal["inferior_units"] == pytest.approx(1000 * equal["mean_periods"], rel=0.002)
    assert equal["regret_in_test"] == pytest.approx(0.01 * equal["inferior_units"])


def test_the_classical_test_has_its_size_power_and_level(usual):
    classical = usual["classical"]
    assert usual.to_dict()["classical_per_arm"] == 11_166
    assert (classical["median_periods"], classical["regret_in_test"]) == (12, pytest.approx(111.66))
    for key, expected in (("power", 0.95), ("false_winner_rate_if_identical", 0.05), ("coverage", 0.95), ("bias", 0)):
        assert classical[key] == pytest.approx(expected, abs=3 * classical[f"{key}_se"])


def test_the_popular_rules_name_winners_between_identical_arms(usual):
    assert usual["p-best"]["false_winner_rate_if_identical"] == pytest.approx(0.56, abs=0.08)
    assert usual["earn"]["false_winner_rate_if_identical"] <= 0.05


def test_drift_ruins_only_the_popular_rules():
    plan = aw.plan([0.05, 0.05], per_period=2000, drift=2, runs=200)
    assert plan["p-best"]["false_winner_rate"] > 0.9
    assert max(plan[design]["false_winner_rate"] for design in ("equal", "earn", "learn")) <= 0.05
    assert "any winner is false" in plan.recommendation


def test_scotts_example():
    world = World((0.04, 0.05), 100, 223)
    task, classical = (
        Task(design, world, Settings(), 1000, (0,), 11_166) for design in ("value-remaining", "classical")
    )
    outcomes = run(task)
    found = figures(task, outcomes, outcomes, run(classical))
    assert found["periods_saved"] == pytest.approx(175, abs=5)
    assert found["conversions_saved"] == pytest.approx(97.5, abs=2)
    assert found["power"] == pytest.approx(0.964, abs=0.025)


def test_a_delay_postpones_an_equal_split_by_as_much():
    prompt, late = (aw.plan([0.1, 0.2], **SMALL, delay=delay) for delay in (0, 3))
    assert late["equal"]["mean_periods"] - prompt["equal"]["mean_periods"] == pytest.approx(3, abs=0.4)
    assert late["classical"]["regret_in_test"] - prompt["classical"]["regret_in_test"] == pytest.approx(3 * 250 * 0.1)


@pytest.mark.parametrize(
    ("arms", "options", "best"),
    [
        ([0.1, 0.3], {"minimize": True}, 0),
        ({"cheap": 0.3, "dear": 0.2}, {"values": {"dear": 3, "cheap": 1}}, 1),
        ([-1.0, -0.5, -2.0], {"sd": 1}, 1),
        ([1.0, 4.0], {"sd": 14, "delay": 2, "data": "running"}, 1),
    ],
)
def test_other_rewards_find_their_best_arm(arms, options, best):
    with warnings.catch_warnings(action="error"):
        plan = aw.plan(arms, **SMALL | {"per_period": 5000, "periods": 20}, **options)
    assert np.mean(plan.outcomes["learn"].winner == best) == plan["learn"]["power"] > 0.9


def test_revenue_is_drawn_with_its_mean_and_spread():
    total, squares = World((0.5, 0.5), 1, 1, sd=8, revenue=True).rewards(
        np.random.default_rng(0), np.full((4000, 2), 5000), 1
    )
    assert total.mean() / 5000 == pytest.approx(0.5, rel=0.01)
    assert np.sqrt(squares.mean() / 5000 - 0.25) == pytest.approx(8, rel=0.02)


@pytest.mark.parametrize(
    ("arms", "per_period", "advice"),
    [([0.04, 0.041], 100, "needs more than 30 days"), ([0.04, 0.05], 520, "fixed-size test of 7,800 visitors")],
)
def test_little_traffic_changes_the_advice(arms, per_period, advice):
    assert advice in aw.plan(arms, per_period=per_period, periods=30, runs=100).recommendation


def test_a_file_gives_the_rates_the_traffic_and_the_noise():
    random = np.random.default_rng(0)
    rates = np.tile([0.04, 0.06], 60) * random.lognormal(-0.02, 0.2, 120)
    table = {"day": np.arange(120) // 2, "arm": ["old", "new"] * 60, "visitors": [5000] * 120}
    found = aw.plan(table | {"conversions": random.binomial(5000, rates)}, periods=5, runs=20).to_dict()
    assert {arm["arm"]: arm["mean"] for arm in found["arms"]} == pytest.approx({"old": 0.04, "new": 0.06}, rel=0.06)
    assert (found["per_period"], found["data"], found["noise"]) == (10_000, "counts", pytest.approx(0.2, abs=0.05))


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ([4, 5], {}, "write 4% as 0.04"),
        ([0.04], {}, "from 2 to 64 arms"),
        ([0.04, float("nan")], {}, "finite"),
        ([0.4, 0.6], {"drift": 2}, "above 1"),
        ([0.04, 0.05], {"per_period": None}, "`per_period`"),
        ([0.04, 0.05], {"delay": 12}, "from 0 to 11"),
        ([0.04, 0.05], {"data": "count"}, "Did you mean 'counts'"),
        ([0.04, 0.05], {"arm": "variant"}, "from earlier results"),
        ([0.04, 0.05], {"horizon": 5}, "Unknown option"),
        ([0.04, 0.05], {"runs": 10**6, "periods": 10**4}, "fewer runs"),
    ],
)
def test_bad_input_names_its_cause(arms, options, message):
    with pytest.raises(aw.InputError, match=message):
        aw.plan(arms, **SMALL | options)


@pytest.mark.parametrize(
    ("arms", "options"),
    [([0, 0], {}), ([0, 1], {"periods": 1}), ([0.2, 0.3, 0.4], {"per_period": 1}), ([0, 1e-9], {"sd": 1, "runs": 2})],
)
def test_extreme_plans_are_still_shown(arms, options):
    plan = aw.plan(arms, **SMALL | options)
    json.dumps(plan.to_dict(), allow_nan=False)
    assert "nan" not in plan.summary()


def test_the_report(usual, tmp_path):
    usual.report(tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text()
    assert page.count("<figure") == 3
    assert "Use the earn goal, which sends more visitors to whichever arm is ahead" in page


def test_the_advice_and_the_table_give_the_same_means(usual):
    table = next(block for block in usual.document().blocks if isinstance(block, TableBlock))
    days = {row[0]: row[table.columns.index("Days")] for row in table.rows}
    means = {name.title(): f"{usual.outcomes[name].periods.mean():.0f}" for name in ("earn", "learn")}
    assert days == means | {"Fixed-size A/B test": "12"}
    assert all(f"takes {mean} days" in usual.recommendation for mean in means.values())


def test_an_unsafe_rule_is_shown_with_its_false_winners_and_never_with_its_cost(usual):
    document = usual.document()
    for table in (block for block in unfolded(document.blocks) if isinstance(block, TableBlock)):
        rules = [row[0] for row in table.rows if "Stop at" in row[0]]
        assert all(rule.startswith("Unsafe: ") for rule in rules)
        assert not rules or not {"Days", "Conversions\nlost"} & {*table.columns}
    assert not any("Stop at" in row for row in document.charts["regret"].plot().rows)
    assert f"false winner in {usual['p-best']['false_winner_rate_if_identical']:.0%}" in " ".join(str(usual).split())


def test_a_fixed_size_test_that_noise_misleads_is_not_offered():
    plan = aw.plan([0.04, 0.05], per_period=20_000, periods=10, noise=0.3, runs=100)
    assert "even a fixed-size test did so" in " ".join(str(plan).split()) and "Fixed-size A/B" not in str(plan)


def test_a_test_that_is_too_long_offers_the_smallest_effect_that_fits():
    def planned(effect):
        return aw.plan(0.03, effect=effect, per_period=5000, periods=20, runs=2)

    offered = float(re.search(r"20 days can find one of (\S+)%", planned(0.1).recommendation)[1])
    assert planned(f"{offered}%").is_feasible and not planned(f"{offered - 1}%").is_feasible


def test_the_records_have_the_keys_that_their_types_declare():
    plan = aw.plan(0.1, effect=0.5, **SMALL)
    assert plan["classical"].keys() == Design.__required_keys__
    assert plan["equal"].keys() <= Design.__annotations__.keys()


def test_the_result_depends_on_the_seed_alone():
    alone = aw.plan([0.1, 0.15], **SMALL, threads=1).to_dict()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert aw.plan([0.1, 0.15], **SMALL, executor=pool).to_dict() == alone
    assert aw.plan([0.1, 0.15], **SMALL, seed=1).designs != alone["designs"]


@pytest.mark.study
def test_the_command_on_a_dask_cluster_that_loses_a_worker(command):
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    arguments = ("--arms", "10%,11%", "--per-period", "1,000", "--periods", 30, "--runs", 600, "--json")
    with LocalCluster(**options) as cluster, Client(cluster) as client, ThreadPoolExecutor(1) as background:
        workers = client.run(os.getpid)
        planning = background.submit(command, "plan", *arguments, "--scheduler", cluster.scheduler_address, check=False)
        busy = []
        while not busy and not planning.done():
            time.sleep(0.02)
            busy = [worker for worker, tasks in client.processing().items() if tasks]
        os.kill(workers[busy[0]], signal.SIGKILL)
        done = planning.result()
    with options_labelled({"final": "--final", "goal": "--goal"}):  # The advice names an option.
        assert json.loads(done.stdout) == aw.plan([0.1, 0.11], per_period=1000, periods=30, runs=600).to_dict()


def test_a_period_is_a_day_unless_stated():
    def first_verdict(**options):
        return aw.plan([0.1, 0.5], per_period=2000, periods=20, runs=20, **options)["learn"]["median_periods"]

    assert [first_verdict(), first_verdict(period_length="12h"), first_verdict(min_duration=0)] == [7, 14, 1]
    assert "min_duration=0" in aw.plan([0.1, 0.5], per_period=2000, periods=5, runs=20).recommendation


def test_arms_named_after_their_prices_get_them():
    plan = aw.plan({"$19": 0.1, "$9": 0.1}, values=[9, 19], per_period=100, periods=8, runs=20)
    assert plan.to_dict()["values"] == [19, 9]
