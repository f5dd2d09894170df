"""What the entries on classifiers and on the ridge bound prove, seen in the numbers of their solvers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from numeric import logistic, ridge, svm

random = np.random.default_rng(0)
X = random.standard_normal((30, 3))
SEPARABLE = np.sign(X @ [1.0, -2.0, 0.5])
y = np.sign(X @ [1.0, -2.0, 0.5] + 0.5 + 2 * random.standard_normal(30))


def test_the_penalty_makes_a_minimum_exist_within_the_ball():
    with pytest.raises(ValueError, match="no minimum"):
        logistic.solve(X, SEPARABLE, 0.0)
    w = logistic.solve(X, SEPARABLE, 1e-3)
    assert 1e-3 * w @ w <= len(X) * np.log(2)
    assert_allclose(X.T @ (SEPARABLE / (1 + np.exp(SEPARABLE * (X @ w)))), 2e-3 * w, rtol=1e-10)


def test_with_an_intercept_the_probabilities_add_up_to_the_count_of_the_class():
    w, b = logistic.solve_intercept(X, y, 2.0)
    assert_allclose((1 / (1 + np.exp(-X @ w - b))).sum(), (y == 1).sum(), rtol=1e-14)


def test_logistic_regression_takes_dask_arrays():
    chunks = pytest.importorskip("dask.array")
    lazy = chunks.from_array(X, chunks=(16, 3)), chunks.from_array(y, chunks=16)
    assert_allclose(logistic.solve(*lazy, 2.0), logistic.solve(X, y, 2.0), rtol=1e-15)


def test_the_dual_has_the_value_and_the_weights_of_the_primal():
    (w, b), signed = svm.solve(X, y, 0.5), y[:, None] * X
    dual = minimize(
        lambda u: np.sum((u @ signed) ** 2) / 2 - u.sum(),
        np.zeros(len(y)),
        jac=lambda u: signed @ (u @ signed) - 1,
        bounds=[(0, 0.5)] * len(y),
        constraints={"type": "eq", "fun": lambda u: u @ y, "jac": lambda _: y},
        tol=1e-13,
    )
    assert_allclose(-dual.fun, w @ w / 2 + 0.5 * np.maximum(0, 1 - y * (X @ w + b)).sum(), rtol=1e-9)
    assert_allclose(dual.x @ signed, w, atol=1e-6)


@pytest.mark.parametrize("solve", [logistic.solve, logistic.solve_intercept, svm.solve])
def test_labels_of_0_and_1_are_refused_with_their_conversion(solve):
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        solve(X, (y + 1) / 2, 1.0)


def test_a_ridge_solution_is_the_best_fit_within_its_own_length():
    w = ridge.solve(X, y, 20.0)
    bound = {"type": "ineq", "fun": lambda v: w @ w - v @ v}
    assert_allclose(minimize(lambda v: np.sum((y - X @ v) ** 2), 0 * w, constraints=bound, tol=1e-12).x, w, atol=1e-6)
