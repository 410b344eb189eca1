"""`Bandit` without context."""

import numpy as np
import pandas as pd
import pytest

import armwise as aw


def test_fresh_arms_tie_evenly():
    bandit = aw.Bandit(["a", "b"], "epsilon-greedy", seed=0)
    assert 450 < [bandit.choose() for _ in range(1000)].count("a") < 550


def test_probabilities_of_epsilon_greedy():
    bandit = aw.Bandit(4, "epsilon-greedy")
    bandit.update_many(range(4), [1, 0, 0, 0])
    assert list(bandit.probabilities().values()) == pytest.approx([0.925, 0.025, 0.025, 0.025])


def test_probabilities_of_thompson_are_what_the_choices_show_and_asking_changes_nothing():
    asked, quiet = (aw.Bandit(["a", "b"], "thompson", seed=0) for _ in range(2))
    for bandit in (asked, quiet):
        bandit.update("a", 1)
    assert asked.probabilities() == pytest.approx({"a": 2 / 3, "b": 1 / 3})
    chosen = asked.choose_many(30_000)
    assert chosen == [quiet.choose() for _ in range(30_000)]
    assert chosen.count("a") == pytest.approx(20_000, abs=300)


def test_continuous_rewards_are_kept_whole_and_refused_by_a_binary_bandit():
    continuous, binary = aw.Bandit(2, rewards="normal"), aw.Bandit(2)
    for reward in (0.2, 0.9, 37.5, -12):
        continuous.update(0, reward)
        with pytest.raises(aw.InputError, match="rewards='normal'"):
            binary.update(0, reward)
    assert continuous.statistics()[0]["mean"] == pytest.approx(6.65)
    assert binary.statistics()[0] == {"pulls": 0, "total": 0, "mean": None}


def test_a_discount_fades_an_idle_arm():
    bandit = aw.Bandit(["a", "b"], "thompson:discount=0.9")
    bandit.update_many(["b"] * 400, [1] * 400)
    bandit.update_many(["a"] * 20, [1] * 20)
    assert bandit.statistics()["b"]["pulls"] == pytest.approx(1.2158, abs=1e-4)


def test_values_weigh_the_arms():
    bandit = aw.Bandit([10, 15], "thompson", values={15: 15, 10: 10})
    bandit.absorb([10_000, 10_000], [600, 500])
    assert bandit.probabilities()[15] > 0.99


def test_single_updates_batches_and_sums_agree():
    random = np.random.default_rng(0)
    arms, rewards = random.integers(3, size=90), random.normal(5, 2, 90)
    single, batch, summed = (aw.Bandit(3, "thompson", rewards="normal") for _ in range(3))
    for arm, reward in zip(arms, rewards, strict=True):
        single.update(arm, reward)
    batch.update_many(arms, rewards)
    summed.absorb(*(np.bincount(arms, rewards**power) for power in range(3)))
    assert batch.probabilities() == single.probabilities() == pytest.approx(summed.probabilities())


@pytest.mark.parametrize("reward", [True, np.True_, np.int8(1), np.float32(1), 1.0])
def test_rewards_of_any_number_type(reward):
    bandit = aw.Bandit(2)
    bandit.update(np.int64(1), reward)
    assert bandit.statistics()[1]["total"] == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda bandit: bandit.update("blu", 1), "Did you mean 'blue'"),
        (lambda bandit: bandit.update(["red"], 1), "Unknown arm"),
        (lambda bandit: bandit.update("red", None), "reward None"),
        (lambda bandit: bandit.update("red", float("nan")), "reward nan"),
        (lambda bandit: bandit.update("red", "yes"), "reward 'yes'"),
        (lambda bandit: bandit.update("red", 10**400), "was not taken"),
        (lambda bandit: bandit.update_many(["red", "blue"], [1, 2]), "at position 1"),
        (lambda bandit: bandit.update_many(["red", "blu"], [1, 1]), "Unknown arm 'blu'"),
        (lambda bandit: bandit.update_many(["red"], [1, 1]), "1 arms but 2 rewards"),
        (lambda bandit: bandit.choose_many(-1), "count must be"),
        (lambda bandit: bandit.choose_many(), "count must be"),
        (lambda bandit: bandit.absorb([1, 1], [2, 0]), "cannot come from"),
        (lambda bandit: bandit.absorb([1], [1]), "one for each arm"),
        (lambda bandit: bandit.choose({"age": 3}), "takes no context"),
        (lambda bandit: bandit.update("red", 1, [3]), "takes no context"),
        (lambda bandit: bandit.probabilities([3]), "takes no context"),
        (lambda bandit: bandit.choose_many([[3]]), "takes no context"),
        (lambda bandit: bandit.predict([3]), "takes no context"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(call, cause):
    bandit = aw.Bandit(["red", "blue"], seed=0)
    before = bandit.to_dict()
    with pytest.raises(aw.InputError, match=cause):
        call(bandit)
    assert bandit.to_dict() == before


@pytest.mark.parametrize(
    ("arms", "options", "cause"),
    [
        (["a"], {}, "from 2 to"),
        ("ab", {}, "list of names"),
        (["a", "a"], {}, "listed 2 times"),
        (10**9, {}, "100,000"),
        (2, {"policy": "thomson"}, "Did you mean 'thompson'"),
        (2, {"rewards": "money"}, "kind of reward"),
        (2, {"seed": -1}, "seed"),
        (2, {"values": [1]}, "a number for each of the 2 arms"),
    ],
)
def test_bad_settings(arms, options, cause):
    with pytest.raises(aw.InputError, match=cause):
        aw.Bandit(arms, **options)


def test_sums_too_large_to_replay_are_refused_at_once():
    with pytest.raises(aw.InputError, match="one by one"):
        aw.Bandit(2, "thompson:window=30").absorb([10**9, 10**9], [5, 5])


def test_sums_that_name_their_arms_are_matched_by_name():
    def absorbed(count, total):
        bandit = aw.Bandit(["new", "control", "idle"], "thompson")
        bandit.absorb(count, total)
        return [(arm["pulls"], arm["total"]) for arm in bandit.statistics().values()]

    sums = pd.DataFrame({"arm": ["new", "control", "new"], "bought": [1, 0, 1]}).groupby("arm")["bought"]
    by_day = pd.DataFrame({"control": [1, 0], "new": [1, 1]}), pd.DataFrame({"control": [0, 0], "new": [1, 1]})
    unnamed = pd.Series([2, 1, 0]), pd.Series([2, 0, 0])
    for given in ((sums.count(), sums.sum()), ({"control": 1, "new": 2}, {"new": 2}), by_day, unnamed):
        assert absorbed(*given) == [(2, 2), (1, 0), (0, 0)]
    with pytest.raises(aw.InputError, match="Did you mean 'control'"):
        absorbed({"contol": 1}, {"contol": 0})
