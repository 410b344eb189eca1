"""The choices of ids and bayes-ucb along a run, against their definitions worked out with SciPy."""

import numpy as np
import pytest
from scipy import special, stats
from studies import mostly_studies

import armwise as aw

RATES = [np.linspace(0.1, 0.7, 10), [0.4, 0.5], [0.001, 0.002, 0.004], [0.99, 0.999, 0.9], [0, 0], [1, 1, 0]]
PROBLEMS = [*(("bernoulli", "ids", rates) for rates in RATES), ("normal", "ids", [1e6, 1e6 + 0.3, 1e6 - 2])]
PROBLEMS += [("bernoulli", "ids:window=40", [0.2, 0.5, 0.6])]


def regrets_and_gains(pulls, totals, rewards):
    """Each arm's mean given the best arm, from cells that follow every posterior's quantiles."""
    pulls, totals = pulls[:, None], totals[:, None]
    if rewards == "normal":
        laws = stats.norm(totals / pulls - totals[0] / pulls[0], pulls**-0.5)
    else:
        laws = stats.beta(1 + totals, 1 + pulls - totals)
    edges, means = np.unique(laws.ppf(special.expit(np.linspace(-27, 27, 700)))), laws.mean()
    places = (edges[1:] + edges[:-1]) / 2
    masses = np.where(places > means, -np.diff(laws.sf(edges)), np.diff(laws.cdf(edges)))
    below = np.maximum(laws.cdf(places), 1e-300)
    leading = masses * below.prod(axis=0) / below
    shortfalls = laws.pdf(places) * (1 / pulls if rewards == "normal" else places * (1 - places) / (2 + pulls))
    shifts = -leading @ (shortfalls / below).T  # [best, arm]
    np.fill_diagonal(shifts, 0)
    np.fill_diagonal(shifts, -shifts.sum(axis=0))
    chances, gaps = leading.sum(axis=1) + 1e-300, means.max() - means.ravel()
    return shifts.trace() - chances @ gaps + gaps, (shifts**2 / chances[:, None]).sum(axis=0)


def least_ratio(regrets, gains):
    share = np.r_[0, special.expit(np.linspace(-14, 14, 1500)), 1][:, None, None]
    regret, gain = (share * each[:, None] + (1 - share) * each for each in (regrets, gains))
    return (regret**2 / gain).min()


@pytest.mark.parametrize(
    ("rewards", "policy", "means"), mostly_studies(PROBLEMS, lambda _, policy, __: policy == "ids")
)
def test_ids_mixes_arms_for_the_least_information_ratio_while_it_keeps_its_grid(rewards, policy, means):
    bandit, random = aw.Bandit(len(means), policy, 0, rewards=rewards), np.random.default_rng(1)
    for turn in range(5001):
        arm = bandit.choose()
        bandit.update(arm, random.normal(means[arm]) if rewards == "normal" else random.random() < means[arm])
        if turn in (5, 12, 30, 100, 300, 1000, 5000):
            state, shares = bandit._player.state(), np.array([*bandit.probabilities().values()])
            regrets, gains = regrets_and_gains(state["arm.pulls"], state["arm.total"], rewards)
            assert state["arm.regret"] == pytest.approx(regrets, rel=2e-3, abs=5e-6)
            assert state["arm.gain"] == pytest.approx(gains, rel=2e-3, abs=1e-14)
            assert (shares @ regrets) ** 2 / (shares @ gains) <= least_ratio(regrets, gains) * 1.001


def test_ids_takes_nothing_from_the_tables_that_format_1_saved():
    bandit = aw.Bandit(3, "ids", 0)
    bandit.absorb([3000, 400, 6], [150, 17, 0])
    stored = bandit.to_dict() | {"version": 1}
    for name in ("arm.slots", "shared.slots"):
        stored["state"][name] = np.zeros_like(stored["state"][name]).tolist()
    loaded = aw.Bandit.from_dict(stored)
    loaded.update(0, 1)
    state = loaded._player.state()
    regrets, gains = regrets_and_gains(state["arm.pulls"], state["arm.total"], "bernoulli")
    assert [*state["arm.regret"], *state["arm.gain"]] == pytest.approx([*regrets, *gains], rel=2e-3)


@pytest.mark.parametrize("rates", RATES)
def test_bayes_ucb_plays_the_largest_quantile(rates):
    bandit, random, rounds = aw.Bandit(len(rates), "bayes-ucb", 0), np.random.default_rng(1), np.arange(3000)
    counts, chosen = np.ones((len(rounds) + 1, 2, len(rates))), []
    for turn in rounds:
        chosen.append(arm := bandit.choose())
        bandit.update(arm, won := random.random() < rates[arm])
        counts[turn + 1] = counts[turn]
        counts[turn + 1, 0 if won else 1, arm] += 1
    quantiles = stats.beta.isf(1 / (1 + rounds[:, None]), counts[:-1, 0], counts[:-1, 1])
    assert quantiles[rounds, chosen] == pytest.approx(quantiles.max(axis=1), rel=1e-12)
