"""The two-sided routine, against the Kronecker system in fractions."""

from fractions import Fraction

import flint
import numpy as np
import pytest
from scipy import sparse

from numeric.routines.checks import NumericalWarning
from numeric.routines.sylvester import Sandwich, two_sided_least_squares
from tests.optimise.rationals import as_flint, exact, from_flint, solved, ulps

NORMAL = np.random.default_rng(0).standard_normal
X, Y, B = NORMAL((8, 4)), NORMAL((8, 3)), NORMAL((3, 3))
TIMED = np.column_stack([np.ones(8), 1.7e9 + 60 * np.arange(8), X[:, :2]])
DEPENDENT = np.round(8 * X[:, :3]) @ [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]]
UNITS, PLAIN = np.array([1e-8, 1, 1e8, 1e3]), [(None, None)]


def differences(size, order=1):
    matrix = sparse.eye_array(size, format="csr")
    for _ in range(order):
        matrix = matrix[1:] - matrix[:-1]
    return matrix


def laplacian(size):
    return differences(size).T @ differences(size)


def smoothed(design, targets=Y, scale=0.3):
    return [Sandwich([(design, None)], targets), Sandwich([(None, differences(3).T)], scale=scale)]


def weight_of(weight, covariance, size):
    given = np.ones(size) if weight is None and covariance is None else weight if covariance is None else covariance
    square = exact(np.diag(given) if given.ndim == 1 else given)
    return square if covariance is None else solved(square, np.eye(size))


def exact_minimiser(sandwiches, tilt=None, shape=(4, 3)):
    """That of least norm."""
    size = shape[0] * shape[1]
    H, b = flint.fmpq_mat(size, size), as_flint(exact(np.zeros(shape) if tilt is None else tilt).reshape(-1, 1))
    for each in sandwiches:
        sides = [
            [exact(np.eye(n) if side is None else side) for side, n in zip(pair, shape, strict=True)]
            for pair in each.pairs
        ]
        K = as_flint(sum(np.kron(left, right.T) for left, right in sides))
        rows = weight_of(each.row_weight, each.row_covariance, len(sides[0][0]))
        columns = weight_of(each.column_weight, each.column_covariance, sides[0][1].shape[1])
        pull = K.transpose() * as_flint(Fraction(each.scale) * np.kron(rows, columns))
        H, b = H + pull * K, b if each.target is None else b + pull * as_flint(exact(each.target).reshape(-1, 1))
    echelon, rank = H.rref()
    R = flint.fmpq_mat(echelon.tolist()[:rank])
    return from_flint(R.transpose() * (R * H * R.transpose()).solve(R * b)).reshape(shape)


REGULAR = {
    "timestamps": smoothed(TIMED),
    "mixed units": smoothed(X * UNITS, Y * [1e-9, 1, 1e9]),
    "a stiff penalty": smoothed(X, scale=1e25),
    "no penalty": smoothed(X, scale=0.0),
    "huge data": smoothed(1e200 * X, 1e250 * Y),
    "sparse": smoothed(sparse.csr_array(X * (X > 0)), sparse.csr_array(Y)),
    "exact zeros": smoothed(np.round(8 * X), np.round(8 * X) @ np.outer([1, 0, 3, 0], [1, 1, 1])),
    "both sides ill-conditioned": [Sandwich([(TIMED, TIMED[:, :3].T)], NORMAL((8, 8)))],
    "a dependence that the penalty settles": [Sandwich([(DEPENDENT, None)], Y), Sandwich([(None, B)], scale=1e-9)],
    "three products": [*smoothed(X * UNITS), Sandwich([(differences(4), B)], scale=0.01)],
    "a sum of products": [Sandwich([(X[:4], None), (None, B)], Y[:4])],
    "weights": [
        Sandwich([(TIMED, None)], Y, row_weight=np.arange(8.0), column_covariance=B @ B.T),
        Sandwich(PLAIN, row_covariance=UNITS, column_weight=laplacian(3)),
    ],
}
SINGULAR = {
    "dependent columns": smoothed(DEPENDENT),
    "in mixed units": smoothed(DEPENDENT * 2.0 ** np.array([-20, 0, 25, 10])),
    "with timestamps": smoothed(np.column_stack([TIMED[:, :3], TIMED[:, 1] + 1])),
    "wide, in mixed units": smoothed(X[:2] * UNITS**0.5, Y[:2]),
    "an empty column": smoothed(X * [1, 0, 1, 1]),
    "flat on both sides": [Sandwich([(X[:2], B[:, :2])], Y[:2, :2]), Sandwich([(X[2:5], B[:, 2:])], Y[2:5, :1])],
}


@pytest.mark.parametrize("name", REGULAR)
def test_every_entry_has_its_last_digit(name):
    assert ulps(two_sided_least_squares(REGULAR[name], (4, 3)), exact_minimiser(REGULAR[name])) <= 2


@pytest.mark.parametrize("name", SINGULAR)
def test_of_many_minimisers_the_shortest_is_returned_with_a_warning(name):
    with pytest.warns(NumericalWarning, match="least norm"):
        found = two_sided_least_squares(SINGULAR[name], (4, 3))
    assert ulps(found, exact_minimiser(SINGULAR[name])) <= 2


def test_a_slope_along_a_flat_direction_leaves_no_minimum():
    poisson = [Sandwich(PLAIN, row_weight=laplacian(4)), Sandwich(PLAIN, column_weight=laplacian(3))]
    charges = np.arange(12.0).reshape(4, 3) ** 2
    charges[0, 0] -= charges.sum()
    with pytest.warns(NumericalWarning, match="rank 11 with 12"):
        assert ulps(two_sided_least_squares(poisson, (4, 3), charges), exact_minimiser(poisson, charges)) <= 2
    with pytest.raises(ValueError, match="no optimum"):
        two_sided_least_squares(poisson, (4, 3), charges + 1e-6)


def test_an_unsymmetric_sylvester_equation_too_large_for_plain_iteration():
    A, B, expected = np.random.default_rng(0).integers(1, 100, (3, 40, 40)) - 50.5
    found = two_sided_least_squares([Sandwich([(A, None), (None, B)], A @ expected + expected @ B)], (40, 40))
    assert (found == expected).all()


@pytest.mark.parametrize("stiffness", [1, 2**24])
def test_a_long_sparse_side_is_not_made_dense(stiffness, monkeypatch):
    """The targets are built from the answer, in whole numbers."""
    expected, D = np.random.default_rng(0).integers(1, 100, (3000, 3)).astype(float), differences(3000, 2)
    targets = expected + stiffness * (D.T @ (D @ expected)) + expected @ laplacian(3)
    eigh = np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda square: eigh(square) if len(square) < 4 else pytest.fail("dense"))
    terms = [
        Sandwich(PLAIN, targets),
        Sandwich([(D, None)], scale=stiffness),
        Sandwich(PLAIN, column_weight=laplacian(3)),
    ]
    assert (two_sided_least_squares(terms, expected.shape) == expected).all()


@pytest.mark.parametrize(
    ("sandwiches", "says"),
    [
        (smoothed(1e-200 * X, 1e200 * Y, scale=0.0), "beyond the range"),
        (smoothed(X * UNITS**5), "differ too much in size"),
        (smoothed(X, scale=-1.0), "not negative"),
        (smoothed(np.vstack([X[1:], [1e20, 1e20, 0, 0]]), scale=0.0), "remove the outlier"),
        (
            [Sandwich([(X[:1], B[:, :1])], Y[:1, :1]), Sandwich([(differences(4, 2), None)]), *smoothed(X)[1:]],
            "singular, or too near it",
        ),
    ],
)
def test_what_cannot_be_solved_is_refused(sandwiches, says):
    with pytest.raises(ValueError, match=says):
        two_sided_least_squares(sandwiches, (4, 3))
