import numpy as np
import pytest
from scipy import sparse

from numeric.reference.rational import least_squares, leave_one_out, rounded

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*least norm")
LAMBDAS = [1.0, 0.0, 1e-12, 1e5, 1e22]


def assert_exact(routines, X, y, lambdas=LAMBDAS):
    lengths = np.linalg.norm(X, axis=0)
    for lam, w, error in zip(lambdas, *routines.ridge_path(X, y, lambdas), strict=True):
        expected = rounded(least_squares(X, y, damping=lam)).ravel()
        for units in (1, lengths):
            assert np.abs(units * (w - expected)).max() <= 1e-12 * np.abs(units * expected).max()
        assert error == pytest.approx(float(leave_one_out(X, y, lam)), rel=1e-12, abs=0)


def test_hard_inputs_match_refitting_without_each_sample(routines, hard_inputs):
    for X, y in hard_inputs[:4]:
        assert_exact(routines, X, y)


@pytest.mark.parametrize("others", [0, 1e-12, 1e-6])
def test_a_sample_may_have_leverage_near_one(routines, others):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((7, 3))
    X[1:, 0] *= others
    assert_exact(routines, X, rng.standard_normal(7))


def test_a_nearly_exact_fit_keeps_the_digits_of_its_error(routines):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((9, 3))
    assert_exact(routines, X, X @ [1, 2, 3] + 1e-11 * rng.standard_normal(9))


def test_the_smallest_and_emptiest_problems(routines):
    assert_exact(routines, np.array([[2.0]]), np.array([3.0]))
    assert_exact(routines, np.zeros((3, 2)), np.array([1.0, 2, 3]))
    assert_exact(routines, np.array([[1.0], [2.0]]), np.array([1.0, 3.0]), [1e200])


def test_a_penalty_that_dwarfs_tiny_data_still_leaves_coefficients(routines):
    (w,), _ = routines.ridge_path(np.array([[1e-170], [2e-170]]), np.array([1.0, 3.0]), [0.5])
    assert w == pytest.approx([14e-170], rel=1e-13, abs=0)


def test_many_rows_match_the_hat_matrix(routines):
    rng = np.random.default_rng(0)
    X, y, lambdas = rng.standard_normal((900, 5)), rng.standard_normal(900), np.logspace(-2, 4, 100)
    hat = X @ np.linalg.solve(X.T @ X + lambdas[70] * np.eye(5), X.T)
    expected = np.mean(((y - hat @ y) / (1 - hat.diagonal())) ** 2)
    assert routines.ridge_path(X, y, lambdas)[1][70] == pytest.approx(expected, rel=1e-13)


def test_dependent_columns_warn_only_at_zero(routines):
    X, y = np.ones((3, 2)), np.arange(3.0)
    with pytest.warns(RuntimeWarning, match="rank 1") as caught:
        routines.ridge_path(X, y, [1.0])
        routines.ridge_path(X, y, [0.0])
    assert len(caught) == 1


@pytest.mark.parametrize("lambdas", [[], [-1.0], [np.nan], [[1, 2], [3, 4]], "1"])
def test_bad_lambdas_are_named(routines, lambdas):
    with pytest.raises((ValueError, TypeError), match="lambdas"):
        routines.ridge_path(np.eye(2), np.ones(2), lambdas)


def test_sparse_data_are_refused_rather_than_made_dense(routines):
    with pytest.raises(TypeError, match="X must be dense"):
        routines.ridge_path(sparse.eye_array(2), np.ones(2), [1.0])
