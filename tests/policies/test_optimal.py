import functools
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import armwise as aw
from armwise.policies.maths.indices import two_arms


def exact_values(horizon, priors, values):
    """By recursion in fractions: from each state, the value of playing either arm next."""

    @functools.cache
    def playing(state):
        if sum(state) == horizon:
            return 0, 0
        found = []
        for arm, ((a, b), value) in enumerate(zip(priors, values, strict=True)):
            wins, losses = state[2 * arm : 2 * arm + 2]
            rate = Fraction(a + wins, a + b + wins + losses)
            won, lost = (max(playing(after(state, 2 * arm + outcome))) for outcome in (0, 1))
            found.append(rate * (value + won) + (1 - rate) * lost)
        return tuple(found)

    return playing


def after(state, place):
    return tuple(count + (position == place) for position, count in enumerate(state))


def chance_of_first(bandit, state):
    first_wins, first_losses, second_wins, second_losses = state
    bandit.absorb([first_wins + first_losses, second_wins + second_losses], [first_wins, second_wins])
    return bandit.probabilities()[0]


@pytest.mark.parametrize("horizon", [1, 2, 3, 4, 5, 10, 20, 30, 60, 100, 148, 400])
def test_values_match_the_reference(reference, horizon):
    expected = reference[f"dp/optimal/{horizon}/bayes_value"]["value"]
    assert aw.Optimal().value(horizon) == pytest.approx(expected, abs=1e-11)


def test_the_plan_gives_the_published_mean_and_variance_at_fixed_rates():
    thresholds, states = two_arms.plan(60, *[two_arms.Belief(1.0, 1.0, 1.0)] * 2)[1], {(0, 0, 0, 0): 1.0}
    for seen in range(60):
        following = defaultdict(float)
        for state, chance in states.items():
            threshold = thresholds[two_arms.threshold_place(seen, state[0] + state[1], state[2])]
            first = (1 + np.sign(2 * state[0] + 1 - int(threshold))) / 2
            for place, step in enumerate((first * 0.3, first * 0.7, (1 - first) * 0.5, (1 - first) * 0.5)):
                if step:
                    following[after(state, place)] += chance * step
        states = following
    wins, chances = np.array([state[0] + state[2] for state in states]), np.array(list(states.values()))
    assert chances @ wins == pytest.approx(27.667781619675154, abs=1e-9)
    assert chances @ (wins - chances @ wins) ** 2 == pytest.approx(23.650456467947016, abs=1e-8)


small = st.integers(1, 4)


@given(st.tuples(*[st.integers(0, 2)] * 4), st.tuples(*[st.tuples(small, small)] * 2), st.tuples(small, small))
def test_a_bandit_plays_as_exact_arithmetic_would(state, priors, values):
    playing = exact_values(10, priors, values)
    prior_a, prior_b = zip(*priors, strict=True)
    policy = aw.Optimal(prior_a=prior_a, prior_b=prior_b)
    assert policy.value(10, values) == pytest.approx(float(max(playing((0, 0, 0, 0)))))
    first, second = playing(state)
    expected = 0.5 if first == second else first > second
    assert chance_of_first(aw.Bandit(2, policy, horizon=10, values=values), state) == expected


@pytest.mark.study
def test_simulated_regret_is_the_planned_one_and_gittins_is_close():
    best, index = aw.simulate("random:2", ["optimal", "gittins"], horizon=60, runs=100_000).policies
    assert best.regret == pytest.approx(60 * 2 / 3 - 38.562343246636, abs=3.5 * best.regret_se)
    assert index.regret == pytest.approx(best.regret, rel=0.01)


def test_past_the_horizon_it_plays_the_larger_mean():
    assert chance_of_first(aw.Bandit(2, "optimal", horizon=10), (4, 6, 3, 2)) == 0


@pytest.mark.parametrize(
    ("arms", "horizon", "message"),
    [(3, 10, "exactly two arms"), (2, None, "needs the horizon"), (2, 10_000, "at most 1,000 rounds.*GB.*gittins")],
)
def test_refusals_name_the_next_step(arms, horizon, message):
    with pytest.raises(aw.InputError, match=message):
        aw.Bandit(arms, "optimal", horizon=horizon)


def test_a_lack_of_memory_is_a_refusal(monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    monkeypatch.setattr(two_arms, "stored", exhausted)
    with pytest.raises(aw.InputError, match="not enough memory"):
        aw.Optimal().value(999)
