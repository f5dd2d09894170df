"""Data of very unlike size within one matrix: fill values, long columns, and terms that all but vanish."""

import itertools
from contextlib import suppress

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from numeric import gradient_descent, intercept, lars, lasso, mle, ols, ridge, weighted
from numeric.reference import rational
from numeric.routines.blocks import Block
from numeric.routines.checks import ConvergenceError
from numeric.routines.least_squares import least_squares
from tests.numeric.exact_lasso import exact_lasso

pytestmark = pytest.mark.filterwarnings("error")
STORAGES = [np.asarray, sparse.csr_array, lambda X: da.from_array(X, chunks=(5, -1))]


def with_fill_value(rng, fill, shape=(12, 4)):
    X = rng.standard_normal(shape)
    X[1] = fill
    return X, rng.standard_normal(len(X))


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("fill", [1e16, 1e20, 9.97e36])
def test_a_row_of_fill_values_does_not_hide_the_others(rng, exact, storage, fill):
    X, y = with_fill_value(rng, fill)
    assert_allclose(ols.solve(storage(X), y), exact([Block(X, y)], 4).w, rtol=1e-13)
    assert_allclose(ridge.solve(storage(X), y, 0.5), exact([Block(X, y)], 4, 0.5).w, rtol=1e-13)


def test_fill_values_among_weights_of_unlike_size(rng, exact):
    X, y, weights = rng.standard_normal((12, 5)), rng.standard_normal(12), np.tile([1e9, 1.0], 6)
    X[0, :2], X[1, 1:3] = 1e17, -1e19
    assert_allclose(weighted.solve(X, y, weights), exact([Block(X, y, weight=weights)], 5).w, rtol=1e-13)


@pytest.mark.slow
def test_fill_values_in_a_large_sparse_problem(rng, exact):
    X, y = with_fill_value(rng, 1e20)
    whole = sparse.block_diag([X, sparse.eye_array(1600)], format="csr")
    found = ridge.solve(whole, np.append(y, np.ones(1600)), 1)
    assert_allclose(found, np.append(exact([Block(X, y)], 4, 1).w, np.full(1600, 0.5)), rtol=1e-13)


def test_fill_values_beside_an_intercept_on_wide_data(rng, exact):
    X, y = with_fill_value(rng, 1e18, (4, 70))
    truth = exact([Block(np.column_stack([X, np.ones(4)]), y)], 71, np.append(np.ones(70), 0))
    assert_allclose(np.append(*intercept.solve_ridge(X, y, 1)), truth.w, rtol=1e-13)


def test_what_cannot_see_past_a_fill_value_refuses(rng):
    X, y = with_fill_value(rng, 1e20)
    with pytest.raises(ValueError, match="would not converge"):
        gradient_descent.solve_ridge(X, y, 1)
    with pytest.raises(ValueError, match="rows of X differ too much"):
        weighted.solve_generalised(X, y, np.eye(12) + 0.5)


def outlying_lasso_problem(seed, fill, width):
    rng = np.random.default_rng(seed)
    X, _ = with_fill_value(rng, fill, (25, width))
    return X, X @ rng.standard_normal(width)


def lasso_answers(X, y):
    """Each solver's α and coefficients, if it gives any. The path is read half-way between its knots."""
    for solver, alpha in itertools.product((lasso, lars), (1, 1e6, 1e20)):
        with suppress(ConvergenceError):
            yield alpha, solver.solve(X, y, alpha)
    with suppress(ConvergenceError):
        knots, rows = lars.path(X, y)
        long = knots[1:] < knots[:-1] / 2
        yield from zip((knots[1:] + knots[:-1])[long] / 2, (rows[1:] + rows[:-1])[long] / 2, strict=True)


@pytest.mark.parametrize(("fill", "width"), [(1e8, 3), (1e12, 3), (1e11, 7)])
def test_the_lasso_beside_an_outlier_is_right_or_refused(fill, width):
    count = 0
    for X, y in (outlying_lasso_problem(seed, fill, width) for seed in range(6)):
        for alpha, w in lasso_answers(X, y):
            truth, count = rational.rounded(exact_lasso(X, y, alpha))[:, 0], count + 1
            assert_allclose(w, truth, rtol=0, atol=1e-11 * np.abs(truth).max())
    assert count >= 6


def test_the_lasso_refuses_a_condition_that_noise_leaves_undecided():
    X = np.random.default_rng(0).standard_normal((8, 8))
    X[3, :2], X[4, 1:3] = 1e37, -1e26
    with pytest.raises(ConvergenceError):
        lasso.solve(X, np.eye(8)[0], 0.1)


def test_a_long_column_of_wide_data_keeps_its_coefficient(rng, exact):
    X, y = rng.standard_normal((4, 70)), rng.standard_normal(4)
    X[1, 0] = 1e30
    assert_allclose(ridge.solve(X, y, 1), exact([Block(X, y)], 70, 1).w, rtol=1e-13)


def test_a_row_of_subnormal_numbers_does_no_harm(rng):
    X, y = rng.standard_normal((8, 3)), rng.standard_normal(8)
    X[0] = 5e-324
    assert_allclose(lars.solve(X, y, 0.1), lars.solve(X[1:], y[1:], 0.1), rtol=1e-14)


@pytest.mark.parametrize(("size", "penalty"), [(1e-200, 1), (1e-110, 1e100), (1e-180, 1e100)])
def test_a_matrix_whose_squares_vanish_beside_the_penalty_still_pulls(rng, exact, size, penalty):
    X, y = rng.standard_normal((6, 3)), rng.standard_normal(6)
    X, y = size * X, penalty * (y - 0.999999 * X @ np.linalg.lstsq(X, y)[0])
    assert_allclose(ridge.solve(X, y, penalty), exact([Block(X, y)], 3, penalty).w, rtol=1e-14)


def test_a_matrix_that_itself_vanishes_beside_the_penalty_is_refused(rng):
    with pytest.raises(ValueError, match="range of float64"):
        ridge.solve(1e-200 * rng.standard_normal((6, 3)), np.full(6, 1e300), 1e200)


def test_a_memory_view_is_an_array():
    assert list(ols.solve(memoryview(np.eye(2)), [1, 2])) == [1, 2]


def with_nested_outliers(rng, shape, gap):
    """Fill values of three sizes, each in most of one row, among columns of which two differ by `gap`."""
    X, y = rng.standard_normal(shape), rng.standard_normal(shape[0])
    X[:, -1] = X[:, 0] + gap * X[:, -1]
    for row, fill in enumerate(10.0 ** rng.integers(6, 36, 3)):
        X[row, rng.random(shape[1]) < 0.7] = fill
        y[row] = rng.choice([y[row], fill])
    return X, y


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("gap", [1e-6, 1e-9])
def test_a_fill_value_does_not_hide_nearly_collinear_rows(rng, exact, storage, gap):
    X, y = rng.standard_normal((20, 2)), rng.standard_normal(20)
    X[:, 1] = X[:, 0] + gap * X[:, 1]
    X[0] = 1e20
    assert_allclose(ols.solve(storage(X), y), exact([Block(X, y)], 2).w, rtol=1e-13)


def test_nor_does_it_in_a_problem_too_large_for_many_digits(rng, exact):
    X, y = rng.standard_normal((3000, 9)), rng.standard_normal(3000)
    X[:, 1] = X[:, 0] + 1e-6 * X[:, 1]
    X[0, :2] = 1e20
    assert_allclose(ols.solve(X, y), exact([Block(X, y)], 9).w, rtol=1e-13)


@pytest.mark.parametrize("spread", [0, 12])
def test_nested_outliers_keep_every_digit_or_are_refused(rng, exact, spread):
    count = 0
    for _ in range(40):
        X, y = with_nested_outliers(rng, (12, 4), 1e-6)
        weights = 10 ** rng.uniform(-spread, spread, 12)
        with suppress(ValueError):
            w, count = weighted.solve(X, y, weights), count + 1
            truth = exact([Block(X, y, weight=weights)], 4).w
            assert_allclose(w, truth, rtol=1e-13, atol=1e-30 * np.abs(truth).max())
    assert count >= 30


def conflicting_fill_values(rng, height):
    X, y = rng.standard_normal((height, 3)), rng.standard_normal(height)
    X[:3], y[:3] = [[0.75, 1e34, 1e34], [3e34, -2, 4e34], [-1, 1e18, 1e18]], [1e34, 1e35, 1e18]
    return X, y


@pytest.mark.parametrize("storage", [*STORAGES, lambda X: da.from_array(X, chunks=(2, -1))])
def test_the_small_entries_of_huge_rows_count(rng, exact, storage):
    X, y = conflicting_fill_values(rng, 10)
    assert_allclose(ols.solve(storage(X), y), exact([Block(X, y)], 3).w, rtol=1e-13)


def test_nested_outliers_in_a_large_problem_are_refused(rng):
    X, y = rng.standard_normal((4000, 100)), rng.standard_normal(4000)
    X[0], X[1, :50] = 1e36, 1e18
    with pytest.raises(ValueError, match="outliers of several sizes"):
        ols.solve(X, y)


def test_a_covariance_sees_rows_that_differ_below_the_rounding_of_a_large_one():
    X = np.array([[2e5, 2e5], [0, -1.5e-11], [-2, -2 + 3e-11], [5, 5 - 4e-11]])
    gram = rational.exact(X).transpose() * rational.exact(X)
    assert_allclose(mle.covariance(X, 1), rational.rounded(gram.inv()), rtol=1e-13)


def test_a_step_that_rounding_has_shortened_does_not_end_refinement(exact):
    X = np.random.default_rng(0).standard_normal((20, 2))
    X[:2], y = [[-1.3127816013586006e28, -1.3127816013652852e28], [1e31, 1e31]], np.eye(20)[0] * 1e28
    assert_allclose(ols.solve(X, y), exact([Block(X, y)], 2).w, rtol=1e-13)


def test_an_intercept_on_wide_data_where_most_rows_are_huge(rng, exact):
    X, y = rng.standard_normal((5, 66)), rng.standard_normal(5)
    X[:3], y[0] = 1e16 * X[:3], 1e16
    truth = exact([Block(np.column_stack([X, np.ones(5)]), y)], 67, np.append(np.ones(66), 0))
    assert_allclose(np.append(*intercept.solve_ridge(X, y, 1)), truth.w, rtol=1e-13)


def test_a_constraint_that_sets_zero_to_one_is_refused():
    with pytest.raises(ValueError, match="contradict"):
        least_squares([Block(np.eye(2), np.ones(2))], constraints=[Block(np.zeros((1, 2)), np.ones(1))])


def test_a_heavy_row_that_barely_sees_a_direction_still_pulls(rng):
    X, y, weights = rng.standard_normal((30_000, 2)), rng.standard_normal(30_000), np.full(30_000, 1e-12)
    X[:, 1] = X[:, 0] + 1e-9 * X[:, 1]
    X[:2], weights[:2] = [[1, 1], [1, 1 + 2.0**-50]], [1e12, 1]
    columns, weighted_rows = rational.exact(X), zip(X.tolist(), weights.tolist(), strict=True)
    pulled = rational.exact([[rational.number(x) * rational.number(c) for x in row] for row, c in weighted_rows])
    truth = (pulled.transpose() * columns).solve(pulled.transpose() * rational.exact(y))
    assert_allclose(weighted.solve(X, y, weights), rational.rounded(truth)[:, 0], rtol=1e-13)


def test_a_huge_residual_does_not_drown_a_nearly_singular_fit(exact):
    X = np.array(
        [[-0.6502561286229325, -0.6502561286274987], [1.6727266245478105e28, 1.6727266245645424e28], [1e29, 1e29]]
    )
    y = np.array([1e29, 0.13982592919502693, -0.6517620960308381])
    assert_allclose(ols.solve(X, y), exact([Block(X, y)], 2).w, rtol=1e-14)
