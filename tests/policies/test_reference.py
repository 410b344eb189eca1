"""Indices, updates and regret against values from independent programs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from studies import mostly_studies

import armwise as aw
from armwise.engine.player import Player
from armwise.engine.views import views
from armwise.kernels.compile import kernel
from armwise.kernels.compiler.records import view
from armwise.policies import as_policy

CODES = {
    "ts": "thompson",
    "ucb1": "ucb1",
    "ucb1:0.5": "ucb1:alpha=0.5",
    "tuned": "ucb-tuned",
    "klucb": "kl-ucb",
    "klucb:3": "kl-ucb:c=3",
    "klucb+": "kl-ucb:plus=true",
    "greedy0": "greedy",
    "eps:0.1": "epsilon-greedy",
    "eps:0.5": "epsilon-greedy:epsilon=0.5",
    "epsn:1": "epsilon-decreasing:rate=1",
    "epsn:5": "epsilon-decreasing",
    "epsn:55.6": "epsilon-decreasing:c=5,gap=0.3",
    "epsgap:0.1": "epsilon-decreasing:c=0.1,gap=online",
    "epsgap:5": "epsilon-decreasing:gap=online",
    "soft:1": "softmax:temperature=1",
    "soft:0.1": "softmax",
    "soft:0.05": "softmax:temperature=0.05",
    "softlog:1": "softmax:temperature=1,anneal=true",
    "moss": "moss",
    "imed": "imed",
    "bucb": "bayes-ucb",
    "vids": "ids",
}
QUICK = ("thompson", "ucb1", "epsilon-greedy")
SLOW = ("ids", "bayes-ucb")


def agrees(found, entry):
    return abs(found.regret - entry["value"]) <= 4 * np.hypot(found.regret_se, entry["se"]) + 0.01


@pytest.mark.parametrize(("code", "policy"), mostly_studies(CODES.items(), lambda code, policy: policy in QUICK))
def test_regret_on_binary_arms(reference, code, policy):
    entries = [
        entry for name, entry in reference.items() if name.startswith("bernoulli/") and name.endswith(f"/{code}")
    ]
    assert entries
    for entry in entries:
        means, horizon = entry["setting"]["means"], entry["setting"]["T"]
        arms = f"random:{means.split()[0]}" if isinstance(means, str) else means
        runs = max(64, (5 * 10**5 if policy in SLOW else 10**7) // horizon)
        found = aw.simulate(arms, [policy], horizon, runs)[0]
        assert agrees(found, entry), (entry["id"], found, entry["value"])


@pytest.mark.study
@pytest.mark.parametrize(
    ("name", "arms", "policy", "rewards"),
    [
        ("gaussian/N10/1000/ts", "random:10", "thompson:noise=1,prior_sd=1", "normal"),
        ("ns/matlab_fixed/R1000", [0.8, 0.5], "narendra-shapiro", "bernoulli"),
        ("ns/notes_text/R1000", [0.8, 0.5], "narendra-shapiro:offset=0", "bernoulli"),
        ("ns/matlab_as_called/R1000", [0.8, 0.5], "narendra-shapiro:rho=4", "bernoulli"),
        ("ns/theorem/R1000", [0.8, 0.5], "narendra-shapiro:gamma=0.89,rho=0.338,offset=0", "bernoulli"),
        ("ns/crude/R1000", [0.8, 0.5], "narendra-shapiro:rho=0,power=0.5", "bernoulli"),
    ],
)
def test_other_regrets(reference, name, arms, policy, rewards):
    assert agrees(aw.simulate(arms, [policy], 1000, 10_000, rewards=rewards)[0], reference[name])


@pytest.mark.parametrize("entry", ["indices/0", "indices/1", "indices/2"])
@pytest.mark.parametrize(
    ("code", "policy"),
    [
        ("ucb1", "ucb1"),
        ("tuned", "ucb-tuned"),
        ("klucb", "kl-ucb"),
        ("klucb_c3", "kl-ucb:c=3"),
        ("bayes_ucb", "bayes-ucb"),
    ],
)
def test_an_index_has_its_value(reference, entry, code, policy):
    successes, pulls, now = reference[entry]["setting"].values()
    player = Player(as_policy(policy), aw.Problem(2), 0)
    player.absorb(np.full(2, float(pulls)), np.full(2, float(successes)), np.zeros(2))
    player.memory.clock("seen")[0] = now - 1
    player.kernel(_first_score)(player.memory.states.ctypes.data)
    assert player.memory.scores.item(0) == pytest.approx(reference[entry]["value"][code], abs=1e-8)


def _first_score(rule, layout):
    (arms_of, moment), score, row = views(rule, layout), rule.score, layout.row
    cells, constants, event = layout.state, layout.constants, layout.event

    @kernel
    def run(address: int):
        state = view(cells, address)
        now = moment(state, state.seen, view(event, 0))
        view(row, state.scores).x = score(view(constants, state.constants), arms_of(state)[0], now)

    return run


@pytest.mark.parametrize(("reward", "outcome"), [(1, "win"), (0, "loss")])
def test_one_step_of_narendra_shapiro(reference, reward, outcome):
    bandit = aw.Bandit(3, "narendra-shapiro:offset=3", 0)
    bandit._player.state()["arm.chance"][:] = reference["ns/one_step"]["setting"]["X"]
    bandit.update(0, reward)
    assert [*bandit.probabilities().values()] == pytest.approx(reference["ns/one_step"]["value"][outcome])


histories = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), max_size=60)


@given(histories)
def test_exp3_is_the_published_rule(history):
    bandit, weights, gamma = aw.Bandit(3, "exp3:gamma=0.3", 0), np.ones(3), 0.3
    for arm, reward in history:
        bandit.update(arm, reward)
        weights[arm] *= np.exp(gamma * reward / ((1 - gamma) * weights[arm] / weights.sum() + gamma / 3) / 3)
    assert [*bandit.probabilities().values()] == pytest.approx((1 - gamma) * weights / weights.sum() + gamma / 3)


@given(histories, st.integers(1, 20))
def test_a_window_remembers_exactly_its_last_rewards(history, window):
    forgetful, fresh = aw.Bandit(3, aw.UCB1(window=window), 0), aw.Bandit(3, "ucb1", 0)
    for bandit, seen in ((forgetful, history), (fresh, history[-window:])):
        for arm, reward in seen:
            bandit.update(arm, reward)
    assert forgetful.statistics() == fresh.statistics()
    assert forgetful.probabilities() == fresh.probabilities()


@given(st.integers(2, 130), st.data())
def test_ties_among_any_arms_break_evenly(arms, data):
    leaders = sorted(data.draw(st.sets(st.integers(0, arms - 1), min_size=1, max_size=9)))
    bandit = aw.Bandit(arms, "greedy", 0)
    bandit.absorb([1] * arms, np.isin(np.arange(arms), leaders))
    counts = np.bincount(bandit.choose_many(2000), minlength=arms)
    assert np.flatnonzero(counts).tolist() == leaders
    assert len(leaders) == 1 or stats.chisquare(counts[leaders]).pvalue > 1e-5


def test_top_two_challenges_with_the_rival_that_is_hardest_to_tell_apart():
    pulls, successes = np.array([9000, 2000, 90]), np.array([5400, 1000, 22])
    bandit = aw.Bandit(3, "top-two:beta=0.7", 0)
    bandit.absorb(pulls, successes)
    tables = [np.array([successes, pulls - successes])[:, [0, rival]] for rival in (1, 2)]
    costs = [special.rel_entr(table, stats.contingency.expected_freq(table)).sum() for table in tables]
    assert costs[1] < costs[0]
    assert [*bandit.probabilities().values()] == pytest.approx([0.7, 0, 0.3], abs=0.01)


def test_ids_has_the_regrets_and_gains_that_sampling_shows():
    pulls, successes = np.array([3000, 400, 6]), np.array([150, 17, 0])
    bandit = aw.Bandit(3, "ids", 0)
    bandit.absorb(pulls, successes)
    draws = np.random.default_rng(0).beta(1 + successes, 1 + pulls - successes, (10**6, 3))
    by_best = [draws[draws.argmax(axis=1) == arm] for arm in range(3)]
    gains = sum(len(part) / len(draws) * (part.mean(axis=0) - draws.mean(axis=0)) ** 2 for part in by_best)
    state = bandit._player.state()
    assert state["arm.regret"] == pytest.approx(draws.max(axis=1).mean() - draws.mean(axis=0), rel=0.02)
    assert state["arm.gain"] == pytest.approx(gains, rel=0.05)


@pytest.mark.parametrize("rewards", ["bernoulli", "poisson"])
def test_thompson_on_many_arms_plays_each_by_its_chance_of_being_best(rewards):
    pulls = np.random.default_rng(0).integers(5, 30, 37)
    bandit = aw.Bandit(37, "thompson", 0, rewards=rewards)
    bandit.absorb(pulls, pulls // 3)
    chosen = np.array(bandit.choose_many(200_000))
    assert (
        stats.chisquare(np.bincount(chosen), len(chosen) * np.array([*bandit.probabilities().values()])).pvalue > 1e-4
    )
    assert stats.chi2_contingency(stats.contingency.crosstab(chosen[1:] % 4, chosen[:-1] % 4).count).pvalue > 1e-4


@pytest.mark.study
@pytest.mark.parametrize("levels", [2, 5, 14])
def test_thompson_on_ratings_plays_by_the_dirichlet_posterior(levels):
    random, values = np.random.default_rng(0), np.arange(1, levels + 1)
    ratings = random.choice(values, (3, 6))
    bandit = aw.Bandit(3, "thompson", 0, rewards="categorical", levels=values.tolist())
    bandit.update_many(np.repeat(range(3), 6), ratings.ravel())
    draws = [random.dirichlet(1 + np.bincount(row - 1, minlength=levels), 100_000) @ values for row in ratings]
    counts = [np.bincount(chosen) for chosen in (bandit.choose_many(100_000), np.argmax(draws, axis=0))]
    assert stats.chi2_contingency(counts).pvalue > 1e-4
