"""Ranked lists, eligible arms, and arms that come and go."""

import json
import threading
import time
from collections import Counter

import numpy as np
import pytest

import armwise as aw
from armwise.engine import compiling

SLOW = ["auto", "softmax", "epsilon-greedy", "ids", "kl-ucb", "gittins:discount=0.99", "track", "linear-thompson"]
POLICIES = ["thompson", "contextual", "linucb", *(pytest.param(each, marks=pytest.mark.study) for each in SLOW)]
each_policy = pytest.mark.parametrize("policy", POLICIES)


def taught(policy, rates=(0.1, 0.3, 0.5, 0.7, 0.9), rounds=60, **options):
    bandit, random = aw.Bandit(list("abcde")[: len(rates)], policy, seed=0, **options), np.random.default_rng(0)
    bandit.update_many(bandit.arms * rounds, (random.random((rounds, len(rates))) < rates).ravel())
    return bandit


def copied(bandit):
    return aw.Bandit.from_dict(json.loads(json.dumps(bandit.to_dict())))


@each_policy
def test_a_ranking_is_distinct_eligible_and_mostly_led_by_the_best(policy):
    bandit = taught(policy)
    rankings = [bandit.rank(3, eligible=["d", "a", "b", "a"]) for _ in range(60)]
    assert all(sorted(ranking) == ["a", "b", "d"] for ranking in rankings)
    assert sum(ranking[0] == "d" for ranking in rankings) > 20
    assert bandit.choose(eligible={"c"}) == "c" and bandit.probabilities(eligible=["c"])["c"] == pytest.approx(1)
    chances = bandit.probabilities(eligible=["a", "b", "d"])
    assert sum(chances.values()) == pytest.approx(1) and chances["e"] == 0 and chances["d"] >= max(chances.values())


@pytest.mark.parametrize("policy", ["thompson", "linear-thompson", "contextual:temperature=1,floor=0.2"])
def test_each_place_has_the_probability_that_is_reported(policy):
    bandit, among, trials = taught(policy, (0.4, 0.45, 0.5, 0.55, 0.6), 30), list("abde"), 4000
    counts = Counter(pair for _ in range(trials) for pair in enumerate(bandit.rank(3, eligible=among)))
    places = [bandit.probabilities(eligible=among, k=3, position=place) for place in range(3)]
    for place, chances in enumerate(places):
        assert {arm: counts[place, arm] / trials for arm in chances} == pytest.approx(chances, abs=0.03)
    for place, (arm, chance) in enumerate(bandit.rank_with_probabilities(3, eligible=among).items()):
        assert chance == pytest.approx(places[place][arm], abs=1e-12 if "contextual" in policy else 0.01)


@each_policy
def test_arms_come_and_go_without_compiling_and_are_saved(policy):
    bandit = taught(policy)
    bandit.rank(2)
    before, built = bandit.statistics(), len(compiling._built)
    bandit.remove_arm("e")
    bandit.remove_arm("a")
    bandit.add_arm("f")
    assert bandit.arms == tuple("bcdf")
    assert bandit.statistics() == {arm: before[arm] for arm in "bcd"} | {"f": {"pulls": 0, "total": 0, "mean": None}}
    histories = []
    for each in (copied(bandit), bandit):
        histories.append([])
        for turn in range(300):
            histories[-1].append(shown := each.rank(2))
            for place, arm in enumerate(shown):
                each.update(arm, arm == "f" or (arm == "d" and turn % 2), position=place)
    assert histories[0] == histories[1] and len(compiling._built) == built
    assert sum("f" in shown for shown in histories[0]) > 200


def test_a_window_forgets_the_right_rewards_after_an_arm_has_gone():
    bandit = aw.Bandit(list("abc"), "thompson:window=6", seed=0)
    bandit.update_many(list("abcabc"), [1, 0, 1, 1, 0, 1])
    bandit.remove_arm("a")
    bandit = copied(bandit)
    bandit.update_many(list("bbb"), [1, 1, 1])
    assert [(each["pulls"], each["total"]) for each in bandit.statistics().values()] == [(4, 3), (1, 1)]


@pytest.mark.parametrize("policy", ["thompson", "contextual", "linucb"])
def test_values_follow_their_arms(policy):
    bandit = taught(policy, (0.5, 0.5, 0.5), values=[1, 100, 10])
    bandit.remove_arm("b")
    bandit.add_arm("z", value=0.01)
    assert bandit.probabilities()["c"] > 0.95 and copied(bandit).probabilities() == bandit.probabilities()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bandit: bandit.rank(4), "only 3 can be chosen"),
        (lambda bandit: bandit.rank(2, eligible=["hat"]), "only 1 can be chosen"),
        (lambda bandit: bandit.rank(0), "k must"),
        (lambda bandit: bandit.choose(eligible=["hatt"]), "Did you mean 'hat'"),
        (lambda bandit: bandit.choose(eligible="hat"), "list of arms"),
        (lambda bandit: bandit.choose(eligible=[]), "empty"),
        (lambda bandit: bandit.update("hat", 1, position=-1), "position"),
        (lambda bandit: bandit.update("hat", 7, position=2), "not taken"),
        (lambda bandit: bandit.update_many(["hat"], [1], positions=[0.5]), "positions"),
        (lambda bandit: bandit.probabilities(k=2, position=2), "position"),
        (lambda bandit: bandit.remove_arm("sock"), "Unknown arm"),
        (lambda bandit: bandit.add_arm("hat", features=[1, 2]), "no other arm has"),
        (lambda bandit: bandit.add_arm("sock"), "are needed"),
        (lambda bandit: bandit.add_arm("sock", features=[1]), "'sock'.*a list of 1 values.*a list of 2"),
        (lambda bandit: bandit.add_arm("sock", features={"price": 1}), "a dict"),
        (lambda bandit: bandit.add_arm("sock", features=[1, float("inf")]), "infinite"),
        (lambda bandit: bandit.add_arm("sock", features=[1, 2], value=3), "have none"),
    ],
)
def test_a_refused_call_changes_nothing(call, message):
    bandit = aw.Bandit(["hat", "scarf", "boots"], features=[[1, 0], [2, 1], [3, 0]], seed=0)
    before = bandit.to_dict()
    with pytest.raises(aw.InputError, match=message):
        call(bandit)
    assert bandit.to_dict() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": {"a": [1]}}, "lack the arm 'b'"),
        ({"features": {"a": [1], "b": [2], "bb": [3]}}, "unknown arm 'bb'"),
        ({"features": [[1], [2], [3]]}, "each of the 2 arms"),
        ({"features": [[1], [2, 3]]}, "'b'.*same form"),
        ({"features": [{}, {}]}, "all empty"),
        ({"features": [1, 2], "policy": "thompson"}, "no use for"),
        ({"features": [1, 2], "policy": "linucb"}, "no use for"),
    ],
)
def test_features_must_fit_the_arms_and_the_policy(options, message):
    with pytest.raises(aw.InputError, match=message):
        aw.Bandit(["a", "b"], **options)


def test_some_arms_cannot_change():
    with pytest.raises(aw.InputError, match="same arms"):
        aw.Bandit(3, "exp3").rank(2)
    with pytest.raises(aw.InputError, match="from 2"):
        aw.Bandit(2, "thompson").remove_arm(0)


def test_no_reward_is_lost_while_another_thread_changes_the_arms():
    bandit = aw.Bandit(["a", "b"], "thompson")
    has_changed, sent = threading.Event(), []

    def report():
        while not has_changed.is_set():
            sent.append(bandit.update("b", 1))

    worker = threading.Thread(target=report)
    worker.start()
    # The changes are counted, since an endless run of them can keep the lock from the worker for half a minute.
    for _ in range(100):
        time.sleep(0.001)
        bandit.add_arm("c")
        bandit.remove_arm("c")
    has_changed.set()
    worker.join()
    assert bandit.statistics()["b"]["total"] == len(sent) > 100


@pytest.mark.study
def test_ids_keeps_to_a_leader_that_has_never_failed():
    bandit = aw.Bandit(4, "ids")
    bandit.absorb([60, 60, 200, 50], [18, 10, 100, 50])
    assert bandit.probabilities()[3] > 0.99
