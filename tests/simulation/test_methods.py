import numpy as np
import pytest
from scipy import stats
from studies import mostly_studies

import armwise as aw
from armwise.simulation import methods, outcome, task

LEAPING = ["ucb1", "kl-ucb", "kl-ucb:plus=true", "moss", "greedy", "epsilon-greedy", "thompson"]
LEAPING += ["thompson:prior_a=0.5,prior_b=0.5"]
PROBLEMS = [
    {"arms": [0.8, 0.5]},
    {"arms": [0.02, 0.05, 0.04, 0.0]},
    {"arms": [1.0, 0.97, 0.3]},
    {"arms": "random:6"},
    {"arms": [0.2, 0.6, 0.1], "values": [4, 1, 2]},
]


@pytest.mark.parametrize("policy", mostly_studies(LEAPING, lambda name: name in ("ucb1", "epsilon-greedy", "thompson")))
@pytest.mark.parametrize("problem", mostly_studies(PROBLEMS, lambda problem: problem in PROBLEMS[:3]), ids=str)
def test_leaps_and_rounds_have_the_same_law(policy, problem):
    leaps, rounds = (
        aw.simulate(**problem, policies=[policy], horizon=4000, runs=1000, seed=seed, method=method)[0]
        for seed, method in enumerate(("leaps", "rounds"))
    )
    assert stats.ks_2samp(leaps.regrets.round(3), rounds.regrets.round(3)).pvalue > 1e-4
    errors = np.hypot(leaps.regret_curve_se, rounds.regret_curve_se)
    assert (np.abs(leaps.regret_curve - rounds.regret_curve) <= 4.5 * errors + 1e-4).all()
    assert abs(leaps.reward - rounds.reward) <= 4.5 * np.hypot(leaps.reward_se, rounds.reward_se)
    assert leaps.pulls.sum() == pytest.approx(4000)


def test_thinning_keeps_thompsons_rare_explorations_over_a_long_run():
    leaps, rounds = (aw.simulate([0.8, 0.5], ["thompson"], 100_000, 2000, method=way)[0] for way in ("leaps", "rounds"))
    late = [found.regret - found.regret_curve[np.searchsorted(found.job.marks, 5000)] for found in (leaps, rounds)]
    assert late[0] == pytest.approx(late[1], rel=0.05)


def test_a_billion_rounds_follow_the_theory():
    ucb, epsilon = aw.simulate([0.8, 0.5], ["ucb1", "epsilon-greedy"], 10**9, 4).policies
    assert (ucb.method.name, ucb.pulls.sum()) == ("leaps", 10**9)
    assert ucb.regret == pytest.approx(2 / 0.3 * np.log(1e9), rel=0.15)
    assert epsilon.regret == pytest.approx(0.05 * 0.3 * 1e9, rel=1e-3)


@pytest.mark.parametrize(
    ("arms", "options", "method"),
    [
        ([0.9, 0.5], {}, "leaps"),
        ([0.5, 0.5], {}, "rounds"),
        ([0.9, 0.5], {"horizon": 1000}, "rounds"),
        ([0.9, 0.5], {"batch": 2}, "rounds"),
    ],
)
def test_leaps_are_chosen_where_they_pay(arms, options, method):
    assert aw.simulate(arms, ["thompson"], **{"horizon": 200_000, "runs": 64} | options)[0].method.name == method


@pytest.mark.parametrize(("policy", "options"), [("softmax", {}), ("ucb1:window=9", {}), ("ucb1", {"delay": 1})])
def test_leaps_that_would_not_be_exact_are_refused(policy, options):
    with pytest.raises(aw.InputError, match="cannot be simulated in leaps"):
        aw.simulate([0.1, 0.2], [policy], 100, 1, method="leaps", **options)


@pytest.mark.study
def test_counts_stay_right_past_what_single_precision_holds():
    horizon = 2**24 + 2**22
    found = aw.simulate([0.001, 0.002], ["epsilon-greedy"], horizon, 8, method="rounds")[0]
    assert found.pulls.sum() == horizon
    assert found.regret == pytest.approx(0.05 * 0.001 * horizon, rel=0.05)
    assert found.reward == pytest.approx(0.002 * horizon - found.regret, rel=0.01)


@pytest.mark.parametrize("policy", mostly_studies(["ucb1", "kl-ucb", "thompson", "imed"], lambda name: name == "ucb1"))
def test_single_precision_holds_to_its_longest_horizon_at_low_rates(policy, monkeypatch):
    job = {"horizon": methods.LONGEST_SINGLE, "runs": 64, "method": "rounds"}
    single = aw.simulate([0.001, 0.002], [policy], **job)[0]
    monkeypatch.setattr(methods, "LONGEST_SINGLE", 0)
    double = aw.simulate([0.001, 0.002], [policy], **job)[0]
    assert (single.method.single, double.method.single) == (True, False)
    assert single.regret == pytest.approx(double.regret, abs=2 * double.regret_se)


@pytest.mark.parametrize("arms", [{"arms": [0.1, 0.5, 0.5]}, {"arms": "random:3"}, {"arms": [0.1, 0.5], "drift": 1.5}])
def test_many_short_runs_give_the_same_figures_in_waves_and_with_shared_sums(arms, monkeypatch):
    def played():
        return aw.simulate(**arms, policies=["ucb1"], horizon=30, runs=3001)[0]

    with monkeypatch.context() as patched:
        patched.setattr(outcome, "CURVES_KEPT", 3001)
        whole = played()
    monkeypatch.setattr(task, "WAVE_CELLS", 12_000)
    cut, curves = played(), whole.outcome.curves[0]
    assert cut.figures() == pytest.approx(whole.figures())
    assert (cut.totals_by_run == whole.totals_by_run).all()
    assert cut.best_arm_curve == pytest.approx(whole.best_arm_curve)
    assert cut.regret_curve == pytest.approx(curves.mean(axis=0, dtype=float))
    assert cut.regret_curve_se == pytest.approx(stats.sem(curves.astype(float)), abs=1e-7)
    assert cut.reward_se == pytest.approx(stats.sem(cut.totals_by_run.sum(axis=1)))
