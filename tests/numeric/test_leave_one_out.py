"""Leave-one-out errors where X is all but singular, against refits in fractions."""

import numpy as np
import pytest

from numeric import ridge
from numeric.reference.rational import exact, identity, number

pytestmark = pytest.mark.filterwarnings("ignore::numeric.routines.checks.NumericalWarning")
DESIGNS = {
    "a rounded sum": lambda rng, X: np.column_stack([X[:, 1:], X[:, 1] + X[:, 2]]),
    "a parabola in timestamps": lambda rng, X: np.vander(1.7e9 + 60 * rng.permutation(len(X)), 3),
    "a rounded product": lambda rng, X: X[:, :2] @ rng.standard_normal((2, X.shape[1])),
    "rows of unlike size": lambda rng, X: X * 10.0 ** rng.integers(-8, 8, (len(X), 1)),
    "a row almost twice": lambda rng, X: np.vstack([X[1:], X[1] * (1 + 1e-12)]),
    "a short column in two units": lambda rng, X: np.column_stack([1e6 * X[:, 2:], 1e-6 * X[:, 0], 1e-7 * X[:, 0]]),
}


def refitted(X, y, penalty):
    total = 0
    for i in range(len(y)):
        A, b = exact(np.delete(X, i, axis=0)), exact(np.delete(y, i))
        w = (A.transpose() * A + identity(X.shape[1]) * number(penalty)).solve(A.transpose() * b)
        total += (number(y[i]) - (exact(X[[i]]) * w)[0, 0]) ** 2
    return float(total / len(y))


@pytest.mark.parametrize("kind", DESIGNS)
@pytest.mark.parametrize("shape", [(12, 4), (6, 5), (5, 5), (4, 7)])
def test_errors_keep_their_digits_at_any_penalty(rng, kind, shape):
    X, penalties = DESIGNS[kind](rng, rng.standard_normal(shape)), [1e-40, 1e-24, 1e-16, 1]
    for y in (rng.standard_normal(len(X)), X @ rng.standard_normal(X.shape[1])):
        expected = [refitted(X, y, penalty) for penalty in penalties]
        assert ridge.path(X, y, penalties)[1] == pytest.approx(expected, rel=1e-11, abs=0)


def test_without_a_penalty_a_dependent_column_changes_nothing(rng):
    X, y = rng.standard_normal((12, 3)) * [1e9, 1e9, 1e-12], rng.standard_normal(12)
    with pytest.warns(match="rank 3"):
        [error] = ridge.path(np.column_stack([X, X[:, 0] + X[:, 1]]), y, [0])[1]
    assert error == pytest.approx(refitted(X, y, 0), rel=1e-11)
