"""Rewards that come late, are replayed or refunded, or belong to a user with several decisions."""

import itertools
import tempfile
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import armwise as aw
from armwise.live.errors import NotWarmError
from armwise.live.requests import deciding
from armwise.live.requests.messages import Decide, Decision, Link, Receipt, Reward
from armwise.live.store import Store
from armwise.live.store.history import History

DAY = 86_400


def sums(experiment, *names):
    blocks = experiment.store.read(experiment.name, History).blocks
    return [getattr(blocks, name).sum(axis=0).tolist() for name in names]


@pytest.mark.parametrize("metric", ["revenue", "rating", "cost"])
def test_an_amount_must_be_given(create_in_file, metric):
    experiment = create_in_file(metric=metric)
    decision = experiment.decide("u")
    for send in (lambda: experiment.reward(decision), lambda: experiment.reward_many([decision])):
        with pytest.raises(aw.InputError, match="give the amount"):
            send()


def test_a_replay_after_an_outage_loses_nothing(create, clock):
    experiment = create()
    decisions = experiment.decide_many(range(5), ["a"])
    then = datetime.fromtimestamp(clock.now + 60, UTC)
    clock.advance(days=3)
    assert experiment.reward(decisions[0]).late
    for decision, at in zip(decisions, [then, then.timestamp(), then.isoformat(), "1800000060"], strict=False):
        assert experiment.reward(decision, at=at) == Receipt(decision.id, counted=True)
        assert experiment.reward(decision) == Receipt(decision.id, counted=False, repeat=True)
    assert experiment.reward(decisions[4], at=clock.now - DAY).late
    assert sums(experiment, "total", "late", "late_total") == [[4, 0], [1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("at", "cause"),
    [
        ("2027-01-15 08:00", "no time zone"),
        ("yesterday", "must be a time"),
        (float("nan"), "must be a time"),
        (True, "must be a time"),
        (1_800_000_000_000, "in the future"),
        (10**400, "in the future"),
        (1_800_000_000 - 3600, "before the decision"),
    ],
)
def test_a_time_that_cannot_be_right_is_refused(create_in_file, at, cause):
    experiment = create_in_file()
    with pytest.raises(aw.InputError, match=cause):
        experiment.reward(experiment.decide("u"), at=at)


@given(
    st.sampled_from(["conversion", "revenue", "rating"]),
    st.lists(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 4)), max_size=6), max_size=4),
)
def test_sums_match_a_plain_model_for_any_delays_before_and_after_a_longer_window(metric, batches):
    def value(unit, event):
        return (unit + event) % 2 if metric == "conversion" else unit - 1.5 * event

    def expected(days):
        events = sorted({(unit, event) for unit, event, delay in itertools.chain(*batches) if delay <= days})
        combine = {"conversion": max, "revenue": sum, "rating": np.mean}[metric]
        found = [combine([value(*item) for item in items]) for _, items in itertools.groupby(events, lambda i: i[0])]
        return [len(found), sum(found), sum(each**2 for each in found), max(map(abs, found), default=0)]

    now = [1e9]
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "a.db"), clock=lambda: now[0]) as store:
        experiment = aw.Experiment.create(store, "x", ["a", "b"], metric=metric)
        experiment.decide_many(range(4), ["a"])
        now[0] += 5 * DAY
        for batch in batches:
            store.run([Reward("x", None, value(u, event), u, event, 1e9 + delay * DAY) for u, event, delay in batch])
        for days in (1, 3):
            experiment.set_window(days * DAY)
            counted = np.array(sums(experiment, "answered", "total", "squares", "largest"))[:, 0]
            late = np.array(sums(experiment, "late_answered", "late_total", "late_squares"))[:, 0]
            assert [*counted[:3], abs(counted[3])] == pytest.approx(expected(days), abs=1e-9)
            assert counted[:3] + late == pytest.approx(expected(5)[:3], abs=1e-9)


def test_a_longer_window_takes_in_late_refunds(create, clock):
    experiment = create(metric="revenue")
    experiment.reward_many(experiment.decide_many(["u", "v"], ["a"]), [50, 20])
    clock.advance(days=3)
    assert experiment.reward(unit="u", value=-50, event="refund").late
    assert sums(experiment, "total", "late_total", "late_squares") == [[70, 0], [-50, 0], [-2500, 0]]
    experiment.set_window("7d")
    assert sums(experiment, "total", "largest", "late", "late_total") == [[20, 0], [20, 0], [0, 0], [0, 0]]


def test_a_refunded_order_leaves_no_warning_about_one_large_value(create):
    experiment = create(metric="revenue", shares=[0.5, 0.5])
    experiment.reward_many(experiment.decide_many(range(90)), [20 + unit % 7 for unit in range(90)])
    before = experiment.status().to_dict()["warnings"]
    experiment.reward(unit=3, value=100_000, event="order")
    assert experiment.status().to_dict()["warnings"] != before
    experiment.reward(unit=3, value=-100_000, event="refund")
    assert experiment.status().to_dict()["warnings"] == before
    assert sums(experiment, "largest") == [[26, 26]]


@pytest.mark.parametrize(("named", "inferred"), [("phone", 0), ("user", 30)])
def test_an_order_stays_in_the_arm_of_the_device_that_logged_in(create, named, inferred):
    experiment = create(metric="revenue")
    experiment.decide("laptop", ["a"])
    experiment.link("laptop", "user")
    experiment.reward(unit="user", value=5, event="first")
    phone = experiment.decide("phone", ["b"])
    for _ in range(2):
        experiment.link("phone", "user")
    assert experiment.reward(unit=named, value=30, event="second") == Receipt(phone.id, counted=True)
    for unit in ("laptop", "phone", "user"):
        assert experiment.reward(unit=unit, value=5, event="first").repeat
        assert experiment.reward(unit=unit, value=30, event="second").repeat
    experiment.reward(unit="laptop", value=2, event="third")
    assert sums(experiment, "units", "total", "crossed", "inferred_total") == [[1, 1], [7, 30], [0, 1], [0, inferred]]


def test_a_users_reward_goes_to_a_decision_whose_window_holds_it(create, clock):
    experiment = create()
    experiment.decide("old cookie", ["b"])
    clock.advance(days=2)
    user = experiment.decide("user", ["a"])
    clock.advance(seconds=1000)
    experiment.decide("phone", ["b"])
    for anonymous in ("phone", "old cookie"):
        experiment.link(anonymous, "user")
    assert experiment.reward(unit="user", at=clock.now - 500) == Receipt(user.id, counted=True)


def test_accounts_that_are_merged_keep_all_their_decisions(create):
    experiment = create(metric="revenue")
    experiment.decide_many(["c1", "u1", "c2", "u2"], ["a"])
    experiment.reward(unit="c1", value=9, event="order")
    for anonymous, user in ("c1", "u1"), ("c2", "u2"), ("u1", "u2"):
        experiment.link(anonymous, user)
    assert all(experiment.reward(unit=unit, value=9, event="order").repeat for unit in ("c1", "u1", "c2", "u2"))
    assert sums(experiment, "total", "crossed") == [[9, 0], [3, 0]]


@pytest.mark.parametrize("buyer", ["cookie", "user on the new device", "user on the old device"])
def test_an_arm_that_leads_to_logins_neither_wins_nor_loses_by_them(create_in_file, clock, tmp_path, buyer):
    """The arms sell equally, but only b asks returning users to log in."""
    experiment, random = create_in_file(shares=[0.5, 0.5], min_duration=0), np.random.default_rng(0)
    users = range(10_000)
    experiment.decide_many([f"u{user}" for user in users])
    logs_in = [decision.arm == "b" for decision in experiment.decide_many([f"c{user}" for user in users])]
    experiment.store.run([Link("test", f"c{user}", f"u{user}") for user in users if logs_in[user]])
    as_user = {"cookie": [False] * len(users), "user on the new device": logs_in}.get(buyer, [True] * len(users))
    experiment.reward_many(units=[f"{'cu'[as_user[user]]}{user}" for user in users if random.random() < 0.2])
    clock.advance(days=8)
    units, total, inferred = map(np.array, sums(experiment, "units", "total", "inferred_total"))
    fair = total - inferred if buyer == "user on the old device" else total
    assert abs(np.diff(fair / units)) < 0.012  # Three standard errors.
    assert experiment.status().winner is None
    experiment.export(tmp_path / "log.parquet")
    assert aw.analyze(tmp_path / "log.parquet").winner is None


def test_long_work_for_one_experiment_holds_up_no_other(store, create, monkeypatch):
    create(name="quick"), create(name="slow")
    done, decide = [], deciding.decide

    def slow_at_first(ledger, *arguments):
        if ledger.name == "slow" and not done:
            raise NotWarmError(lambda: done.append(store.run([Decide("quick", "meanwhile")])))
        return decide(ledger, *arguments)

    monkeypatch.setattr(deciding, "decide", slow_at_first)
    requests = [Decide("slow", "u"), Decide("quick", "u")]
    answers = store.submit(requests).result()
    assert [type(answer) for answer in answers] == [NotWarmError, Decision]
    assert store.finish(requests, answers) == store.run(requests)
    assert create(name="quick").describe()["decisions"] == 2


@pytest.mark.parametrize("login", [False, True])
@pytest.mark.parametrize(("wait", "gives_time"), [(60, False), (7200, True)])
def test_a_conversion_that_is_sent_again_after_a_link_counts_once(create_in_file, clock, login, wait, gives_time):
    experiment = create_in_file()
    experiment.decide("user", ["a"])
    if login:
        experiment.decide("tablet", ["a"])
        experiment.link("tablet", "user")
    clock.advance(seconds=10)
    happened, first = clock.now, experiment.reward(unit="user")
    clock.advance(seconds=wait)
    experiment.decide("phone", ["b"])
    experiment.link("phone", "user")
    for _ in range(2):
        again = experiment.reward(unit="user", at=happened if gives_time else None)
        assert again == Receipt(first.decision, counted=False, repeat=True)
    assert sums(experiment, "total") == [[1, 0]]


@pytest.mark.parametrize("gives_time", [False, True])
def test_a_conversion_between_a_decision_and_its_link_counts_once(create_in_file, clock, gives_time):
    experiment = create_in_file()
    experiment.decide("user", ["a"])
    experiment.decide("phone", ["b"])
    clock.advance(seconds=10)
    happened = clock.now
    experiment.reward(unit="user")
    experiment.link("phone", "user")
    clock.advance(days=0.5)
    assert experiment.reward(unit="user", at=happened if gives_time else None).repeat
    assert sums(experiment, "total") == [[1, 0]]


def test_a_buyer_who_returns_on_another_device_converts_there_too(create_in_file, clock):
    """Or an arm that leads to logins would lose its returning buyers."""
    experiment = create_in_file()
    experiment.reward(experiment.decide("user", ["a"]))
    clock.advance(days=0.5)
    phone = experiment.decide("phone", ["b"])
    experiment.link("phone", "user")
    assert experiment.reward(unit="user") == Receipt(phone.id, counted=True)


def test_buyers_who_are_taken_for_repeats_make_no_winner(create_in_file, clock):
    """Every buyer buys on both devices within minutes, and only b asks the second to log in."""
    experiment = create_in_file(shares=[0.5, 0.5], min_duration=0)
    experiment.decide_many([f"u{number}" for number in range(3000)])
    phones = experiment.decide_many([f"c{number}" for number in range(3000)])
    buyers = range(0, 3000, 3)
    experiment.reward_many(units=[f"u{number}" for number in buyers])
    logins = {number for number in buyers if phones[number].arm == "b"}
    for number in logins:
        experiment.link(f"c{number}", f"u{number}")
    experiment.reward_many(units=[f"{'u' if number in logins else 'c'}{number}" for number in buyers])
    clock.advance(days=8)
    assert experiment.status().winner is None


@pytest.mark.parametrize("at", ["2027-01-15 08:00:00 UTC", "2027-01-15t08:00:00.000000000z", Decimal("1800000000.0")])
def test_a_time_is_read_as_pipelines_write_it(create_in_file, clock, at):
    experiment = create_in_file(window="1m")
    decision = experiment.decide("u")
    clock.advance(days=1)
    assert experiment.reward(decision, at=at).counted
