import math
import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def example(monkeypatch, tmp_path):
    def run(name, picture):
        monkeypatch.chdir(tmp_path)
        result = runpy.run_path(str(EXAMPLES / name))["result"]
        assert (tmp_path / picture).stat().st_size > 10_000
        return result

    return run


def test_epsilon_greedy_settles_at_its_share_of_the_best_arm(example):
    for found in example("epsilon.py", "epsilon.png"):
        assert found.best_arm_curve[-10:].mean() == pytest.approx(1 - found.policy.epsilon * 4 / 5, abs=0.005)


@pytest.mark.study
def test_kl_ucb_grows_like_a_logarithm_and_the_automaton_like_a_root(example):
    result = example("kl_ucb_against_automaton.py", "automaton.png")
    assert result["kl-ucb"].regret < result.lai_robbins * math.log(10_000)
    assert result["narendra-shapiro"].regret == pytest.approx(0.54 * math.sqrt(10_000), rel=0.05)


@pytest.mark.study
def test_the_rule_of_1969_locks_on_the_wrong_arm(example):
    slow, safe, penalised = (np.mean(found.regrets > 0.95 * 1500) for found in example("locking.py", "locking.png"))
    assert slow == pytest.approx(0.24, abs=0.03)
    assert safe < 0.01
    assert penalised == 0


@pytest.mark.study
def test_probability_matching_beats_the_other_classics(example):
    result = example("side_by_side.py", "side-by-side.png")
    assert result.best.name == "probability matching"
    assert result["A/B test"].regret == pytest.approx(10_000 * 0.175, rel=0.002)


@pytest.mark.study
def test_a_middling_memory_trades_best(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    result = runpy.run_path(str(EXAMPLES / "trading.py"), run_name="__main__")["result"]
    assert 20 < result.best.policy.window < 2000
    assert result["equal"].regret == pytest.approx(2500 * 0.3, rel=0.01)


@pytest.mark.study
def test_the_trial_matches_an_independent_simulation():
    result = runpy.run_path(str(EXAMPLES / "trial.py"))["result"]
    # Exact backward induction gives the finite-horizon index 70.67 cures, and Thompson sampling has 69.1.
    for name, cures in {"Gittins": 70.67, "Thompson": 69.1, "Equal": 59.2}.items():
        assert 74 - result[name]["regret"] == pytest.approx(cures, abs=0.4)


@pytest.mark.study
def test_kl_ucb_reaches_the_lai_robbins_constant(example):
    result = example("lai_robbins.py", "lai-robbins.png")
    thompson, kl_ucb, ucb1 = (found.regret / math.log(10**9) for found in result)
    assert kl_ucb == pytest.approx(1.3444, rel=0.1)
    assert thompson < kl_ucb < ucb1 == pytest.approx(1 / (2 * 0.3), rel=0.12)
