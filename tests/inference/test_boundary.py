import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from armwise.inference import boundary, mixtures
from armwise.inference.classical import fixed_size


@pytest.mark.parametrize("units", [3.0, 80.0])
def test_the_evidence_averages_one_between_equal_arms(units):
    def weighted(z):
        return np.exp(boundary.log_evidence(np.array(z * z), np.array(units), np.array(0.01)) + stats.norm.logpdf(z))

    assert integrate.quad(weighted, -80, 80, points=[-5, 0, 5])[0] == pytest.approx(1, abs=1e-6)


@given(st.floats(5, 1e9), st.floats(1e-4, 0.02), st.none() | st.tuples(st.floats(0.1, 300), st.floats(5, 500)))
def test_the_critical_score_is_where_the_evidence_reaches_its_level(units, effect, noise):
    given = np.array([units]), np.array([effect]), noise and tuple(np.array([part]) for part in noise)
    z2 = boundary.critical_z2(0.05, *given)
    if np.isfinite(z2):
        assert boundary.log_evidence(z2, *given) == pytest.approx(np.log(20), abs=0.02)
    else:
        assert boundary.log_evidence(np.array([1e9]), *given) < np.log(20)


def test_the_classical_size():
    assert fixed_size(0.04, 0.05) == 11_166
    assert fixed_size(0, 0.5, power=0.8, variance=1) == 63  # Cohen's medium effect, with a known variance.


@given(st.integers(0, 10**6), st.integers(2, 20))
def test_the_smallest_mixture_matches_non_negative_least_squares(seed, rows):
    random = np.random.default_rng(seed)
    points = random.normal(size=(5, rows, 12)).cumsum(-1) + 3 * random.normal(size=(5, rows, 1))
    mixture, least = mixtures.smallest_mixture(points.swapaxes(-1, -2) @ points)
    assert mixture.min() >= 0
    assert mixture.sum(-1) == pytest.approx(1)
    for matrix, found in zip(points, least, strict=True):
        weights, _ = optimize.nnls(np.vstack([matrix, np.ones(12)]), np.append(np.zeros(rows), 1))
        assert found == pytest.approx(np.sum((matrix @ weights / weights.sum()) ** 2), abs=1e-3)
