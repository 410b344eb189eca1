import json
import math
import re

import numpy as np
import pytest
from scipy import integrate, stats

import armwise as aw
from armwise.policies import Problem
from armwise.simulation.lai_robbins import lai_robbins

AWKWARD = {"<script>alert(1)</script>": 0.5, "_$9 or $15": 0.4, "\x1b[31m見出し": 0.3, "long " * 60: 0.1}


@pytest.fixture(scope="module")
def result():
    return aw.simulate(AWKWARD, ["equal", "thompson", "ucb1"], 400, 1_500)


def test_an_equal_split_has_the_figures_that_theory_gives(result):
    found, gaps = result["equal"], 0.5 - np.array(list(AWKWARD.values()))
    assert abs(found.regret - 400 * gaps.mean()) < 4 * found.regret_se
    assert found.regret_se == pytest.approx(gaps.std() * math.sqrt(400 / 1_500), rel=0.06)
    assert found.regret_curve_se == pytest.approx(gaps.std() * np.sqrt(result.rounds / 1_500), rel=0.08)
    law = stats.norm(400 * gaps.mean(), 20 * gaps.std())
    assert found.regret_percentiles[95] == pytest.approx(law.ppf(0.95), rel=0.01)
    assert found.percentile_curves[5][-1] == pytest.approx(law.ppf(0.05), rel=0.01)
    assert found.per_round_curve == pytest.approx(gaps.mean(), rel=0.1)
    assert found.pulls == pytest.approx(100, rel=0.01)
    # With 100 pulls each, the first arm's mean beats the second's about 92% of the time.
    assert found.picked_best == pytest.approx(stats.norm.cdf(0.1 / math.sqrt(0.0049)), abs=0.025)


def test_differences_are_paired(result):
    difference = result.difference("ucb1", "thompson")
    paired = stats.ttest_rel(result["ucb1"].regrets, result["thompson"].regrets)
    assert difference.difference / difference.difference_se == pytest.approx(paired.statistic)
    assert len(result.differences) == 3
    drawn = aw.simulate("random:4", ["ucb1", "ucb1:alpha=1.9"], 400, 500)
    assert drawn.difference(0, 1).difference_se < 0.6 * math.hypot(drawn[0].regret_se, drawn[1].regret_se)


def test_the_answer_names_a_winner_only_when_the_runs_show_one(result):
    assert "thompson loses least" in result.summary()
    assert "cannot tell it from" in " ".join(aw.simulate([0.4, 0.5], ["ucb1", "ucb1"], 50, 64).summary().split())
    assert "may be luck" in " ".join(aw.simulate([0.4, 0.5], ["ucb1", "equal"], 50, 8).summary().split())
    assert "No policy lost anything" in aw.simulate([0.5, 0.5], ["ucb1", "equal"], 50, 64).summary()


def test_lai_robbins_constants_match_the_reference(reference):
    for entry in (reference[f"log_constants/{number}"] for number in range(4)):
        means = np.array(entry["setting"]["means"])
        assert lai_robbins(means, Problem(len(means))) == pytest.approx(entry["value"]["lai_robbins"], abs=1e-4)


def test_lai_robbins_constants_use_each_rewards_divergence():
    means, counts = np.array([2.0, 3.0]), np.arange(60)
    poisson = stats.entropy(stats.poisson.pmf(counts, 2), stats.poisson.pmf(counts, 3))
    first, second = stats.expon(scale=2), stats.expon(scale=3)
    exponential = first.expect(lambda x: first.logpdf(x) - second.logpdf(x))
    assert lai_robbins(means, Problem(2, "poisson")) == pytest.approx(1 / poisson)
    assert lai_robbins(means, Problem(2, "exponential")) == pytest.approx(1 / exponential)
    assert lai_robbins(means, Problem(2, "normal", noise=2.0)) == pytest.approx(8)
    priced = lai_robbins(np.array([0.06, 0.05]), Problem(2, values=(10, 15)))
    assert priced == pytest.approx(0.15 / stats.entropy([0.06, 0.94], [0.075, 0.925]))
    assert lai_robbins(np.array([0, 1.0]), Problem(2)) == 0


def test_one_run_has_its_realised_regret_and_chances():
    result = aw.simulate([0.3, 0.4], "ucb1", 300, 1)
    run, seen = result.one_run(), result[0].outcome.first_run
    assert run.realised_regret[-1] == pytest.approx(0.4 * 300 - result[0].reward)
    assert seen["pulls"][-1].tolist() == result[0].pulls.tolist()
    first, second = (stats.beta(1 + s, 1 + n - s) for n, s in zip(seen["pulls"][-1], seen["total"][-1], strict=True))
    chance = integrate.quad(lambda x: first.cdf(x) * second.pdf(x), 0, 1, points=[0.3, 0.4])[0]
    assert run.p_best[-1, 1] == pytest.approx(chance, abs=1e-5)
    entry = result.to_dict()["policies"][0]
    assert (entry["regret_se"], entry["curves"]["p_best"][-1]) == (None, run.p_best[-1].tolist())


@pytest.mark.parametrize("rewards", ["normal", "poisson", "exponential"])
def test_the_chances_find_the_most_valuable_arm(rewards):
    chances = aw.simulate([3, 2], "equal", 400, 8, rewards=rewards, values=[1, 3]).one_run().p_best
    assert np.isnan(chances[0]).all()
    assert chances[-1, 1] > 0.999


def test_json_and_frames_hold_the_same_figures(result):
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [entry["policy"] for entry in data["policies"]] == ["equal", "thompson", "ucb1"]
    assert result.to_frame()["regret"].to_list() == [entry["regret"] for entry in data["policies"]]
    curves = result.to_frame("curves").filter(policy="ucb1")
    assert curves["round"].to_list() == data["rounds"]
    assert curves["regret"].to_list() == data["policies"][2]["curves"]["regret"]
    assert result.to_frame("arms").filter(policy="ucb1")["pulls"].to_list() == data["policies"][2]["pulls"]
    assert result.to_frame("runs").filter(policy="equal")["regret"].mean() == pytest.approx(result[0].regret)
    assert result.to_frame("differences").to_dicts() == data["differences"]


def test_the_report_is_self_contained_and_names_stay_text(result, tmp_path):
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count('class="chart"') == len(result.document().charts) == 9
    assert page.count("<script>") == page.count("</script>") == 1
    assert result._repr_html_().count("_$9 or $15") == 3  # The table, and two charts.
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    assert "\x1b" not in result.summary() + page


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [
        {"arms": [0.5, 0.5], "horizon": 1, "runs": 1},
        {"arms": "random:150", "policies": [f"ucb1:alpha={alpha}" for alpha in range(1, 13)]},
        {"arms": [0.1, 0.5], "drift": [0.5, 0.1]},
        {"replay": [[1, 0], [1, 1], [0, 1]], "horizon": 3},
    ],
)
def test_every_chart_of_an_unusual_result_is_drawn(options, tmp_path):
    result = aw.simulate(**{"policies": "ucb1", "horizon": 200, "runs": 8} | options)
    result.report(tmp_path / "report.html")
    assert result._repr_html_().count("<svg") == (tmp_path / "report.html").read_text().count('class="chart"') >= 6


def test_a_policy_far_behind_does_not_set_the_scale_of_regret():
    result = aw.simulate([0.1, 0.9], ["equal", "thompson", "ucb1", "ucb1:alpha=1"], horizon=2_000, runs=8)
    axes = result.figure().axes[0]
    assert sorted(found.regret for found in result.policies)[1] < axes.get_ylim()[1] < result["equal"].regret / 10
    assert f"equal ↑ {result['equal'].regret:.0f}" in [text.get_text() for text in axes.texts]
