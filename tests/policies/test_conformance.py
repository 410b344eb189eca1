"""What every exported policy promises, with its default parameters and with each of its `examples`."""

import doctest
import json
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from scipy import stats
from studies import mostly_studies

import armwise as aw
from armwise import policies
from armwise.policies.contract.catalogue import describe
from armwise.policies.contract.policy import registry
from armwise.policies.contract.problem import KINDS
from armwise.simulation import methods

EXPORTED = [kind for name in policies.__all__ if (kind := getattr(policies, name)) in registry.values()]
NAMES = [kind.name for kind in EXPORTED]
TEXTS = [f"{kind.name}:{example}".rstrip(":") for kind in EXPORTED for example in ("", *kind.examples)]
ROUNDS = 120
# Most cases compile a kernel of their own. Outside the studies, each policy plays as a Bandit with its defaults, and
# these stand for the engine's ways of choosing and forgetting.
TYPICAL = ("auto", "softmax", "thompson", "ucb1:window=25")
LEVELS = {"categorical": (1, 2, 3)}


def made_up_rewards(kind, arms, rounds=ROUNDS):
    """A column for each arm; the last is best."""
    random, quality = np.random.default_rng(1), np.tile(np.linspace(0.2, 0.8, arms), (rounds, 1))
    return {
        "bernoulli": random.binomial(1, quality),
        "bounded": random.beta(4 * quality, 4 - 4 * quality),
        "categorical": 1 + random.binomial(2, quality),
        "normal": random.normal(3 * quality),
        "poisson": random.poisson(5 * quality),
        "exponential": random.exponential(10 * quality**2),
    }[kind].astype(float)


class Case:
    def __init__(self, text, kinds=("bernoulli", "normal")):
        self.text, self.policy = text, policies.as_policy(text)
        for self.rewards, self.arms in ((kind, arms) for kind in kinds for arms in (3, 2)):
            with suppress(aw.InputError):
                self.policy.rule_for(aw.Problem(self.arms, self.rewards, ROUNDS, levels=LEVELS.get(self.rewards, ())))
                break
        self.table = made_up_rewards(self.rewards, self.arms)

    def bandit(self, seed=0, **options):
        settings = {"rewards": self.rewards, "horizon": ROUNDS, "levels": LEVELS.get(self.rewards)}
        return aw.Bandit(self.arms, self.text, seed, **settings | options)

    def play(self, bandit, start=0, stop=ROUNDS):
        chosen = []
        for rewards in self.table[start:stop]:
            chosen.append(bandit.choose())
            bandit.update(chosen[-1], rewards[chosen[-1]])
        return chosen

    def simulate(self, **options):
        return aw.simulate(replay=self.table, policies=[self.text], rewards=self.rewards, threads=1, **options)[0]


@pytest.fixture(params=mostly_studies(TEXTS, lambda text: ":" not in text or text in TYPICAL))
def case(request):
    return Case(request.param)


@pytest.fixture(params=mostly_studies(TEXTS, lambda text: text in TYPICAL))
def simulated_case(request):
    return Case(request.param)


def test_every_policy_of_ours_is_exported():
    assert {kind for kind in registry.values() if kind.__module__.startswith("armwise.")} == set(EXPORTED)


@pytest.mark.parametrize("text", TEXTS)
def test_its_text_gives_it_back_and_it_explains_itself(text):
    policy = policies.as_policy(text)
    assert policies.as_policy(str(policy)) == policy
    described = describe(type(policy))
    assert described["when"] and all(parameter["meaning"] for parameter in described["parameters"])


@pytest.mark.parametrize("kind", EXPORTED, ids=lambda kind: kind.name)
def test_its_docstring_has_its_parameters_its_paper_and_an_example_that_runs(kind):
    assert "Paper: " in kind.__doc__
    assert all(parameter["name"] in kind.__doc__ for parameter in describe(kind)["parameters"])
    example = doctest.DocTestParser().get_doctest(kind.__doc__, {}, kind.name, None, 0)
    assert example.examples and not doctest.DocTestRunner().run(example).failed


def test_a_seed_gives_the_same_choices(case):
    assert case.play(case.bandit(7)) == case.play(case.bandit(7))


def test_a_saved_bandit_goes_on_as_if_it_had_never_stopped(case):
    stopped = case.bandit()
    first = case.play(stopped, stop=50)
    restored = aw.Bandit.from_dict(json.loads(json.dumps(stopped.to_dict())))
    assert first + case.play(restored, start=50) == case.play(case.bandit())


@pytest.mark.parametrize("rounds", [0, 2, 25])
def test_its_probabilities_are_those_of_its_choices(case, rounds):
    bandit, trials = case.bandit(), 2000
    case.play(bandit, stop=rounds)
    chances = np.array([*bandit.probabilities().values()])
    # A choice may change the next one, so each is made from the same state. Only the stream runs on.
    player, counts = bandit._player, np.zeros(case.arms)
    state = [(view, view.copy()) for name, view in player.state().items() if name != "stream"]
    for _ in range(trials):
        counts[bandit.choose()] += 1
        for view, before in state:
            view[:] = before
    assert chances.sum() == pytest.approx(1)
    assert (np.abs(counts / trials - chances) <= 4.5 * np.sqrt(chances * (1 - chances) / trials) + 1e-3).all()


def test_fresh_arms_with_the_same_prior_have_the_same_chance(case):
    chances = [*case.bandit().probabilities().values()]
    assert "[" in case.text or chances == pytest.approx([1 / case.arms] * case.arms, abs=0.01)


def test_the_simulator_decides_as_the_bandit_does(simulated_case):
    case = simulated_case
    chosen, simulated = case.play(case.bandit(3)), case.simulate(runs=1, seed=3)
    assert simulated.pulls.tolist() == np.bincount(chosen, minlength=case.arms).tolist()
    assert simulated.reward == pytest.approx(case.table[np.arange(ROUNDS), chosen].sum())


def test_runs_side_by_side_are_those_run_one_by_one(simulated_case, monkeypatch):
    case = simulated_case
    together = case.simulate(runs=200)
    monkeypatch.setattr(methods, "FEWEST_RUNS_FOR_LANES", 1000)
    alone = case.simulate(runs=200)
    if case.policy.hints.draws:  # Lanes repeat a rejected draw with other random numbers.
        assert stats.ks_2samp(together.regrets.round(3), alone.regrets.round(3)).pvalue > 1e-3
    else:  # Single precision may settle a near tie the other way.
        assert np.isclose(together.regrets, alone.regrets).mean() >= (0.9 if together.method.single else 1)


def is_quick(name, rewards):
    return rewards == "bernoulli" or rewards not in registry[name].rewards or name == "auto"


@pytest.mark.parametrize(("name", "rewards"), mostly_studies(product(NAMES, KINDS), is_quick))
def test_it_learns_from_a_kind_of_reward_or_refuses_it(name, rewards):
    kind, case = registry[name], Case(name, [rewards])
    if rewards not in kind.rewards:
        with pytest.raises(aw.InputError, match="cannot take"):
            case.bandit()
        return
    shares = np.mean([np.bincount(case.play(case.bandit(seed)), minlength=case.arms) for seed in range(20)], axis=0)
    assert shares[-1] > 1.3 * shares[0] or (kind in (aw.Equal, aw.TopTwo) and shares[-1] > 0.9 * shares[0])


@pytest.mark.parametrize(
    "name", mostly_studies(NAMES, lambda name: name == "thompson" or not registry[name].takes_values)
)
def test_it_prefers_the_arm_that_is_worth_most_or_refuses_values(name):
    kind, case = registry[name], Case(name)
    values = [40] + [1] * (case.arms - 1)
    if not kind.takes_values:
        with pytest.raises(aw.InputError, match="values"):
            case.bandit(values=values)
        return
    bandit = case.bandit(values=values, horizon=10 * ROUNDS if kind is not aw.Optimal else ROUNDS)
    bandit.update_many(np.tile(np.arange(case.arms), 40), case.table[:40].ravel())
    chances = bandit.probabilities()
    assert chances[0] >= max(chances.values()) - 1e-9
