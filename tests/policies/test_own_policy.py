import math
import random
from typing import ClassVar

import numpy as np
import pytest
from scipy import stats

import armwise as aw
from armwise.policies import as_policy
from armwise.policies.contract.policy import registry


def bonus(pulls, now):
    return math.sqrt(2 * now.log_round / pulls)


class Optimist(aw.Policy):
    def score(self, arm, now):
        return math.inf if arm.pulls == 0 else arm.total / arm.pulls + bonus(arm.pulls, now)


class BestOfTwo(aw.Policy):
    def score(self, arm, now):
        a, b = 1 + arm.total, 1 + arm.pulls - arm.total
        return max(aw.random.beta(now.random, a, b), aw.random.beta(now.random, a, b))


class Rota(aw.Policy):
    step: int = 1

    def choose(self, arms, now):
        return int(now.round + now.pending) * self.step % len(arms)


@pytest.mark.study
def test_a_rule_written_anew_has_the_regret_of_ours():
    mine, ours = aw.simulate([0.1, 0.4, 0.5], [Optimist(), "ucb1"], 2000, 500).policies
    assert mine.regret == pytest.approx(ours.regret, abs=ours.regret_se)


@pytest.mark.study
def test_draws_keep_their_law_inside_a_comparison():
    bandit = aw.Bandit(2, BestOfTwo(), 0)
    bandit.update(0, 1)
    # The best of two draws from Beta(2, 1) is Beta(4, 1), and from Beta(1, 1) it is Beta(2, 1).
    assert bandit.probabilities()[0] == pytest.approx(4 / 6, abs=0.006)


def test_a_rule_may_look_across_arms_and_be_named_in_text():
    assert aw.simulate([0.1, 0.2, 0.3], ["rota:step=2"], 300, 10, batch=7)[0].pulls.tolist() == [100, 100, 100]


def test_a_rule_may_print(capsys):
    class Chatty(aw.Policy):
        def score(self, arm, now):
            print("arm", now.position)
            return 0.0

    aw.Bandit(2, Chatty()).choose()
    assert capsys.readouterr().out == "arm 0\narm 1\n"


def test_a_misspelt_field_is_named_with_its_line():
    class Misspelt(aw.Policy):
        def score(self, arm, now):
            return arm.pull

    with pytest.raises(aw.InputError, match=r"'pull'.*pulls total.*test_own_policy.py, line \d+"):
        aw.simulate([0.1, 0.2], [Misspelt()], 10, 1)


def test_a_mean_of_no_pulls_is_an_error_and_not_a_random_choice():
    class Hasty(aw.Policy):
        def score(self, arm, now):
            return arm.total / arm.pulls

    with pytest.raises(aw.InputError, match="0/0"):
        aw.simulate([0.1, 0.2], [Hasty()], 10, 64)


FAVOURITE = 0


def favourite():
    return FAVOURITE


def test_a_global_that_is_rebound_takes_effect(monkeypatch):
    class Loyal(aw.Policy):
        def choose(self, arms, now):
            return favourite()

    assert aw.Bandit(3, Loyal()).choose() == 0
    monkeypatch.setitem(globals(), "FAVOURITE", 2)
    assert aw.Bandit(3, Loyal()).choose() == 2


def test_a_chance_of_exploring_above_one_is_one():
    class Eager(aw.EpsilonGreedy):
        def exploration(self, now):
            return 100 / now.round

    bandit = aw.Bandit(4, Eager(), 0)
    for arm in range(4):
        bandit.update(arm, arm == 0)
    choices = [bandit.choose() for _ in range(4000)]
    assert [choices.count(arm) for arm in range(4)] == pytest.approx([1000] * 4, abs=100)
    # Leaps rest on a constant chance, which the subclass no longer has.
    with pytest.raises(aw.InputError, match="leaps"):
        aw.simulate([0.1, 0.2], [Eager()], method="leaps")


def test_a_subclass_of_our_policy_plays_its_own_score():
    class Contrary(aw.Thompson):
        fields: ClassVar = {"weight": -1.0}

        def score(self, arm, now):
            return arm.weight * (arm.prior_a + arm.total)

    bandit = aw.Bandit(2, Contrary(), 0)
    bandit.update(0, 1)
    assert bandit.probabilities() == {0: 0, 1: 1}


def test_a_class_named_like_our_policy_is_not_stored_as_ours():
    class Softmax(aw.Policy):
        def weight(self, arm, now):
            return 1.0

    try:
        assert str(Softmax()) == "my-softmax"
        assert type(as_policy("my-softmax")) is Softmax
        assert type(as_policy("softmax")) is aw.Softmax
    finally:
        del registry["my-softmax"]


def _count_on_self(self, arm, reward, now):
    self.wins += reward


def _keep_the_sums(self, arm, reward, now):
    arm.pulls *= 0.99


def _toss():
    return random.random()


def _loop(self, arms, now):
    total = 0.0
    for arm in arms:
        total += arm.pulls
    return int(total)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"learn": _count_on_self}, r"sets wins.*now\.shared\.wins"),
        ({"learn": _keep_the_sums}, "sets pulls, which the engine keeps"),
        ({"update": _keep_the_sums}, "never call the method update"),
        ({"score": lambda self, arm: 0.0}, r"arguments \(self, arm, now\)"),
        ({"score": lambda self, arm, now: np.random.beta(1, 1)}, "aw.random.uniform"),  # noqa: NPY002
        ({"score": lambda self, arm, now: _toss()}, "In _toss.*aw.random.uniform"),
        ({"__init__": lambda self: None}, "no __init__"),
        ({"score": None, "choose": _loop}, r"range\(len\(arms\)\).*test_own_policy.py"),
        ({"score": None, "choose": lambda self, arms, now: int(arms[now.round].total)}, r"int\(i\)"),
        ({"score": lambda self, arm, now: np.zeros(2)[0]}, "list or an array"),
    ],
)
def test_plain_python_that_would_go_wrong_is_refused(members, message):
    members = {"wins": 0.0, "score": lambda self, arm, now: 0.0} | members
    with pytest.raises(aw.InputError, match=message):
        aw.Bandit(2, type("Natural", (aw.Policy,), members)())


class Formula(aw.Policy):
    hints = aw.Hints(untried_first=True, steady=True, single=True, leaps=True)

    def score(self, arm, now):
        return arm.mean + math.sqrt(2 * now.log_round / arm.pulls)


@pytest.mark.parametrize("method", ["rounds", pytest.param("leaps", marks=pytest.mark.study)])
def test_a_formula_with_hints_plays_as_ours(method):
    mine, ours = aw.simulate([0.1, 0.4, 0.5], [Formula(), "ucb1"], 500, 64, method=method).policies
    assert mine.method == ours.method
    assert mine.regret == pytest.approx(ours.regret, abs=0.2 * ours.regret_se)


@pytest.mark.parametrize(
    "decider",
    [
        {"score": lambda self, arm, now: -now.position},
        {"weight": lambda self, arm, now: now.position == 0},
        {"choose": lambda self, arms, now: 0},
    ],
)
def test_untried_arms_come_first_for_any_kind_of_rule(decider):
    bandit = aw.Bandit(3, type("Patient", (aw.Policy,), {"hints": aw.Hints(untried_first=True)} | decider)(), 0)
    bandit.update(0, 1)
    assert bandit.probabilities() == pytest.approx({0: 0, 1: 0.5, 2: 0.5}, abs=0.01)
    bandit.update(1, 0)
    bandit.update(2, 0)
    assert bandit.choose() == 0


TABLE = np.arange(3.0)


class Stray(aw.Policy):
    """Uses one index on the array that `where` picks."""

    where: int = 0
    index: int = 0
    contextual = True

    def choose(self, arms, now):
        if self.where == 0:
            return int(now.context[self.index])
        if self.where == 1:
            return int(arms[self.index][2])
        if self.where == 2:
            arms[0][self.index] += 0.0
            return int(arms[0][self.index])
        if self.where == 3:
            return int(now.shared[self.index])
        return int(self.table[self.index] if self.where == 4 else TABLE[self.index])

    def rule(self, problem):
        return self.rule_with({"table": TABLE}, slots=TABLE, shared_slots=TABLE)


@pytest.mark.parametrize("where", range(6))
def test_an_index_out_of_range_is_an_error(where):
    assert [aw.Bandit(3, Stray(where, index)).choose([0, 1, 2]) for index in (2, -1)] == [2, 2]
    for index in (3, -4, 10**12):
        with pytest.raises(aw.InputError, match=r"stray.*out of range"):
            aw.Bandit(3, Stray(where, index)).choose([0, 1, 2])


@pytest.mark.study
def test_the_label_after_a_context_cannot_be_read():
    class Peeking(aw.Policy):
        back: int = 0
        contextual = True

        def score(self, arm, now):
            return now.context[len(now.context) - self.back] == now.position

    table = {"noise": [0.5, 0.7, 0.0, 0.0], "label": list("abaa")}
    assert aw.simulate(table, [Peeking(back=1)], 400, 16, label="label")[0].regret == pytest.approx(100, abs=10)
    with pytest.raises(aw.InputError, match=r"now\.context"):
        aw.simulate(table, [Peeking()], 400, 16, label="label")


def test_a_subclass_may_call_the_methods_of_the_reward_family():
    class Same(aw.KLUCB):
        hints = aw.Hints(untried_first=True)

        def score(self, arm, now):
            return self.upper_bound(arm.mean, 0.01)

    bandit = aw.Bandit(2, Same())
    bandit.absorb([100, 100], [20, 60])
    assert bandit.choose() == 1


@pytest.mark.study
def test_the_binomial_sampler_has_its_law():
    class Counting(aw.Policy):
        trials: int = 5

        def choose(self, arms, now):
            return int(aw.random.binomial(now.random, self.trials, 0.3))

    for trials in (5, 80):
        drawn = aw.Bandit(81, Counting(trials), 0).choose_many(20_000)
        found = np.bincount(drawn, minlength=81).cumsum() / len(drawn)
        assert found == pytest.approx(stats.binom.cdf(np.arange(81), trials, 0.3), abs=0.012)
