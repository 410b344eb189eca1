"""Environments, SciPy arms, matrices of problems, plain agents, pulls by run and sweeps."""

import math
import os
import random
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import armwise as aw
from armwise.engine import compiling
from armwise.simulation import api, environment


class InTurn:
    def __init__(self, arms, seed):
        self.arms, self.played = arms, -1

    def choose(self, *context):
        self.played += 1
        return self.played % self.arms

    def update(self, arm, reward, *context):
        pass


class Rotting(aw.Environment):
    arms = ("fresh", "steady")
    start, decay = [1.0, 0.3], [0.9, 1.0]

    def reward(self, arm, now):
        return self.start[arm.position] * self.decay[arm.position] ** arm.pulls


class Crossing(aw.Environment):
    arms, rewards = 2, "bernoulli"

    def mean(self, arm, now):
        return self.rising(now) if arm.position else 0.5

    def rising(self, now):
        return now.round / now.horizon


def test_regret_on_rotting_arms_is_against_the_best_arm_played_throughout():
    result = aw.simulate(Rotting(), [InTurn, "greedy"], horizon=100, runs=3)
    assert result[0].reward == pytest.approx(10 * (1 - 0.9**50) + 15)
    for found in result:
        assert found.regret == pytest.approx(30 - found.reward)
    # The fresh arm's running mean falls below 0.3 at its 33rd pull.
    assert result["greedy"].reward == pytest.approx(10 * (1 - 0.9**33) + 67 * 0.3)
    assert "best single arm" in result.summary()


def test_regret_on_moving_means_is_against_each_rounds_best():
    found = aw.simulate(Crossing, InTurn, horizon=100, runs=200)[0]
    means = [(0.5, t / 100) for t in range(1, 101)]
    assert found.regret == pytest.approx(sum(max(pair) - pair[t % 2] for t, pair in enumerate(means)))
    assert found.reward == pytest.approx(sum(pair[t % 2] for t, pair in enumerate(means)), abs=4 * found.reward_se)


@pytest.mark.study
def test_an_environment_sees_idle_rounds_and_totals():
    class Recovering(aw.Environment):
        arms = 3

        def mean(self, arm, now):
            return arm.idle

        def reward(self, arm, now):
            return arm.mean + arm.total

    assert aw.simulate(Recovering(), InTurn, horizon=6, runs=1)[0].totals_by_run.tolist() == [[2, 4, 6]]


def _unpacks_its_arm(self, arm, now):
    _, plays, _, _, _ = arm
    return -plays


def _worn(arm):
    return 1 / (1 + arm.pulls)


@pytest.mark.parametrize(
    ("mean", "expected"),
    [
        (lambda self, arm, now: self.total * now.round, False),
        (lambda self, arm, now: (total := now.round) + total * self.total, False),
        (_unpacks_its_arm, True),
        (lambda self, arm, now: self.total - arm.total, True),
        (lambda self, arm, now: self.total * _worn(arm), True),
        (lambda self, arm, now: (lambda: arm.idle)(), True),
    ],
)
def test_only_an_arms_history_changes_the_yardstick(mean, expected):
    world = type("World", (aw.Environment,), {"arms": 2, "total": 5.0, "mean": mean})()
    assert environment.written(world).against_one_arm == expected


def _sets_state(self, arm, now):
    self.count = 1
    return 0.0


FAULTS = [
    ({}, "write reward"),
    ({"arms": [0.1, 0.2], "mean": lambda self, arm, now: 0.0}, "set arms"),
    ({"reward": lambda self, arm: 0.0}, "must take the arguments"),
    ({"reward": lambda self, arm, now: random.random()}, "Python's or NumPy's generator"),
    ({"reward": _sets_state}, "keeps no state"),
    ({"mean": lambda self, arm, now: aw.random.uniform(now.random)}, "cannot draw"),
    ({"reward": lambda self, arm, now: math.nan}, "reward gave NaN"),
    ({"reward": lambda self, arm, now: self.missing}, "compile the environment Faulty.*missing"),
]
COSTLY_FAULTS = [
    ({"rewards": "bernoulli", "reward": lambda self, arm, now: 0.5}, "does not suit 0/1"),
    ({"short": [1.0], "reward": lambda self, arm, now: self.short[arm.position]}, r"self\.short"),
    ({"mean": lambda self, arm, now: 1.0 * (arm == 0)}, "arm has position"),
    ({"means": [1, 2], "mean": lambda self, arm, now: self.means[arm]}, "such as arm.position"),
    ({"mean": lambda self, arm, now: None}, "Return a number"),
    ({"reward": lambda self, arm, now: 1.0 if arm.position else None}, "Return a number"),
    ({"reward": lambda self, arm, now: aw.random.normal(now.random, 1, 2)}, "Draw as in"),
    ({"table": np.eye(2), "reward": lambda self, arm, now: self.table[0, 0]}, "Flatten a table"),
    ({"twice": staticmethod(abs), "reward": lambda self, arm, now: self.twice(1.0)}, "holds only numbers"),
]


@pytest.mark.parametrize(
    ("members", "message"), FAULTS + [pytest.param(*fault, marks=pytest.mark.study) for fault in COSTLY_FAULTS]
)
def test_a_faulty_environment_is_explained(members, message):
    with pytest.raises(aw.InputError, match=message):
        aw.simulate(type("Faulty", (aw.Environment,), {"arms": 2, **members})(), "greedy", horizon=5, runs=1)


def first_draws(arms, **options):
    return aw.simulate(arms, "greedy", horizon=len(arms), runs=20_000, **options)


def test_scipy_arms_follow_their_distributions():
    listed = stats.rv_discrete(values=([0.5, 2.25], [0.3, 0.7]))
    laws = [stats.beta(0.5, 5), stats.pareto(2.5), stats.t(3, 1, 2), stats.poisson(4), listed]
    result = first_draws(laws)
    draws = result[0].totals_by_run
    assert all(stats.kstest(draws[:, arm], laws[arm].cdf).pvalue > 0.001 for arm in range(3))
    assert np.bincount(draws[:, 3].astype(int))[:9] / 20_000 == pytest.approx(laws[3].pmf(range(9)), abs=0.01)
    assert (draws[:, 4] == 2.25).mean() == pytest.approx(0.7, abs=0.01) == 1 - (draws[:, 4] == 0.5).mean()
    assert result[0].regret == pytest.approx(sum(4 - law.mean() for law in laws))
    assert result.lai_robbins is None


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ([stats.cauchy(), stats.norm()], {}, "no finite mean"),
        ([stats.t(2), stats.norm()], {}, "variance is infinite"),
        ([stats.beta, stats.norm()], {}, "not one frozen"),
        ([0.5, stats.norm()], {}, "not one frozen"),
        ([stats.norm(), stats.norm()], {"rewards": "bounded"}, "do not give bounded"),
        ([[0.1, 0.2], [0.3]], {}, "every arm"),
        ([[0.1, 0.2], [0.3, 4]], {}, "arm 2 in problem 2"),
        ([0, 1], {"rewards": "normal", "noise": [1, 2, 3]}, "noise"),
        ([0, 1], {"noise": [1, 2]}, "belongs to normal"),
        ([0, 1], {"sweep": "ucb1:alpha=2..1"}, "rising range"),
        ([0, 1], {"sweep": "epsilon-greedy:epsilon=0.1..2"}, "epsilon"),
        ([0, 1], {"policies": InTurn(2, 0)}, "make_agent"),
        ([0, 1], {"policies": lambda arms: InTurn(arms, 0)}, "both arguments"),
        ([0, 1], {"policies": lambda arms, seed: InTurn(5, seed)}, "chose 2"),
    ],
)
def test_bad_input_is_explained(arms, options, message):
    with pytest.raises(aw.InputError, match=message):
        aw.simulate(arms, **options)


def test_each_arm_has_its_own_noise():
    result = first_draws({"a": 0, "b": 1}, rewards="normal", noise={"b": 0.5, "a": 3})
    assert result[0].totals_by_run.std(axis=0) == pytest.approx([3, 0.5], rel=0.02)
    assert result.lai_robbins == pytest.approx(2 * 3**2)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="this SciPy lacks the newer distributions")
def test_scipys_newer_distributions_draw_as_the_frozen_ones_do():
    newer = first_draws([stats.Normal(mu=1, sigma=2), stats.Binomial(n=5, p=0.3)])[0]
    frozen = first_draws([stats.norm(1, 2), stats.binom(5, 0.3)])[0]
    assert newer.totals_by_run == pytest.approx(frozen.totals_by_run)


@pytest.mark.study
def test_a_file_of_problems_keeps_its_arms_names_and_says_what_it_left_out(tmp_path, command):
    problems, pulls = tmp_path / "problems.csv", tmp_path / "pulls.csv"
    problems.write_text("seed;old;new\n1;0;1\n0;1;0\n")
    given = ["simulate", "--problems", problems, "--policy", "greedy", "--horizon", 5, "--pulls", pulls]
    assert "Not taken as arms: 'seed'" in command(*given).stdout
    rows = ["greedy,0,old,1,0.0", "greedy,0,new,4,4.0", "greedy,1,old,4,4.0", "greedy,1,new,1,0.0"]
    assert pulls.read_text().split()[1:] == rows
    problems.write_text("old,new\n0.1,0.2\n0.3,\n")
    assert "row 3: 'new' is blank" in command(*given).stderr


def test_each_run_takes_its_row_of_a_matrix():
    problems = np.random.default_rng(0).random((37, 3))
    found = aw.simulate(problems, "greedy", horizon=50)[0]
    gaps = problems.max(axis=1, keepdims=True) - problems
    assert found.regrets == pytest.approx((found.pulls_by_run * gaps).sum(axis=1))


def test_an_agent_meets_the_same_problems_and_rewards_as_a_policy():
    class Leader:
        def __init__(self, arms, seed):
            self.means, self.pulls = [0.9, 0.8, 0.7], [0] * arms

        def choose(self):
            return np.argmax(self.means)

        def update(self, arm, reward):
            self.pulls[arm] += 1
            self.means[arm] += (reward - self.means[arm]) / self.pulls[arm]

    policies = {"theirs": Leader, "ours": "greedy:guess=[0.9,0.8,0.7]"}
    result = aw.simulate("random:3", policies, horizon=40, runs=50, rewards="normal", batch=3, delay=2)
    assert result["theirs"].pulls_by_run.tolist() == result["ours"].pulls_by_run.tolist()
    assert result["theirs"].totals_by_run == pytest.approx(result["ours"].totals_by_run, abs=1e-3)
    assert "theirs ran as plain Python" in result.summary()


def test_an_agent_gets_the_context_of_its_choice_and_its_own_errors():
    chosen, updated, seeds = [], [], []

    class Watcher(InTurn):
        def __init__(self, arms, seed):
            seeds.append(seed)

        def choose(self, context):
            chosen.append(context)
            return 0

        def update(self, arm, reward, context):
            updated.append(context)

    aw.simulate("linear:2", Watcher, horizon=5, runs=20, features=3, delay=2)
    assert chosen == updated
    assert np.unique(chosen).size == 300
    assert len(set(seeds)) == 20
    with pytest.raises(ZeroDivisionError):
        aw.simulate([0.1, 0.2], lambda arms, seed: InTurn(0, seed))


@pytest.mark.parametrize("policy", ["greedy", "greedy:window=5"])
def test_pulls_and_totals_by_run_are_the_same_kept_or_played_again(policy, monkeypatch):
    kept = aw.simulate({"a": 0.3, "b": 0.6}, policy, horizon=60, runs=40)
    frame = kept.to_frame("pulls")
    assert frame.columns == ["policy", "run", "arm", "pulls", "total"]
    assert frame["pulls"].sum() == 60 * 40
    assert frame["total"].sum() == pytest.approx(kept[0].reward * 40)
    assert frame.filter(arm="a")["pulls"].to_numpy() * 0.3 == pytest.approx(kept[0].regrets)
    monkeypatch.setattr(api, "MOST_KEPT_BY_ARM", 0)
    assert aw.simulate({"a": 0.3, "b": 0.6}, policy, horizon=60, runs=40).to_frame("pulls").equals(frame)


def test_a_sweep_is_compiled_once():
    alone = aw.simulate([0.1, 0.9], "epsilon-greedy:epsilon=0.5", horizon=2000, runs=64)
    built = len(compiling._built)
    result = aw.simulate([0.1, 0.9], sweep="epsilon-greedy:epsilon=0.1..0.5/5", horizon=2000, runs=64)
    assert len(compiling._built) == built
    assert result.to_dict()["sweeps"][0]["values"] == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert [found.regret for found in result] == pytest.approx([80, 160, 240, 320, 400], rel=0.1)
    assert result[-1].regret == alone[0].regret
    assert result.figure().axes[0].get_xlabel() == "epsilon"


def test_first_guesses_by_name_are_not_taken_for_their_keys():
    with pytest.raises(aw.InputError, match="in the arms' order"):
        aw.Greedy(guess={0: 0.9, 1: 0.1})


def test_a_first_guess_stands_until_the_first_reward():
    bandit = aw.Bandit(["a", "b", "c"], aw.EpsilonGreedy(0.3, guess=[0.2, 0.7, 0.4]))
    assert list(bandit.probabilities().values()) == pytest.approx([0.1, 0.8, 0.1])
    bandit.update("b", 0)
    assert list(bandit.probabilities().values()) == pytest.approx([0.1, 0.1, 0.8])


def armwise(*arguments, **environment):
    line = [sys.executable, "-m", "armwise", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment, check=False)
    assert done.returncode == 0, done.stderr
    return done


def test_the_command_takes_an_environment_and_an_agent(tmp_path):
    given = ["--environment", f"{__file__}:Rotting", "--agent", f"{__file__}:InTurn", "--horizon", 4, "--runs", 1]
    armwise("simulate", *given, "--pulls", tmp_path / "pulls.csv")
    assert (tmp_path / "pulls.csv").read_text().split()[1:] == ["InTurn,0,fresh,2,1.9", "InTurn,0,steady,2,0.6"]


@pytest.mark.study
def test_nothing_is_compiled_after_compile(tmp_path):
    armwise("compile", "ucb1", "--all", ARMWISE_CACHE=str(tmp_path))
    for size in ([], ["--runs", 1], ["--horizon", "1e6", "--runs", 16]):
        done = armwise("simulate", "--arms", "0.1,0.5", "--policy", "ucb1", *size, ARMWISE_CACHE=str(tmp_path))
        assert "Compiling" not in done.stderr


class Orders(aw.Environment):
    """An order's worth is lognormal, so that its mean is exp(spread² / 2), and not 1."""

    arms, chance, spread = ("plain", "bundle"), (0.05, 0.04), (0.5, 1.5)

    def __init__(self, correction):
        self.correction = correction

    def mean(self, arm, now):
        return self.chance[arm.position] * math.exp(self.correction * self.spread[arm.position] ** 2)

    def reward(self, arm, now):
        worth = math.exp(self.spread[arm.position] * aw.random.normal(now.random))
        return worth if aw.random.uniform(now.random) < self.chance[arm.position] else 0.0


def test_a_mean_that_the_rewards_contradict_is_doubted():
    result = aw.simulate(Orders(0.0), "equal", horizon=1_000, runs=50)
    [warning] = result.to_dict()["warnings"]
    seen = re.search(r"'bundle' 0.04 on average, but its [\d,]+ rewards average (0\.\d+)", warning)
    assert float(seen[1]) == pytest.approx(0.04 * math.exp(1.5**2 / 2), abs=0.03)
    assert result.summary().index("Do not trust these regrets") < result.summary().index("equal")


def test_a_right_mean_of_skewed_rewards_is_not_doubted():
    for seed in range(100):
        horizon = (100, 2_000, 10_000)[seed % 3]
        assert not aw.simulate(Orders(0.5), "equal", horizon=horizon, runs=8, seed=seed).warnings
