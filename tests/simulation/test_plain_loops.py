"""The engines' short cuts against loops that take none, and share no code with them."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from studies import mostly_studies

import armwise as aw


def kl_bound(means, budgets):
    low, high = means, np.ones_like(means)
    for _ in range(25):
        middle = (low + high) / 2
        within = special.rel_entr(means, middle) + special.rel_entr(1 - means, 1 - middle) <= budgets
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return low


INDICES = {
    "epsilon-greedy": lambda means, budgets: means,
    "ucb1": lambda means, budgets: means + np.sqrt(2 * budgets),
    "kl-ucb": kl_bound,
}


def plain_pulls(policy, rates, horizon, runs):
    random, each = np.random.default_rng(0), np.arange(runs)
    pulls, wins = np.zeros((2, runs, len(rates)))
    for now in range(1, horizon + 1):
        if policy == "thompson":
            scores = random.beta(1 + wins, 1 + pulls - wins)
        else:
            counts = pulls.clip(1)
            scores = np.where(pulls > 0, INDICES[policy](wins / counts, np.log(now) / counts), np.inf)
        if policy == "epsilon-greedy" and now > len(rates):
            scores[random.random(runs) < 0.1] = 0
        chosen = ((scores == scores.max(axis=1, keepdims=True)) * random.random(scores.shape)).argmax(axis=1)
        pulls[each, chosen] += 1
        wins[each, chosen] += random.random(runs) < rates[chosen]
    return pulls


CASES = [(policy, shape) for policy in ("thompson", *INDICES) for shape in ((0.4, 0.6, 3, 700), (0.01, 0.5, 40, 120))]


@pytest.mark.parametrize(("policy", "shape"), mostly_studies(CASES, lambda policy, shape: policy != "kl-ucb"), ids=str)
def test_lanes_and_leaps_have_the_law_of_a_plain_loop(policy, shape):
    rates, horizon = np.linspace(*shape[:3]), shape[3]
    pulls = plain_pulls(policy, rates, horizon, 1500)
    for method in ("rounds", "leaps"):
        found = aw.simulate(rates, [policy], horizon, 3000, method=method)[0]
        assert stats.ks_2samp(found.regrets.round(6), (pulls @ (rates[-1] - rates)).round(6)).pvalue > 1e-4
        errors = pulls.std(axis=0) * np.sqrt(1 / 1500 + 1 / 3000)
        assert (np.abs(found.pulls - pulls.mean(axis=0)) <= 4.5 * errors).all()


def test_more_rejected_draws_than_lanes_leave_the_chances_exact():
    """A shape of 1 is rejected most often, so that about 300 draws in each round must be repeated."""
    a, b = np.tile([1, 1, 2, 1], 15), np.tile([1, 2, 1.5, 1.2], 15)
    found = aw.simulate(np.full(60, 0.5), [aw.Thompson(prior_a=list(a), prior_b=list(b))], 1, 100_000)[0]
    line = np.linspace(0, 1, 20_001)[1:, None]
    below = stats.beta.cdf(line, a, b)
    chances = integrate.trapezoid(stats.beta.pdf(line, a, b) / below * below.prod(axis=1, keepdims=True), axis=0)
    kinds, wanted = (shares.reshape(15, 4).sum(axis=0) for shares in (found.pulls, chances / chances.sum()))
    assert stats.chisquare(kinds * 100_000, wanted * 100_000).pvalue > 1e-4
    assert stats.chisquare(found.pulls[::4] * 100_000).pvalue > 1e-4
