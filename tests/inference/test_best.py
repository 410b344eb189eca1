import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from armwise.inference import Beta, Gamma, Normal, StudentT, p_best, p_best_and_loss, value_remaining


def from_counts(successes, trials, values=None):
    return Beta(1 + np.array(successes), 1 + np.subtract(trials, successes), values)


def by_quantiles(beliefs, values=None):
    """P(best) by SciPy's own adaptive rule, over each arm's quantiles."""
    values = values or [1] * len(beliefs)

    def chance(arm):
        def others_below(quantile):
            worth = beliefs[arm].ppf(quantile) * values[arm]
            return np.prod([other.cdf(worth / values[at]) for at, other in enumerate(beliefs) if at != arm], axis=0)

        edges = special.expit(np.linspace(-22, 22, 177))
        return integrate.tanhsinh(others_below, edges[:-1], edges[1:], atol=1e-11, maxlevel=7).integral.sum()

    return [chance(arm) for arm in range(len(beliefs))]


@pytest.mark.parametrize(
    ("successes", "trials", "expected", "tolerance"),
    [
        ([1, 0], [1, 0], [2 / 3, 1 / 3], 1e-7),
        ([50000, 50400, 50200, 49900, 50100], [10**6] * 5, [0.0462, 0.6299, 0.2032, 0.0188, 0.1019], 1e-4),
        ([50, 10], [1000, 100], [0.019, 0.981], 5e-4),
        ([30, 34], [700, 700], [0.306, 0.694], 5e-4),
    ],
)
def test_known_chances(successes, trials, expected, tolerance):
    assert p_best(from_counts(successes, trials)) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("number", range(6))
def test_reference_chances_and_value_remaining(reference, number):
    entry = reference[f"pbest/{number}"]
    posterior = from_counts(entry["setting"]["successes"], entry["setting"]["trials"])
    chances = p_best(posterior)
    assert chances == pytest.approx(entry["value"]["p_best"], abs=1.1e-6)
    assert value_remaining(posterior, chances) == pytest.approx(entry["value"]["value_remaining_q95"], 0.003, 0.001)


@given(st.integers(0, 300), st.integers(0, 10**7), st.integers(0, 300), st.integers(0, 10**7))
def test_two_arms_match_the_finite_sum(wins1, losses1, wins2, losses2):
    a1, b1, a2, b2, i = wins1 + 1, losses1 + 1, wins2 + 1, losses2 + 1, np.arange(wins2 + 1)
    exact = np.exp(
        special.betaln(a1 + i, b1 + b2) - np.log(b2 + i) - special.betaln(1 + i, b2) - special.betaln(a1, b1)
    )
    assert p_best(Beta([a1, a2], [b1, b2]))[1] == pytest.approx(exact.sum(), abs=1e-6)
    assert p_best(Beta([b1, b2], [a1, a2]), minimize=True)[1] == pytest.approx(exact.sum(), abs=1e-6)


@pytest.mark.parametrize(
    ("successes", "trials", "values"),
    [
        ([0, 5 * 10**7, 3], [2, 10**9, 70], None),
        ([10**9, 10**9 + 30000], [10**10, 10**10], None),
        ([0, 0, 10], [10**8, 10, 10], None),
        ([600, 500, 3], [10000, 10000, 100], [10, 15, 20]),
        ([9, 2], [9, 5], [1, 2]),
    ],
)
def test_very_unequal_and_priced_arms(successes, trials, values):
    beliefs = [stats.beta(1 + won, 1 + all_ - won) for won, all_ in zip(successes, trials, strict=True)]
    assert p_best(from_counts(successes, trials, values)) == pytest.approx(by_quantiles(beliefs, values), abs=1e-6)


def test_the_other_families():
    gammas = [stats.gamma(3, scale=1 / 2), stats.gamma(900, scale=1 / 500), stats.gamma(1)]
    assert p_best(Gamma([3, 900, 1], [2, 500, 1])) == pytest.approx(by_quantiles(gammas), abs=1e-6)
    students = [stats.t(3, 0, 1), stats.t(50, 0.5, 0.1), stats.t(8, -2, 4)]
    assert p_best(StudentT([3, 50, 8], [0, 0.5, -2], [1, 0.1, 4])) == pytest.approx(by_quantiles(students), abs=1e-6)


def test_expected_loss_between_normal_beliefs():
    chances, losses = p_best_and_loss(Normal([1e9, 1e9 + 1], [3, 4]))
    gap = stats.norm(1, 5)
    assert chances[1] == pytest.approx(gap.sf(0), abs=1e-6)
    assert losses == pytest.approx([gap.expect(lb=0), -gap.expect(ub=0)], abs=1e-4)


def test_many_equal_arms_share_evenly_and_a_hopeless_one_is_not_zero():
    chances = p_best(from_counts([500] * 1000 + [1], [10_000] * 1001))
    assert chances[:-1] == pytest.approx(0.001, abs=1e-8)
    assert 0 < chances[-1] < 1e-12


def test_a_batch_with_a_mask_matches_single_experiments():
    random = np.random.default_rng(0)
    a, b = random.integers(1, 50, (2, 80, 4)), random.integers(1, 900, (2, 80, 4))
    together = p_best(Beta(a, b), among=[True, False, True, True])
    assert not together[..., 1].any()
    for at in np.ndindex(2, 80):
        assert together[at][[0, 2, 3]] == pytest.approx(p_best(Beta(a[at][[0, 2, 3]], b[at][[0, 2, 3]])), abs=1e-6)
