import numpy as np
import pytest
from compiled import sampled
from scipy import stats

import armwise as aw
from armwise.kernels import counts, random
from armwise.simulation import thinning

own = aw.random
UNLIKELY = 1e-4


def uniform(stream, a, b):
    return random.uniform(stream)


def gamma(stream, a, b):
    return random.gamma(stream, a)


def gamma_from_one(stream, a, b):
    return random.gamma_from_one(stream, a)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("sampler", "shapes", "law"),
    [
        (uniform, (), stats.uniform),
        (lambda stream, a, b: random.normal(stream), (), stats.norm),
        (lambda stream, a, b: random.exponential(stream), (), stats.expon),
        *((gamma_from_one, (shape,), stats.gamma) for shape in (1, 3.5, 2e5)),
        (gamma, (0.5,), stats.gamma),
        *((random.beta_from_one, shapes, stats.beta) for shapes in ((1, 1), (1, 900), (40, 3), (200, 2e5), (1e5, 1e5))),
        *((random.beta, shapes, stats.beta) for shapes in ((0.5, 0.5), (0.5, 300))),
    ],
)
def test_the_accepted_draws_have_their_law(sampler, shapes, law, dtype):
    draws = sampled(sampler, *shapes, dtype=dtype).ravel()
    assert np.isnan(draws).mean() < 0.1
    assert stats.kstest(draws[~np.isnan(draws)], law(*shapes).cdf).pvalue > UNLIKELY


def test_a_users_samplers_never_fail():
    assert stats.kstest(sampled(own.beta, 1, 0.7).ravel(), stats.beta(1, 0.7).cdf).pvalue > UNLIKELY
    draws = sampled(lambda stream, a, b: own.gamma(stream, a), 0.1).ravel()
    assert stats.kstest(draws, stats.gamma(0.1).cdf).pvalue > UNLIKELY


def poisson(stream, a, b):
    return counts.poisson(stream, a)


@pytest.mark.parametrize(
    ("sampler", "shapes", "law"),
    [
        *((poisson, (mean,), stats.poisson) for mean in (0.01, 9.9, 10, 1e6)),
        *(
            (counts.binomial, shapes, stats.binom)
            for shapes in ((1, 0.3), (2, 0.7), (33, 0.5), (500, 0.97), (513, 0.02), (10**9, 1e-9), (10**9, 0.3))
        ),
    ],
)
def test_counts_have_their_law(sampler, shapes, law):
    draws, law = sampled(sampler, *shapes).ravel(), law(*shapes)
    spread_evenly = law.cdf(draws - 1) + law.pmf(draws) * np.random.default_rng(0).random(draws.size)
    assert stats.kstest(spread_evenly, "uniform").pvalue > UNLIKELY


def test_streams_are_unrelated_across_runs_rounds_and_seeds():
    draws, others = sampled(uniform, rounds=20_000), sampled(uniform, rounds=20_000, seed=1)
    related = np.corrcoef(np.hstack([draws[1:], draws[:-1], others[1:]]).T)[np.triu_indices(3 * draws.shape[1], 1)]
    assert np.abs(related).max() < 5 / np.sqrt(len(draws))


def stray(stream, a, b):
    return thinning.stray(stream, a, b, 0.6, thinning.envelope(a, b, 0.6)[0])


@pytest.mark.parametrize(("a", "b"), [(2, 5), (0.5, 3), (400, 350)])
def test_thinning_draws_a_betas_tail_as_often_and_where_it_should(a, b):
    draws, law = sampled(stray, a, b).ravel(), stats.beta(a, b)
    kept = draws[~np.isnan(draws)]
    assert stats.binomtest(len(kept), len(draws), law.sf(0.6) / thinning.envelope(a, b, 0.6)[0]).pvalue > UNLIKELY
    assert stats.kstest(law.sf(kept) / law.sf(0.6), "uniform").pvalue > UNLIKELY
