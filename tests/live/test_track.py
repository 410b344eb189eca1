"""`Experiment(goal="track")`, with made-up visitors."""

import json
from collections import Counter, defaultdict, deque

import numpy as np
import polars as pl
import pytest

import armwise as aw
from armwise.live.allocation.waiting import Waiting
from armwise.live.errors import ConflictError
from armwise.live.store import Store
from armwise.models.tracker import Tracker


@pytest.fixture
def visit(clock):
    """Sends a batch of visitors for each period, whose rewards are reported `delay` batches later."""
    random = np.random.default_rng(1)

    def send(experiment, rates, periods, size=1000, eligible=None, delay=0, amount=None, queue=None):
        served, queue = [], deque() if queue is None else queue
        for _ in range(periods):
            decisions = experiment.decide_many([None] * size, eligible)
            served.append(Counter(decision.arm for decision in decisions))
            queue.append(
                [each for each, draw in zip(decisions, random.random(size), strict=True) if draw < rates[each.arm]]
            )
            clock.advance(seconds=600)
            if len(queue) > delay:
                won = queue.popleft()
                experiment.reward_many(won, amount and [amount(each.arm, random) for each in won])
        return served

    return send


def shares(experiment):
    return {arm["arm"]: arm["next_share"] for arm in experiment.status().arms}


def test_the_store_gives_the_shares_of_the_policy_itself(create, clock):
    experiment, tracker, random = (
        create(["a", "b", "c"], goal="track"),
        Tracker(["a", "b", "c"]),
        np.random.default_rng(0),
    )
    for _ in range(12):
        decisions = experiment.decide_many([None] * 1000)
        assert all(each.probability == pytest.approx(tracker.shares()[each.arm]) for each in decisions[:50])
        won = [each for each in decisions if random.random() < {"a": 0.05, "b": 0.07, "c": 0.04}[each.arm]]
        experiment.reward_many(won)
        tracker.absorb(Counter(each.arm for each in decisions), Counter(each.arm for each in won))
        clock.advance(seconds=60)
    assert shares(experiment) == pytest.approx(tracker.shares())


def test_a_status_just_after_a_batch_of_late_rewards_sees_no_rise(create_in_file, clock):
    experiment, sent = create_in_file(goal="track"), deque([[]] * 2)
    for _ in range(40):
        clock.advance(seconds=900)
        sent.append(experiment.decide_many([None] * 1000)[::20])
        experiment.reward_many(sent.popleft())
    status = experiment.status()
    assert max(arm["now"] for arm in status.arms) == pytest.approx(0.05, rel=0.2)
    assert not [shift for shift in status.shifts[-1:] if shift["arm"] is None]


def test_the_status_says_who_leads_what_changed_and_the_gain(create, visit, clock):
    experiment = create(goal="track")
    assert experiment.status().leader is None and "No arm leads yet" in experiment.status().summary()
    served = visit(experiment, {"a": 0.10, "b": 0.05}, 20)
    fell_at = clock.now
    served += visit(experiment, {"a": 0.02, "b": 0.05}, 15)
    status = experiment.status()
    assert (status.leader, status.verdict, status.winner, status.decision) == ("b", "continue", None, "continue")
    fall = next(shift for shift in status.shifts if (shift["arm"], shift["kind"]) == ("a", "fell"))
    assert abs(np.datetime64(fall["since"][:19]).astype(int) - fell_at) <= 600
    assert status.gain["mean"] == pytest.approx(status.rewards / 35_000)
    assert status.gain["equal_mean"] == pytest.approx((20 * 0.075 + 15 * 0.035) / 35, rel=0.15)
    assert {arm["arm"]: arm["decisions"] for arm in status.arms} == sum(served, Counter())
    assert status.pending == 35_000 - status.rewards
    assert "stop" not in status.summary().lower() and json.dumps(status.to_dict(), allow_nan=False)
    clock.advance(days=2)
    assert experiment.status().pending == 0


def test_a_dud_costs_no_more_in_an_old_experiment(create_in_file, visit):
    rates, costs = {"a": 0.10, "b": 0.08, "dud": 0.02}, []
    for age in (4, 150):
        experiment = create_in_file(name=f"aged-{age}", goal="track")
        visit(experiment, rates, age, 500)
        experiment.add_arm("dud")
        served = visit(experiment, rates, 20, 500)
        assert served[0]["dud"] > 20
        costs.append(sum(each["dud"] for each in served))
    assert costs[1] < 600 and costs[1] < 2 * costs[0]


def test_late_rewards_do_not_make_a_new_arm_look_bad(create_in_file, visit):
    experiment, queue, rates = create_in_file(goal="track"), deque(), {"a": 0.08, "b": 0.05, "new": 0.14}
    visit(experiment, rates, 40, 500, delay=6, queue=queue)
    experiment.add_arm("new")
    served = visit(experiment, rates, 25, 500, delay=6, queue=queue)
    assert min(each["new"] for each in served[:6]) > 30 and served[-1]["new"] > 400
    assert experiment.status().arms[2]["now"] == pytest.approx(0.14, rel=0.2)


def test_a_fixed_delay_under_heavy_traffic_does_not_make_the_shares_swing(create_in_file, visit):
    experiment = create_in_file(goal="track")
    served = visit(experiment, {"a": 0.10, "b": 0.07}, 60, 3000, delay=5)
    assert min(each["a"] for each in served[30:]) > 2000
    assert not [shift for shift in experiment.status().shifts if shift["kind"] != "took the lead"]


def test_rewards_that_are_still_coming_are_not_taken_for_a_rise(create_in_file, clock):
    random, rates = np.random.default_rng(0), {"a": 0.12, "b": 0.04}
    for run in range(5):
        experiment, arriving = create_in_file(name=f"run-{run}", goal="track"), defaultdict(list)
        for step in range(60):
            for decision in experiment.decide_many([None] * 100):
                if random.random() < rates[decision.arm]:
                    arriving[step + int(random.exponential(8))].append(decision)
            clock.advance(seconds=600)
            experiment.reward_many(arriving.pop(step, []))
        assert not [shift for shift in experiment.status().shifts if shift["kind"] == "rose"]


def test_a_fall_is_reported_where_a_period_outlasts_the_window(create_in_file, clock):
    experiment, random = create_in_file(goal="track", window=60), np.random.default_rng(0)
    for period in range(35):
        rates = {"a": 0.10 if period < 20 else 0.02, "b": 0.05}
        decisions = experiment.decide_many([None] * 1000)
        experiment.reward_many([each for each in decisions if random.random() < rates[each.arm]])
        clock.advance(seconds=3600)
    assert ("a", "fell") in [(shift["arm"], shift["kind"]) for shift in experiment.status().shifts]


def test_a_sharp_delay_keeps_each_periods_units_together():
    waiting = Waiting(units=np.zeros((0, 2, 2)))
    for step in range(60):
        units = np.array([[3000.0 * (step % 2 == 0), 3000.0 * (step % 2)]] * 2)
        due = waiting.step(600, 3000 * step, units, np.full(300 * (step >= 10), 3000 * (step - 10) + 1.0), 86_400)
    assert due[0] == pytest.approx([0, 3000], abs=60)


def test_the_units_due_follow_the_delays_and_the_cohorts_stay_few():
    waiting, random, arriving = Waiting(units=np.zeros((0, 2, 2))), np.random.default_rng(0), {}
    due = []
    for step in range(1500):
        for delay in random.exponential(30, 20).astype(int):
            arriving.setdefault(step + delay, []).append(100 * step + 1)
        units = np.array([[100.0 * (step != 1200), 100.0 * (step == 1200)]] * 2)
        due.append(waiting.step(60, 100 * step, units, np.array(arriving.pop(step, []), float), 86_400)[0, 1])
    expected = 100 * (1 - np.exp(-np.arange(1, 301) / 30))
    assert np.cumsum(due[1200:]) == pytest.approx(expected, abs=4)
    assert len(waiting.ages) < 200


@pytest.mark.parametrize("metric", ["revenue", "rating", "cost"])
def test_amounts(create_in_file, visit, metric):
    experiment = create_in_file(goal="track", metric=metric)
    visit(experiment, {"a": 0.3, "b": 0.3}, 15, 300, amount=lambda arm, random: random.gamma(4, {"a": 5, "b": 8}[arm]))
    best, mean = {"revenue": ("b", 0.3 * 32), "rating": ("b", 32), "cost": ("a", 20)}[metric]
    status = experiment.status()
    assert status.leader == best and shares(experiment)[best] > 0.8
    assert status.arms["ab".index(best)]["now"] == pytest.approx(mean, rel=0.12)
    assert (status.gain["difference"] < 0) == (metric == "cost")


def test_a_refund_is_taken_from_later_orders(create_in_file, visit):
    experiment, rates = create_in_file(goal="track", metric="revenue"), {"a": 0.2, "b": 0.2}
    order = experiment.decide("buyer")
    experiment.reward(order, 300, event="order")
    visit(experiment, rates, 2, 200, amount=lambda *_: 10)
    experiment.reward(order, -300, event="refund")
    visit(experiment, rates, 10, 200, amount=lambda *_: 10)
    status = experiment.status()
    assert status.gain["mean"] * status.gain["units"] == pytest.approx(sum(arm["total"] for arm in status.arms))


def test_values_and_a_floor(create_in_file, visit):
    experiment = create_in_file(goal="track", values=[1, 4], floor=0.2)
    visit(experiment, {"a": 0.10, "b": 0.06}, 10)
    assert experiment.status().leader == "b" and 0.1 < shares(experiment)["a"] < 0.13


def test_an_eligible_set_without_the_leader_prefers_the_next_best(create, visit, tmp_path):
    experiment, rates = create(["a", "b", "c"], goal="track"), {"a": 0.3, "b": 0.15, "c": 0.05}
    visit(experiment, rates, 3, 500)
    served = visit(experiment, rates, 8, 500, eligible=["b", "c"])
    assert served[-1]["b"] > 450 and not served[-1]["a"]
    experiment.export(tmp_path / "log.parquet")
    log = pl.read_parquet(tmp_path / "log.parquet")
    every = log.select(pl.col("^probability:.*$")).to_numpy()
    assert every.sum(1) == pytest.approx(1) and (every[:, 1:] > 0).all()
    assert every[np.arange(len(log)), log["arm_index"]] == pytest.approx(log["probability"].to_numpy())


def test_arms_that_came_and_went_take_no_room_and_keep_their_names(create, visit, clock, tmp_path):
    experiment = create(["house", "0"], goal="track", window="1h")
    rates, served = {"house": 0.1} | {str(n): 0.1 + 0.1 * (n % 2) for n in range(9)}, []
    for number in range(1, 9):
        served += visit(experiment, rates, 3, 300)
        experiment.add_arm(str(number))
        experiment.retire(str(number - 1))
    served += visit(experiment, rates, 3, 300)
    totals, status = sum(served, Counter()), experiment.status()
    assert len(status.arms) == 3 and all(arm["decisions"] == totals[arm["arm"]] for arm in status.arms)
    assert not experiment.rebuild(check=True).differences

    experiment.retire("0")
    assert experiment.decide(eligible=["0", "8"]).arm == "8"
    totals["8"] += 1
    for refused in (experiment.add_arm, experiment.resume):
        with pytest.raises(ConflictError, match="retired for good"):
            refused("0")
    assert not create(["house", "0"], goal="track", window="1h").is_new

    clock.advance(days=1)
    experiment.export(path := tmp_path / "log.csv")
    log = pl.read_csv(path, schema_overrides={"arm": pl.String})
    assert Counter(log["arm"]) == totals and log["reward"].sum() == status.rewards
    assert log.filter(arm="3")["probability:3"].to_list() == log.filter(arm="3")["probability"].to_list()
    assert not log.filter(arm="3")["probability:1"].sum()
    result = aw.analyze(path)
    assert (
        result.leader in ("house", "8") and set(result.next_shares) >= {"house", "8"} and "3" not in result.next_shares
    )
    assert aw.evaluate(path, "uniform").value == pytest.approx(0.1 + 0.05 * 4 / 9, abs=0.03)


def test_a_new_arm_inherits_nothing_with_its_position(create, clock):
    experiment = create(["house", "old"], goal="track", sticky="forever")
    experiment.force("tester", "old")
    first = experiment.decide("visitor", ["old"])
    experiment.retire("old")
    experiment.add_arm("new")
    assert experiment.decide("tester").arm == "house" and experiment.lookup("visitor") is None
    assert experiment.reward(first).counted
    again = experiment.decide("visitor", ["new"])
    assert again.id != first.id and not again.fallback
    status = experiment.status()
    assert (status.rewards, status.arms[1]["rewards"], status.arms[1]["decisions"]) == (1, 0, 1)
    assert experiment.forget("visitor").decisions == 2 and not experiment.rebuild(check=True).differences


def test_rebuild_mends_the_totals(create, visit, store):
    experiment = create(goal="track")
    visit(experiment, {"a": 0.1, "b": 0.1}, 2, 200)
    before = experiment.status().rewards
    store.write("test", lambda ledger: ledger.connection.execute("UPDATE armwise_sums SET rewards = 0"))
    assert experiment.rebuild().differences and experiment.status().rewards == before


def test_a_visit_after_the_window_is_a_new_decision(create_in_file, clock):
    experiment = create_in_file(goal="track", window="1h")
    first = experiment.decide("visitor")
    assert experiment.decide("visitor").id == first.id
    clock.advance(seconds=3600)
    assert experiment.decide("visitor").id != first.id


def test_pausing_rolling_out_and_traffic(create_in_file, visit):
    experiment, rates = create_in_file(["a", "b", "c"], goal="track"), {"a": 0.3, "b": 0.15, "c": 0.02}
    visit(experiment, rates, 4, 400)
    experiment.pause("a")
    assert visit(experiment, rates, 4, 400)[-1]["b"] > 350 and experiment.status().leader == "b"
    experiment.resume("a")
    experiment.roll_out("c")
    assert visit(experiment, rates, 2, 400)[-1] == {"c": 400} and shares(experiment)["c"] == 1
    experiment.roll_out(None)
    assert visit(experiment, rates, 2, 400)[-1]["a"] > 350
    before = experiment.status().decisions
    experiment.set_traffic(0.25)
    visit(experiment, rates, 1, 400)
    assert 60 < experiment.status().decisions - before < 140


def test_silence_ends_a_period_too(create_in_file, visit):
    experiment = create_in_file(goal="track")
    visit(experiment, {"a": 0.5, "b": 0.01}, 20, 100)
    assert visit(experiment, {"a": 0.0, "b": 0.0}, 12, 100) and experiment.status().arms[0]["now"] < 0.1


def test_rewards_that_do_not_count_end_no_period(create_in_file):
    experiment = create_in_file(goal="track")
    for _ in range(5):
        experiment.decide_many([None] * 200)
        experiment.reward(unit="stranger")
    assert experiment.status().to_dict()["periods"] == 1


def test_zeros_before_the_first_success_count(create_in_file):
    experiment = create_in_file(goal="track")
    for value in (0, 0, 1):
        experiment.reward_many(experiment.decide_many([None] * 100), [value] * 100)
    assert experiment.status().gain["mean"] == pytest.approx(1 / 3)


def test_two_processes_take_the_same_steps(location, clock, visit):
    with Store(location, clock=clock, seed=0) as one, Store(location, clock=clock, seed=1) as other:
        handles = [aw.Experiment.create(each, "test", ["a", "b"], goal="track") for each in (one, other)]
        for turn in range(10):
            visit(handles[turn % 2], {"a": 0.1, "b": 0.3}, 1, 300)
        status = handles[0].status()
        assert status.gain["units"] == 3000 and status.gain["mean"] == pytest.approx(status.rewards / 3000)


@pytest.mark.parametrize("option", [{"metrics": {"refund": {"guardrail": "+5%"}}}, {"effect": 0.05}, {"segment": "os"}])
def test_what_needs_a_verdict_is_refused(create_in_file, option):
    with pytest.raises(aw.InputError, match="the goal track gives none"):
        create_in_file(goal="track", **option)
