from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from numeric.reference import svd
from numeric.reference.rational import NoSolution, exact, least_squares, leave_one_out, quadratic, rounded
from tests.numeric.exact_lasso import exact_lasso


def test_floats_and_large_integers_are_read_exactly():
    assert exact([0.1]) == exact([Fraction(3602879701896397, 2**55)])
    assert exact(np.array([2**62 + 1]))[0, 0] == 2**62 + 1


@pytest.mark.parametrize(
    ("X", "y", "options", "expected"),
    [
        ([[1], [1], [1]], [1, 0, 0], {}, [Fraction(1, 3)]),
        ([[1, 2]], [5], {}, [1, 2]),
        ([[0, 0]], [5], {}, [0, 0]),
        ([[1, 0], [0, 2], [0, 0]], [2, 5, 1], {"damping": 1}, [1, 2]),
        ([[1], [1]], [0, 4], {"weight": [[1, 0], [0, 3]]}, [3]),
        ([[1, 0], [0, 1]], [3, 1], {"constraint": ([[1, 1], [2, 2]], [0, 0])}, [1, -1]),
        ([[1, 0, 0]], [3], {"constraint": ([[0, 1, 1]], [2])}, [3, 1, 1]),
        ([[1, 0]], [3], {"constraint": ([[1, 0], [0, 1]], [7, 8])}, [7, 8]),
    ],
)
def test_least_squares_by_hand(X, y, options, expected):
    assert least_squares(X, y, **options) == exact(expected)


@pytest.mark.parametrize(
    "problem",
    [([[1, 0], [0, -1]], [0, 0]), ([[1, 0], [0, 0]], [0, 1]), ([[1]], [0], [[1], [1]], [0, 1])],
    ids=["saddle", "unbounded", "infeasible"],
)
def test_a_problem_with_no_minimum_is_refused(problem):
    with pytest.raises(NoSolution):
        quadratic(*map(exact, problem))


@pytest.mark.parametrize("seed", range(10))
def test_the_exact_and_the_floating_solves_agree(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (6, 3)) @ rng.integers(-3, 4, (3, 5)), rng.integers(-9, 9, 6)
    C, d = rng.standard_normal((1, 5)), rng.standard_normal(1)
    assert svd.least_squares(X, y) == pytest.approx(rounded(least_squares(X, y)).ravel())
    constrained = rounded(least_squares(X, y, constraint=(C, d))).ravel()
    assert svd.quadratic(X.T @ X, X.T @ y, C, d, np.linalg.matrix_rank(np.vstack([X, C])) + 1)[0] == pytest.approx(
        constrained, abs=1e-8
    )


def test_leave_one_out_of_a_mean():
    # Without each of 0, 3 and 6 the mean is 4.5, 3 and 1.5.
    assert leave_one_out([[1], [1], [1]], [0, 3, 6], 0) == exact([13.5])[0, 0]


def test_the_lasso_shares_a_coefficient_between_equal_columns():
    assert exact_lasso([[1, 1, -1, 0]], [7], 1) == exact([2, 2, -2, 0])
    assert exact_lasso([[1, 2]], [5], 0) == exact([1, 2])


@pytest.mark.parametrize("seed", range(10))
def test_the_lasso_beats_the_stationary_point_of_every_face(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (3, 4)), rng.integers(-9, 9, 3)

    def objective(w):
        return ((y - X @ w) ** 2).sum() / 2 + 1.5 * abs(w).sum()

    faces = map(np.array, product((-1, 0, 1), repeat=4))
    best = min(
        objective(np.linalg.pinv((X * s).T @ (X * s)) @ (abs(s) * (X.T @ y) * s - 1.5 * abs(s)) * s) for s in faces
    )
    assert objective(rounded(exact_lasso(X, y, 1.5)).ravel()) == pytest.approx(best)
