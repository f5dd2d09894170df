import numpy as np
import pytest
from scipy import sparse

from numeric.reference.rational import least_squares, rounded
from numeric.routines.checks import ConvergenceError
from numeric.routines.descent import gradient_descent

pytestmark = pytest.mark.filterwarnings("error")


def data(n, p):
    rng = np.random.default_rng(0)
    return rng.standard_normal((n, p)), rng.standard_normal(n)


@pytest.mark.parametrize("damping", [0.0, 0.5])
@pytest.mark.parametrize("units", [1, np.array([1e-9, 1, 1e9])])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_descent_reaches_the_exact_minimiser(routines, form, units, damping):
    X, y = data(9, 3)
    expected = rounded(least_squares(X * units, y, damping=damping)).ravel()
    assert routines.descend(form(X * units), y, damping) == pytest.approx(expected, rel=1e-14, abs=0)


def test_wide_data_give_the_least_norm(routines):
    X, y = data(3, 7)
    with pytest.warns(RuntimeWarning, match="not unique"):
        assert routines.descend(X, y) == pytest.approx(np.linalg.pinv(X) @ y, rel=1e-12)
    assert routines.descend(X, y, 1e-9) == pytest.approx(rounded(least_squares(X, y, damping=1e-9)).ravel(), rel=1e-12)


def test_a_matrix_of_zeros_gives_zeros(routines):
    with pytest.warns(RuntimeWarning, match="not unique"):
        assert not routines.descend(np.zeros((3, 2)), np.ones(3)).any()


@pytest.mark.parametrize("apart", [1e-4, 1e-8, 1e-12])
def test_a_gradient_that_is_small_far_from_the_minimiser_is_not_trusted(routines, apart):
    X, _ = data(9, 2)
    X[:, 1] = X[:, 0] + apart * X[:, 1]
    with pytest.raises(ConvergenceError, match="would not converge"):
        routines.descend(X, X @ [1, 3])


def test_a_wrong_gradient_is_not_trusted():
    with pytest.raises(ConvergenceError):
        gradient_descent(*data(9, 3), gradient=lambda X, y, w: X.T @ (X @ w - y) + w)


def test_momentum_reaches_what_plain_steps_are_too_slow_for(routines):
    X, y = data(30, 3)
    X[:, 1] = X[:, 0] + 4e-3 * X[:, 1]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    assert routines.descend(X, y) == pytest.approx(rounded(least_squares(X, y)).ravel(), rel=1e-13, abs=0)


@pytest.mark.parametrize(("spread", "most"), [(1, 80), (100, 500), (10_000, 5000)])
def test_the_steps_grow_as_the_root_of_the_spread_of_the_curvatures(spread, most):
    X, y = data(2000, 20)
    X = X * np.geomspace(1, spread**0.5, 20) @ np.linalg.qr(X[:20])[0]
    calls = []
    w = gradient_descent(X, y, gradient=lambda X, y, w: calls.append(w) or 2 * X.T @ (X @ w - y))
    assert w == pytest.approx(rounded(least_squares(X, y)).ravel(), rel=1e-12, abs=0)
    assert len(calls) < most
