"""An unknown covariance or precision matrix, against exact arithmetic."""

from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy import sparse

import derive
from derive.codegen import compiled
from numeric.routines.blocks import Block
from numeric.routines.scatter import gaussian_estimate
from numeric.solvers import gaussian
from tests.optimise.rationals import exact, solved, ulps

RANDOM = np.random.default_rng(0)
X, Y, WEIGHTS = RANDOM.standard_normal((12, 3)), RANDOM.standard_normal((12, 2)), RANDOM.random(12)
SECONDS = 1.7e9 + RANDOM.random(12)
TABLES = {
    "plain": X,
    "timestamps": np.column_stack([SECONDS, X]),
    "mixed units": X * [1e-100, 1, 1e100],
    "centred": X - X.mean(axis=0),
    "uncorrelated": np.array([[1, 0], [0, 1], [0, -1]]) + 0.1 * np.array([1, 0]),
    "nanoseconds": 1_700_000_000 * 10**9 + RANDOM.integers(0, 1000, (12, 2)),
    "nearly dependent": np.column_stack([X, X[:, 0] + 1e-6 * Y[:, 0]]),
    "sparse": sparse.csr_array(X * (X > 0)),
}


def exact_fit(design, targets, weights=None):
    """The coefficients, and the scatter of the residuals."""
    design, targets = exact(design), exact(targets)
    weights = 1 if weights is None else exact(weights)[:, None]
    point = solved(design.T @ (weights * design), design.T @ (weights * targets))
    residual = targets - design @ point
    return point, residual.T @ (weights * residual)


@cache
def solvers(sense, objective, over, *given):
    derivation = getattr(derive, sense)(objective, over, given)
    return compiled(derivation).solve, compiled(derivation, textbook=True).solve


@pytest.mark.parametrize("name", TABLES)
def test_the_mean_the_covariance_and_the_precision_have_every_digit(name):
    table = TABLES[name]
    n, k = table.shape
    (mean,), scatter = exact_fit(np.ones((n, 1)), table)
    mu, Sigma = gaussian.solve(table)
    assert max(ulps(mu, mean), ulps(Sigma, scatter / n)) <= 2
    if name != "nanoseconds":
        _, precision = gaussian_estimate([Block(np.ones((n, 1)), table)], n, [1], inverse=True)
        assert ulps(precision, solved(scatter, n * np.eye(k))) <= 2


def test_a_long_table_keeps_its_digits_on_the_quick_route():
    steps = RANDOM.integers(-(2**18), 2**18, (200_000, 3)) @ np.array([[1, 1, 1], [0, 1, 1], [0, 0, 1]]) // 4
    n, sums = len(steps), exact(steps.sum(axis=0))
    expected = (exact(steps.T @ steps) - np.outer(sums, sums) / n) / n / 2**40
    assert ulps(gaussian.solve(steps / 2**20 + [1.7e9, 0, 3])[1], expected) <= 1


@pytest.mark.parametrize(
    ("table", "says"),
    [
        (X[:3], "too few rows"),
        (X[:1], "column 0 is constant"),
        (np.column_stack([X, np.full(12, 0.1)]), "column 3 is constant"),
        (np.column_stack([X, 0.1 * X[:, 0] + 0.3 * X[:, 1]]), "depends on the others"),
        (np.column_stack([SECONDS, SECONDS + 60]), "depends on the others"),
    ],
)
def test_a_singular_sample_covariance_has_no_maximum(table, says):
    with pytest.raises(ValueError, match=f"there is no maximum.*{says}"):
        gaussian.solve(table)


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_a_covariance_beyond_float64_is_refused_as_such(size):
    with pytest.raises(ValueError, match="beyond the range"):
        gaussian.solve(size * X)


def test_a_weighted_regression():
    objective = r"-\mathbf{1}^T w \log\det\Sigma - tr(\Sigma^{-1} (Y - XB)^T diag(w) (Y - XB))"
    solve, textbook = solvers("maximize", objective, "Sigma, B", "X: n x p", "Y: n x k", "w: n")
    for design, tolerance, function in ((X, 1e4, textbook), (np.column_stack([SECONDS, X, np.ones(12)]), 2, solve)):
        targets = Y + (design[:, :1] if function is solve else 0)
        point, scatter = exact_fit(design, targets, WEIGHTS)
        expected = scatter / exact(WEIGHTS).sum(), point
        assert max(map(ulps, function(design, targets, WEIGHTS), expected)) <= tolerance


def test_a_conjugate_prior_gives_a_maximum_even_for_one_row():
    objective = (
        r"(n + \nu) \log|\Sigma| + \sum_i (x_i - \mu)^T \Sigma^{-1} (x_i - \mu)"
        r" + \kappa \mu^T \Sigma^{-1} \mu + \operatorname{tr}(\Psi \Sigma^{-1})"
    )
    solve, _ = solvers("minimize", objective, "mu, Sigma", "X: n x k", "Psi ≻ 0", "nu > 0", "kappa > 0")
    (mean,), scatter = exact_fit(np.ones((2, 1)), np.vstack([X[0], np.zeros(3)]), [1, 0.3])
    expected = mean, (scatter + np.diag([1, 2, 3])) / (1 + Fraction(4.1))
    assert max(map(ulps, solve(X[:1], [1, 2, 3], 4.1, 0.3), expected)) <= 2


def test_a_precision_from_a_given_scatter_matrix():
    solve, textbook = solvers(
        "maximize", r"\log\det\Theta - tr(S\Theta) - \lambda tr(\Theta)", "Theta", "S: k x k", "lambda >= 0"
    )
    S = X.T @ X
    expected = solved(exact(S) + Fraction(0.1) * exact(np.eye(3)), np.eye(3))
    assert ulps(solve(S, 0.1), expected) <= 2
    assert textbook(S, 0.1) == pytest.approx(expected.astype(float))
    for bad, says in ((np.ones((3, 3)), "no maximum"), (-S, "no maximum"), (np.triu(S), "S must be symmetric")):
        with pytest.raises(ValueError, match=says):
            solve(bad, 0)


def test_a_mean_that_stands_apart_from_the_covariance():
    objective = r"\|y - X\mu\|^2 + \|\mu\|^2 + tr(X \Sigma X^T) + tr(\Sigma) - \log\det\Sigma"
    solve, _ = solvers("minimize", objective, "mu, Sigma", "X: n x p", "y: n")
    Sigma = solved(exact(X).T @ exact(X) + exact(np.eye(3)), np.eye(3))
    assert max(map(ulps, solve(X, Y[:, 0]), (Sigma @ exact(X).T @ exact(Y[:, 0]), Sigma))) <= 2


def test_a_prior_on_the_coefficients_adds_to_the_scatter():
    blocks = [Block(X, Y), Block(sparse.eye_array(3), scale=4.0)]
    point, scatter = exact_fit(np.vstack([X, 2 * np.eye(3)]), np.vstack([Y, np.zeros((3, 2))]))
    assert max(map(ulps, gaussian_estimate(blocks, 12, [3]), (point, scatter / 12))) <= 2


def test_dependent_regressors_warn_and_leave_the_covariance_as_it_is():
    with pytest.warns(RuntimeWarning, match="least norm"):
        _, Sigma = gaussian_estimate([Block(np.column_stack([X, X[:, 0]]), Y)], 12, [4])
    assert ulps(Sigma, exact_fit(X, Y)[1] / 12) <= 2


LIKELIHOOD = r"n \log\det\Sigma + tr(\Sigma^{-1} (Y - XB)^T (Y - XB))"


@pytest.mark.parametrize(
    ("objective", "says", "points_at"),
    [
        (LIKELIHOOD + r" + \|B\|_F^2", "does not scale", r"\|B\|_F^2"),
        (LIKELIHOOD + r" + tr(\Sigma)", "must enter as in a Gaussian", r"tr(\Sigma)"),
        (LIKELIHOOD + r" + \|\Sigma\|_F^2", "must enter as in a Gaussian", r"\|\Sigma\|_F^2"),
        (LIKELIHOOD + r" + tr(\Sigma^{-1} G^T B^T B G)", "free coefficient", r"tr(\Sigma^{-1} G^T B^T B G)"),
        (LIKELIHOOD + r" - tr(\Sigma^{-1} B^T B)", "wrong way", r"tr(\Sigma^{-1} B^T B)"),
        ("-" + LIKELIHOOD, "wrong sign", r"n \log\det\Sigma"),
    ],
)
def test_what_has_no_closed_form_is_refused_at_its_term(objective, says, points_at):
    with pytest.raises(derive.InputError, match=says) as caught:
        derive.minimize(objective, "B, Sigma", ["X: n x p", "Y: n x k"])
    assert objective[caught.value.span.start : caught.value.span.end] == points_at
