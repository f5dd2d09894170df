"""Problems too large to be made dense. Each is built from small integers, so that its answer is known exactly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from numeric.operators import difference_operator
from numeric.routines.blocks import Block
from numeric.routines.checks import NumericalWarning
from numeric.routines.definite import solve_definite
from numeric.routines.joint import joint_least_squares
from numeric.routines.least_squares import least_squares, least_squares_minimum

pytestmark = pytest.mark.filterwarnings("error")
SIZE = 7000
LINE, EYE, CURVATURE = 100.0 + np.arange(SIZE), sparse.eye_array(SIZE, format="csr"), difference_operator(SIZE, 2)


@pytest.fixture(autouse=True)
def nothing_is_made_dense(monkeypatch):
    for kind in (sparse.csr_array, sparse.csc_array, sparse.coo_array):

        def guarded(self, *args, original=kind.toarray, **kwargs):
            assert np.prod(self.shape) < 1e6
            return original(self, *args, **kwargs)

        monkeypatch.setattr(kind, "toarray", guarded)


@pytest.fixture
def incidence():
    """Of a connected graph, whose null space is the constants."""
    hops = [sparse.diags_array([1.0, -1.0], offsets=[0, hop], shape=(SIZE - hop, SIZE)) for hop in (1, 7)]
    return sparse.vstack(hops, format="csr")


def test_a_long_smoother_is_banded(rng, route):
    x, D = rng.integers(1, 99, 50_000).astype(float), 40 * difference_operator(50_000, 2)
    w, minimum = least_squares_minimum([Block(sparse.eye_array(len(x)), x + D.T @ (D @ x)), Block(D)])
    assert route() == ["banded Cholesky"]
    assert_allclose(w, x, rtol=1e-15)
    assert_allclose(minimum, np.square(D.T @ (D @ x)).sum() + np.square(D @ x).sum(), rtol=1e-14)


@pytest.mark.parametrize(("stiffness", "expected"), [(1, "conjugate gradients"), (2**10, "sparse Cholesky")])
def test_a_scattered_pattern_is_factored_only_where_iteration_stalls(rng, route, incidence, stiffness, expected):
    x, B = rng.integers(1, 99, SIZE).astype(float), stiffness * incidence[:, rng.permutation(SIZE)]
    assert_allclose(least_squares([Block(None, x + B.T @ (B @ x)), Block(B)]), x, rtol=1e-15)
    assert route() == [expected]


@pytest.mark.parametrize("exponent", [18, 25, 36, 50, 80])
def test_a_line_is_its_own_trend_at_heavy_smoothing(exponent):
    assert_allclose(least_squares([Block(EYE, LINE), Block(2.0**exponent * CURVATURE)]), LINE, rtol=1e-15)


def test_a_singular_problem_gives_the_least_norm(rng, incidence):
    x = rng.integers(-9, 9, SIZE).astype(float)
    cycle = np.zeros(incidence.shape[0])
    cycle[:7], cycle[SIZE - 1] = 1, -1  # A residual that no x explains.
    with pytest.warns(NumericalWarning, match=f"rank {SIZE - 1} "):
        w, minimum = least_squares_minimum([Block(incidence, incidence @ x + cycle)])
    assert_allclose([*w, minimum], [*(x - x.mean()), 8], rtol=1e-13)


def test_a_laplacian_system_has_a_minimum_only_if_it_balances(rng, incidence):
    x, laplacian = rng.random(SIZE), incidence.T @ incidence
    with pytest.warns(NumericalWarning, match="not unique"):
        assert_allclose(solve_definite(laplacian, laplacian @ x), x - x.mean(), atol=1e-11)
    with pytest.raises(ValueError, match="no minimum"):
        solve_definite(laplacian, x)


def test_constraints_may_be_sparse_redundant_or_one_dense_row():
    knots, total = Block(EYE[::50], LINE[::50]), Block(np.ones((1, SIZE)), LINE.sum(keepdims=True))
    assert_allclose(least_squares([Block(CURVATURE)], constraints=[knots, knots]), LINE, rtol=1e-15)
    assert_allclose(least_squares([Block(EYE, LINE + 1), Block(CURVATURE)], constraints=[total]), LINE, rtol=1e-15)
    with pytest.raises(ValueError, match="contradict"):
        least_squares([Block(CURVATURE)], constraints=[knots, Block(EYE[:1], np.zeros(1))])


def test_a_sparse_covariance_is_not_inverted():
    band = sparse.diags_array([1.0, 4.0, 1.0], offsets=[-1, 0, 1], shape=(SIZE, SIZE), format="csr")
    assert_allclose(least_squares([Block(None, LINE, covariance=band), Block(CURVATURE)]), LINE, rtol=1e-15)


def test_every_dummy_beside_an_intercept(rng):
    dummies, effects = sparse.vstack([EYE, EYE], format="csr"), rng.integers(0, 9, SIZE).astype(float)
    with pytest.warns(NumericalWarning, match=f"rank {SIZE} "):
        w, b = joint_least_squares([Block((dummies, np.ones(2 * SIZE)), dummies @ effects)], (SIZE, 1))
    assert_allclose([*(w + b), *b], [*effects, effects.sum() / (SIZE + 1)], atol=1e-14)


def test_wide_data_with_a_row_that_contradicts_its_twin(rng):
    X = sparse.hstack([EYE[:2000, :2000], 2 * EYE[:2000]], format="csr")
    x = X.T @ rng.integers(1, 9, 2000)
    y = np.append(X @ x, X[:1] @ x - 1)
    y[0] += 1
    with pytest.warns(NumericalWarning, match="rank 2000 "):
        w, minimum = least_squares_minimum([Block(sparse.vstack([X, X[:1]], format="csr"), y)])
    assert_allclose([*w, minimum], [*x, 2], rtol=1e-14)
