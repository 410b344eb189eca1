import math

import pytest

import armwise as aw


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


def test_a_rule_written_anew_has_the_regret_of_ours():
    mine, ours = aw.simulate([0.1, 0.4, 0.5], [Optimist(), "ucb1"], 2000, 500).policies
    assert mine.regret == pytest.approx(ours.regret, abs=ours.regret_se)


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
