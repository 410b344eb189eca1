import pytest

import armwise as aw
from armwise.live.errors import ConflictError, UnknownError


def test_adding_an_arm_keeps_the_history_of_the_others(create, converting):
    experiment = create()
    converting(experiment, a=(30, 500), b=(40, 500))
    experiment.add_arm("c")
    experiment.add_arm("c")
    arms = experiment.status().arms
    assert [(arm["arm"], arm["total"], arm["trials"]) for arm in arms] == [("a", 30, 500), ("b", 40, 500), ("c", 0, 0)]
    assert sum(decision.arm == "c" for decision in experiment.decide_many(range(100))) > 15


def test_a_new_arm_is_compared_only_on_the_periods_that_it_ran(create_in_file, traffic, clock):
    experiment = create_in_file()
    traffic(experiment, dict.fromkeys("ab", 0.02), 5_000, 500)
    experiment.add_arm("c")
    traffic(experiment, dict.fromkeys("abc", 0.3), 3_000, 500)
    clock.advance(days=2)
    status = experiment.status()
    assert status.arms[2]["mean"] > 1.5 * status.arms[0]["mean"]
    assert status.verdict == "continue"


def test_an_arm_shown_worse_stays_dropped_when_arms_are_added(create_in_file, traffic, clock):
    experiment = create_in_file()
    while experiment.status().winner is None:
        traffic(experiment, {"a": 0.1, "b": 0.2}, 20, 20)
        clock.advance(days=2)
    for arm in "cdefgh":
        experiment.add_arm(arm)
    status = experiment.status()
    assert (status.verdict, status.arms[0]["next_share"]) == ("continue", 0.05)


def test_pausing_and_retiring(create):
    experiment = create(["a", "b", "c"])
    decision = experiment.decide("u", ["c"])
    experiment.pause("a")
    experiment.retire("c")
    assert {(each.arm, each.probability) for each in experiment.decide_many(range(30))} == {("b", 1)}
    assert experiment.reward(decision).counted
    assert experiment.status().verdict == "continue"
    experiment.resume("a")
    assert {each.arm for each in experiment.decide_many(range(30, 130))} == {"a", "b"}
    assert [arm["state"] for arm in experiment.status().arms] == ["active", "active", "retired"]


def test_pausing_the_winner_serves_the_arm_that_it_beat(create_in_file, traffic, clock):
    experiment = create_in_file(min_duration=0)
    traffic(experiment, {"a": 0.05, "b": 0.5}, 1_000)
    clock.advance(days=2)
    experiment.add_arm("c")
    experiment.retire("c")
    assert experiment.status().winner == "b"
    experiment.pause("b")
    assert (experiment.decide("new").arm, experiment.decide("new").probability) == ("a", 1)
    assert (experiment.status().winner, experiment.status().headline) == (None, "Continue: the best arm, b, is paused.")
    assert [arm["status"] for arm in experiment.status().arms] == ["contending", "paused", "retired"]
    experiment.resume("b")
    assert experiment.status().winner == "b"


def test_withdrawing_the_winner_crowns_no_untested_arm(create_in_file, traffic, clock):
    experiment = create_in_file(min_duration=0)
    traffic(experiment, {"a": 0.05, "b": 0.5}, 1_000)
    clock.advance(days=2)
    assert experiment.status().winner == "b"
    experiment.add_arm("c")
    experiment.retire("b")
    assert experiment.status().winner is None
    assert {decision.arm for decision in experiment.decide_many(range(60))} == {"a", "c"}


def test_a_roll_out_serves_everyone_and_can_be_undone(create):
    experiment = create()
    before = experiment.decide_many(range(60))
    experiment.roll_out("b")
    after = experiment.decide_many(range(80))
    assert {decision.arm for decision in after} == {"b"}
    assert [decision.fallback for decision in after[:60]] == [decision.arm == "a" for decision in before]
    assert experiment.decide("cannot have b", ["a"]).arm == "a"
    assert [arm["next_share"] for arm in experiment.status().arms] == [0, 1]
    experiment.roll_out(None)
    assert experiment.decide_many(range(60)) == before


def test_a_new_arm_takes_its_part_of_a_fixed_split(create):
    experiment = create(shares=[75, 25])
    experiment.add_arm("c", share=0.2)
    assert experiment.describe()["shares"] == pytest.approx([0.6, 0.2, 0.2])


def test_edits_that_make_no_sense_are_refused_and_change_nothing(create):
    experiment = create(["a", "b", "c"], values=[1, 2, 3])
    experiment.retire("c")
    experiment.pause("b")
    before = experiment.describe()
    for edit, error, message in [
        (lambda: experiment.pause("a"), ConflictError, "last active"),
        (lambda: experiment.pause("z"), UnknownError, "Unknown arm"),
        (lambda: experiment.resume("c"), ConflictError, "for good"),
        (lambda: experiment.add_arm("c", 3), ConflictError, "new name"),
        (lambda: experiment.add_arm("d"), aw.InputError, "value"),
        (lambda: experiment.add_arm("d", 1, share=0.1), aw.InputError, "fixed split"),
        (lambda: experiment.roll_out("b"), ConflictError, "paused"),
        (lambda: experiment.set_shares([1, 0, 0]), ConflictError, "its own shares"),
    ]:
        with pytest.raises(error, match=message):
            edit()
    assert experiment.describe() == before


@pytest.mark.parametrize("rows_under_lock", [1_000, 0])
def test_a_roll_out_is_served_by_a_process_that_lacks_the_policy(create, traffic, monkeypatch, rows_under_lock):
    experiment = create(policy="thompson")
    traffic(experiment, {"a": 0.1, "b": 0.1}, 100)
    experiment.roll_out("b")
    monkeypatch.setattr("armwise.live.allocation.policy.registry", {})
    monkeypatch.setattr("armwise.live.allocation.advancing.MOST_ROWS_UNDER_LOCK", rows_under_lock)
    assert {decision.arm for decision in experiment.decide_many(range(300))} == {"b"}
    experiment.roll_out(None)
    with pytest.raises(ConflictError, match="not defined in this process"):
        experiment.decide("new")


@pytest.mark.parametrize("stop", ["retire", "pause"])
def test_a_new_arm_gets_only_its_share_where_the_others_had_none(create_in_file, stop):
    experiment = create_in_file(shares=[1, 0])
    getattr(experiment, stop)("a")
    experiment.add_arm("c", share=0.1)
    chances = {decision.arm: decision.probability for decision in experiment.decide_many(range(200))}
    assert chances == pytest.approx({"b": 0.9, "c": 0.1})


def test_another_spelling_of_a_number_adds_no_arm(create_in_file):
    experiment = create_in_file([9.9, 19.9])
    experiment.add_arm("9.90")
    assert experiment.describe()["arms"] == ["9.9", "19.9"]
