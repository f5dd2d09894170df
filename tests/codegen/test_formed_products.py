"""Objectives in which the data are multiplied before the solve, on data where rounding that product would show."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import derive
from derive.codegen import compiled
from numeric import ridge
from numeric.reference import rational
from numeric.routines.unrounded import unrounded

pytestmark = pytest.mark.filterwarnings("error")
ROWS = 9
CENTRING = r"(I - \frac{1}{n} 1 1')"
exactly = np.vectorize(Fraction, otypes=[object])


def centred(array):
    return array - array.sum(axis=0) / ROWS


# Each objective, with the design, the target and the damping that it stands for.
OBJECTIVES = {
    "w'(X'X + c I) w - 2 y'X w": lambda X, y, c, **_: (X, y, c),
    "w'(X'X / n + c I) w / 2 - w'X'y / n": lambda X, y, c, **_: (X, y, ROWS * c),
    f"||{CENTRING} (y - X w)||^2": lambda X, y, **_: (centred(X), centred(y), 0),
    f"(y - X w)' {CENTRING} (y - X w) + c w'w": lambda X, y, c, **_: (centred(X), centred(y), c),
    "||Z'(y - X w)||^2": lambda X, y, Z, **_: (Z.T @ X, Z.T @ y, 0),
    "||y - X u - Z Z'X w||^2": lambda X, y, Z, u, **_: (Z @ Z.T @ X, y - X @ u, 0),
    "||y - 0.1 X w - c X w||^2": lambda X, y, c, **_: (X * (c + Fraction(1, 10)), y, 0),
}


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_answer_is_that_of_the_exact_product(objective):
    rng = np.random.default_rng(2)
    data = {"X": 1.7e9 + rng.random((ROWS, 2)), "y": 1e6 + rng.random(ROWS), "Z": rng.standard_normal((ROWS, 4))}
    data |= {"u": rng.random(2), "c": 1e-3}
    design, target, damping = OBJECTIVES[objective](**{name: exactly(value)[()] for name, value in data.items()})
    expected = rational.rounded(rational.least_squares(design, target, damping=damping))[:, 0]
    derivation = derive.minimize(objective, "w", ["X: n x p", "y: n", "Z: n x m", "u: p", "c > 0"])
    solve = compiled(derivation).solve
    for storage in (np.asarray, sparse.csr_array):
        arguments = (storage(data[name]) if name in "XZ" else data[name] for name, _ in derivation.parameters)
        assert_allclose(solve(*arguments), expected, rtol=1e-15)


def test_a_parabola_in_timestamps_is_exact_or_refused():
    solve = compiled(derive.minimize(r"\sum_i (y_i - a x_i^2 - b x_i - c)^2", ["a", "b", "c"], ["x: n", "y: n"])).solve
    elapsed = 3601 * np.arange(30)
    assert solve(1.6e9 + elapsed, 2 * elapsed**2 + 1) == (2, -6.4e9, 2 * 1.6e9**2 + 1)
    with pytest.raises(ValueError, match="too nearly dependent"):
        solve(1.6e9 + np.arange(30), np.arange(30) ** 2)


def test_a_constant_column_is_zero_once_centred():
    solve = compiled(derive.minimize(f"||{CENTRING} (y - X w)||^2", "w", ["X: n x p", "y: n"])).solve
    with pytest.warns(RuntimeWarning, match="rank 1 "):
        assert list(solve([[0.1, 1], [0.1, 2], [0.1, 4]], [4, 7, 13])) == [0, 3]


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "formula",
    [
        lambda A, v: A @ A.T @ v / 3,
        lambda A, v: (A / 7 - A.T * A) @ (A / 3),
        lambda A, v: (A * A).sum(axis=0) - v**3,
        lambda A, v: (A @ v @ v + (A / 3).trace()) * v,
    ],
)
def test_unrounded_arithmetic_keeps_three_words(formula, storage):
    rng = np.random.default_rng(0)
    A, v = rng.standard_normal((5, 5)) * (rng.random((5, 5)) < 0.6), rng.standard_normal(5)
    words = formula(unrounded(storage(A)), unrounded(v)).words
    found = sum(exactly(word.toarray() if sparse.issparse(word) else word) for word in words)
    assert np.abs(found - formula(exactly(A), exactly(v))).max() < 2.0**-130


@pytest.mark.parametrize("width", [1, 70])
def test_a_factor_that_float64_would_round_is_kept(width):
    """Two pulls all but cancel in the first coefficient, so its digits lie beyond those of 1/c. 70 columns are wide."""
    given = ["X: n x p", "y: n", "z: n", "c > 0", "d > 0"]
    solve = compiled(derive.minimize(r"\|y - Xw\|^2/c + \|z - Xw\|^2/d + \|w\|^2/7", "w", given)).solve
    y, z = Fraction(0.3), Fraction(-0.7)
    expected = (y / 3 + z / 7) / (Fraction(1, 3) + Fraction(2, 7))
    found = solve(X=np.eye(1, width), y=[0.3], z=[-0.7], c=3, d=7)
    assert found[0] == pytest.approx(float(expected), rel=1e-13, abs=0)


@pytest.mark.parametrize("width", [2, 70])
def test_a_penalty_that_float64_would_round_is_kept(width):
    """The first coefficient is a multiple of (1 + λ)y₁ + y₂, which all but vanishes."""
    X, y, penalty = np.zeros((2, width)), [1, -4 / 3], Fraction(1, 3)
    X[:, :2] = [[1, 1], [0, -1]]
    A = rational.exact(X[:, :2])
    w = (A.transpose() * A + rational.identity(2) / 3).solve(A.transpose() * rational.exact(y))
    expected = rational.rounded(w)[:, 0]
    assert ridge.solve(X, y, penalty)[:2] == pytest.approx(expected, rel=1e-13, abs=0)
