"""Coordinate descent and LARS solve the same problem, so most tests here run on both."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes

from numeric.reference.rational import rounded
from tests.numeric.exact_lasso import exact_lasso

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*least norm", "ignore:.*end of the path")


@pytest.fixture(params=["lasso", "lars"])
def solve(request, routines):
    return getattr(routines, request.param)


def assert_optimal(X, y, alpha, w, tolerance):
    c = X.T @ (y - X @ w)
    assert np.abs(c).max() <= alpha + tolerance
    assert c[w != 0] == pytest.approx(alpha * np.sign(w[w != 0]), rel=0, abs=tolerance)


def test_hard_inputs_give_the_exact_minimiser_of_least_norm(solve, hard_inputs):
    for share, (X, y) in zip([0.5, 0.125, 1e-3, 1e-7, 1e-12, 0.25], hard_inputs, strict=True):
        alpha = share * np.abs(X.T @ y).max() or 1.0
        expected = rounded(exact_lasso(X, y, alpha)).ravel()
        for given in (X, sparse.csr_array(X)):
            assert solve(given, y, alpha) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("bits", [7, 20])
def test_nearly_equal_columns_are_told_apart(solve, bits):
    X = np.array([[1, 1], [1, 1 + 2.0**-bits], [1, 1 - 2.0**-bits], [1, 1]])
    assert solve(X, X @ [1, 3] + 1 / 64, 1 / 16).tolist() == [1, 3]


def test_equal_columns_share_their_coefficient_with_a_warning(solve):
    with pytest.warns(RuntimeWarning, match="not unique"):
        assert solve(np.array([[1.0, 1, -1, 0]]), np.array([7.0]), 1.0) == pytest.approx([2, 2, -2, 0])


@pytest.mark.filterwarnings("error")
def test_equal_columns_that_stay_out_raise_no_warning(solve):
    assert solve(np.array([[2.0, 1, 1]]), np.array([5.0]), 2.0).tolist() == [2, 0, 0]


@pytest.mark.parametrize("seed", range(5))
def test_the_ends_of_the_range_of_alpha(solve, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((40, 60)), rng.standard_normal(40)
    for alpha in (np.abs(X.T @ y).max(), 1e300):
        assert not solve(X, y, alpha).any()
    assert solve(X, y, 0.0) == pytest.approx(np.linalg.pinv(X) @ y)
    assert not solve(0 * X, y, 1.0).any()
    assert not solve(X, 0 * y, 1.0).any()


@pytest.mark.parametrize(("x_unit", "y_unit"), [(2.0**600, 1), (2.0**-600, 1), (1, 2.0**900), (2.0**-500, 2.0**-500)])
def test_squares_may_leave_the_range_of_floats(solve, x_unit, y_unit):
    X, y = np.array([[2.0, 1], [1, 0], [0, 0]]), np.array([1.0, -1, 0])
    assert solve(X * x_unit, y * y_unit, 0.5 * x_unit * y_unit).tolist() == [0, 0.5 * y_unit / x_unit]


@pytest.mark.parametrize("share", [0.1, 1e-5])
def test_wide_correlated_data_meet_the_optimality_conditions(solve, share):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((40, 400)).cumsum(axis=1), rng.standard_normal(40)
    alpha = share * np.abs(X.T @ y).max()
    assert_optimal(X, y, alpha, solve(X, y, alpha), 1e-10)


def test_sparse_data_stay_sparse(solve):
    rng = np.random.default_rng(0)
    X = sparse.random_array((20_000, 20_000), density=2e-4, rng=rng, format="csr")
    y = X[:, :10] @ np.full(10, 5.0)
    tracemalloc.start()
    w = solve(X, y, 2.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert w.any()
    assert_optimal(X, y, 2.0, w, 1e-12)
    assert peak < 20e6  # X would take 3,200 MB if dense.


def test_descent_itself_finds_the_columns(routines, monkeypatch):
    """The exact finish could do without the derived update, so look at what it is handed."""
    monkeypatch.setattr("numeric.routines.lasso.finish_exactly", lambda active, y, alpha, w: w)
    X, y = load_diabetes(return_X_y=True)
    expected = routines.lars(X, y, 50.0)
    assert routines.lasso(X, y, 50.0) == pytest.approx(expected, rel=1e-6)
    assert not routines.lasso(X, y, 50.0, update=lambda rho, c, alpha: 0.0).any()


def test_the_path_is_optimal_at_its_knots_and_between_them(routines, hard_inputs):
    for X, y in hard_inputs:
        knots, W = routines.lars_path(X, y)
        assert knots[0] == pytest.approx(np.abs(X.T @ y).max())
        assert knots[-1] == 0
        assert (np.diff(knots) < 0).all()
        assert not W[0].any()
        assert X @ W[-1] == pytest.approx(X @ routines.lars(X, y, 0.0), abs=1e-4)
        for alpha, w in zip((knots[1:] + knots[:-1]) / 2, (W[1:] + W[:-1]) / 2, strict=True):
            expected = rounded(exact_lasso(X, y, alpha)).ravel()
            assert np.abs(w).sum() == pytest.approx(np.abs(expected).sum(), rel=1e-9)
            assert np.abs(X @ (w - expected)).max() <= 1e-13 * (np.abs(X) @ np.abs(w)).max()


def test_a_tied_column_that_never_moves_stays_exactly_zero(routines):
    knots, W = routines.lars_path(np.array([[2.0, 1], [1, 0], [0, 0]]), np.array([1.0, -1, 0]))
    assert knots == pytest.approx([1, 1 / 3, 0])
    assert W[:2, 0].tolist() == [0, 0]
    assert W[-1] == pytest.approx([-1, 3])


def test_a_column_that_leaves_at_a_knot_still_shares_in_the_tie(routines):
    X, y = np.array([[13.0, 17, 17, 17], [21, 20, 7, 16]]), np.array([3.0, 1])
    with pytest.warns(RuntimeWarning, match="not unique"):
        knots, W = routines.lars_path(X, y)
    for alpha, w in zip(knots[:-1], W[:-1], strict=True):
        assert w == pytest.approx(rounded(exact_lasso(X, y, alpha)).ravel(), abs=1e-14)


def test_the_diabetes_variables_enter_in_the_order_of_efron_et_al(routines):
    knots, W = routines.lars_path(*load_diabetes(return_X_y=True))
    assert (np.argsort((W != 0).argmax(axis=0)) + 1).tolist() == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1]
    # Variable 7 leaves, and comes back with the other sign: 12 steps in all.
    assert len(knots) == 13
    assert np.sign(W[-4:, 6]).tolist() == [-1, 0, 0, 1]


def test_the_path_follows_the_direction_that_it_is_given(routines):
    with pytest.raises(ValueError, match="solved accurately"):
        routines.lars_path(*load_diabetes(return_X_y=True), direction=lambda T, s: T.T @ (T @ s))
