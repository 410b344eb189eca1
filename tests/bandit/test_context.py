"""`Bandit` with context, and from a table of history."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

import armwise as aw

PHONE, DESK = {"age": 40, "device": "phone"}, {"age": 40, "device": "desk"}


@pytest.fixture
def history():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"variant": random.choice(["a", "b"], 600), "device": random.choice(["phone", "desk"], 600)})
    suited = (table.variant == "b") == (table.device == "phone")
    return table.assign(age=random.uniform(18, 80, 600).round(1), clicked=(random.random(600) < 0.1 + 0.5 * suited) * 1)


def assert_knows_who_suits_whom(bandit):
    assert bandit.probabilities(PHONE)["b"] > 0.99
    assert bandit.probabilities(DESK)["a"] > 0.99


def test_batches_of_every_form_agree_with_single_calls(history):
    frame = history[["age", "device"]].rename_axis("user")
    records = frame.to_dict("records")
    single = aw.Bandit(["a", "b"], "linear-thompson", seed=0)
    for arm, reward, context in zip(history.variant, history.clicked, records, strict=True):
        single.update(arm, reward, context)
    chosen = [single.choose(context) for context in records]
    for contexts in (records, frame, frame.to_dict("list"), pl.DataFrame(records)):
        batch = aw.Bandit(["a", "b"], "linear-thompson", seed=0)
        batch.update_many(history.variant, history.clicked, contexts)
        assert batch.predict(frame.iloc[0])["a"] == pytest.approx(single.predict(records[0])["a"])
        assert batch.choose_many(contexts) == chosen
        assert batch.probabilities_many(contexts)[5].tolist() == list(batch.probabilities(records[5]).values())


def test_arrays_lists_and_tuples_with_gaps_or_text():
    random = np.random.default_rng(0)
    bandits = [aw.Bandit(2, "linucb", rewards="normal") for _ in range(4)]
    for turn, x in enumerate(random.normal(size=(300, 2))):
        x[1] = np.nan if turn % 150 == 0 else x[1]
        forms = (x, x.tolist(), (x[0], None if np.isnan(x[1]) else x[1]), ["same", *x])
        for bandit, context in zip(bandits, forms, strict=True):
            bandit.update(turn % 2, 5 + x[0] * (turn % 2), context)
    for bandit, context in zip(bandits, ([2, 0], [2, np.nan], np.array([2, 0]), ["same", 2, 0]), strict=True):
        assert bandit.predict(context)[1]["mean"] == pytest.approx(7, abs=0.05)


def test_unseen_categories_and_missing_keys_get_a_choice_and_change_nothing(history):
    bandit = aw.Bandit.from_history(history, context=["age", "device"], seed=0)
    before = bandit.to_dict()
    for context in ({}, {"device": "watch"}, {"age": None, "town": "Oslo"}):
        assert 0.01 < bandit.probabilities(context)["a"] < 0.99
    assert bandit.to_dict() == before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda bandit: bandit.choose(), "needs one here too"),
        (lambda bandit: bandit.update(0, 1), "needs one here too"),
        (lambda bandit: bandit.update_many([0], [1]), "needs one here too"),
        (lambda bandit: bandit.choose_many(3), "needs one here too"),
        (lambda bandit: bandit.choose([1, 2, 3]), "list of 3 values, but each earlier one was a list of 2"),
        (lambda bandit: bandit.choose({"a": 1}), "is a dict"),
        (lambda bandit: bandit.choose_many(np.ones((4, 3))), "list of 3 values"),
        (lambda bandit: bandit.choose_many(np.ones(2)), "position 0"),
        (lambda bandit: bandit.update(0, 1, [1, np.inf]), "infinite"),
        (lambda bandit: bandit.update(0, [1, 2], 1), "must be a dict"),
        (lambda bandit: bandit.update(0, 0.5, [1, None]), "reward 0.5"),
        (lambda bandit: bandit.update(7, 1, [1, None]), "Unknown arm 7"),
        (lambda bandit: bandit.update_many([0, 1], [1, 2], [[1, None], [1, 2]]), "at position 1"),
        (lambda bandit: bandit.update_many([0, 1], [1, 1], [[1, None], [1]]), "At position 1"),
        (lambda bandit: bandit.update_many([0, 1], [1, 1], [[1, None]]), "2 rewards but 1 contexts"),
        (lambda bandit: bandit.absorb([1, 1], [1, 1]), "which contexts"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(call, cause):
    bandit = aw.Bandit(2, "linucb", seed=0)
    bandit.update(0, 1, [1, 2])
    before = bandit.to_dict()
    with pytest.raises(aw.InputError, match=cause):
        call(bandit)
    assert bandit.to_dict() == before


def test_a_context_too_wide_for_the_arms_is_refused_and_the_bandit_goes_on():
    bandit = aw.Bandit(2000, "linucb")
    for call in (bandit.choose, lambda context: bandit.update(0, 1, context)):
        for context in (np.ones(1000), dict.fromkeys(range(1000), 1)):
            if call == bandit.choose and isinstance(context, dict):
                continue
            with pytest.raises(aw.InputError, match="over 1 GB"):
                call(context)
    bandit.update(0, 1, {"a": 1})
    assert bandit.statistics()[0]["pulls"] == 1


def test_without_any_context_a_linear_policy_is_a_plain_one():
    bandit = aw.Bandit(2, "linear-thompson", seed=0)
    for _ in range(100):
        arm = bandit.choose()
        bandit.update(arm, arm)
    assert bandit.probabilities()[1] > 0.99


class FollowTheHint(aw.Policy):
    contextual = True

    def score(self, arm, now):
        return now.context[now.position]


def test_a_users_own_policy_reads_the_numbers_as_given():
    bandit = aw.Bandit(["a", "b"], FollowTheHint())
    assert bandit.choose([1, 2]) == "b"
    bandit.update("b", 1, [1, 2])
    assert bandit.probabilities([5, 2]) == {"a": 1, "b": 0}
    assert bandit.choose_many(np.eye(2)) == ["a", "b"]
    for context in ({"a": 1}, [1, None], None):
        with pytest.raises(aw.InputError):
            bandit.choose(context)


@pytest.mark.parametrize("policy", ["thompson", "linear-thompson"])
def test_threads_lose_nothing_and_keep_their_own_contexts(policy):
    bandit, interval = aw.Bandit(2, policy, seed=0, rewards="normal"), sys.getswitchinterval()

    def work(thread):
        for turn in range(1500):
            context = {"thread": f"t{thread}", f"k{turn // 300}": 1} if bandit.policy.contextual else None
            bandit.choose(context)
            bandit.update(turn % 2, thread, context)
            if turn % 100 == 0:
                assert sum(bandit.probabilities(context).values()) == pytest.approx(1)
                json.dumps(bandit.to_dict())

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert list(bandit.statistics().values()) == [{"pulls": 3000, "total": 4500, "mean": 1.5}] * 2
    for thread in range(4 * bandit.policy.contextual):
        assert bandit.predict({"thread": f"t{thread}", "k4": 1})[0]["mean"] == pytest.approx(thread, abs=0.005)


def test_history_from_frames_and_files(history, tmp_path):
    history.loc[:20, "age"] = None
    history.to_csv(tmp_path / "past.csv", index=False, sep=";", decimal=",")
    expected = aw.Bandit.from_history(history, context=["age", "device"])
    assert_knows_who_suits_whom(expected)
    for data in (tmp_path / "past.csv", history.to_dict("list"), history.to_dict("records")):
        found = aw.Bandit.from_history(data, context="Age, Device")
        assert found.predict(PHONE)["a"] == pytest.approx(expected.predict(PHONE)["a"])


def test_a_feature_with_a_usual_name_is_not_taken_for_the_arm_or_reward(history):
    table = history.assign(income=history.age, group="x")
    assert_knows_who_suits_whom(aw.Bandit.from_history(table, context=["device", "income", "group"]))


def test_history_with_contexts_as_json(history):
    texts = [json.dumps(context) for context in history[["age", "device"]].to_dict("records")]
    assert_knows_who_suits_whom(aw.Bandit.from_history(history.assign(context=texts), context="context"))


def test_history_without_context_leaves_out_unknown_rewards():
    table = {"arm": [2, 1, 2, 1], "reward": [2.5, 1, 3.5, None]}
    with pytest.raises(aw.Question, match="is never 0"):
        aw.Bandit.from_history(table, arms=[1, 2, 3])
    bandit = aw.Bandit.from_history(table, arms=[1, 2, 3], blank="unknown")
    assert [each["mean"] for each in bandit.statistics().values()] == [1, 3, None]
    assert aw.Bandit.from_history({"arm": [2, 1], "reward": [0, 1]}).arms == (1, 2)


def test_history_keeps_prices_as_numbers_and_does_not_seek_harm():
    prices = {"price": [14.5, 10.0], "reward": [0, 1]}
    assert aw.Bandit.from_history(prices).arms == (10, 14.5)
    assert aw.Bandit.from_history(prices, arms=[10.0, 12.0, 14.5]).statistics()[10]["total"] == 1
    with pytest.raises(aw.InputError, match="keep low"):
        aw.Bandit.from_history({"arm": ["a", "b"], "churned": [0, 1]})


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({}, {"policy": "linucb"}, "context=\\["),
        ({}, {"policy": "thompson", "context": ["age"]}, "takes no context"),
        ({}, {"context": ["agee"]}, "age"),
        ({}, {"context": ["clicked"], "reward": "clicked"}, "known before"),
        ({}, {"arms": ["a", "c"]}, "row 1: unknown arm 'b'"),
        ({"clicked": 2}, {"rewards": "bernoulli"}, "row 1"),
        ({"clicked": lambda table: table.clicked.where(table.clicked == 1)}, {}, "blank='zero'"),
        ({"clicked": lambda table: np.where(table.index % 4, 1, np.nan)}, {}, "blank='zero'"),
        ({"visitors": 100}, {}, "may be totals"),
        ({"at": pd.Timestamp("2026-01-01")}, {"context": ["at"]}, "weekday"),
    ],
)
def test_history_that_cannot_be_used(history, columns, options, cause):
    with pytest.raises(aw.InputError, match=cause):
        aw.Bandit.from_history(history.assign(**columns), **options)


def test_a_history_takes_its_context_as_a_frame_lists_its_columns():
    past = pd.DataFrame({"arm": ["a", "b"] * 20, "reward": [1, 0] * 20, "age": range(40), "a, b": ["x", "y"] * 20})
    for context, names in ((past.columns[2:], ["age", "a, b=x", "a, b=y"]), ("a, b", ["a, b=x", "a, b=y"])):
        assert aw.Bandit.from_history(past, "linucb", context=context).to_dict()["encoder"]["names"] == names


def test_a_series_of_dicts_is_a_list_of_contexts():
    bandit = aw.Bandit(2, "linucb")
    bandit.update_many([0, 1], [1, 0], pd.Series([{"age": 30}, {"age": 50}], index=[7, 3]))
    assert bandit.to_dict()["encoder"]["names"] == ["age"]
