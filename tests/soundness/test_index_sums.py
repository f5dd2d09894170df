"""Sums over samples and over coordinates, against literal loops."""

from fractions import Fraction
from random import Random

import pytest

from derive.exact import evaluate
from derive.notation import read
from derive.prover.decide import follows


def dot(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


# The sum, its matrix form, and the loop.
SUMS = [
    (
        r"\sum_{i=1}^n (y_i - x_i^T w)^2",
        r"\|y - Xw\|^2",
        lambda X, y, w: sum((target - dot(row, w)) ** 2 for row, target in zip(X, y, strict=True)),
    ),
    (
        r"\sum_{i=1}^n x_i x_i^T",
        "X^T X",
        lambda X, y, w: [[sum(row[j] * row[k] for row in X) for k in range(len(w))] for j in range(len(w))],
    ),
    (
        r"\sum_{i=1}^n y_i x_i",
        "X^T y",
        lambda X, y, w: [sum(y[i] * X[i][j] for i in range(len(y))) for j in range(len(w))],
    ),
    (r"\sum_{j=1}^p w_j^2", "w^T w", lambda X, y, w: sum(entry**2 for entry in w)),
    (r"\sum_{j=1}^p |w_j|", r"\|w\|_1", lambda X, y, w: sum(abs(entry) for entry in w)),
    (r"\frac1n \sum_{i=1}^n y_i", r"\mathbf{1}^T y / n", lambda X, y, w: Fraction(sum(y), len(y))),
    (
        r"\sum_{i=1}^n \left(y_i - \frac1n \sum_{k=1}^n y_k\right)^2",
        r"y^T y - (\mathbf{1}^T y)^2 / n",
        lambda X, y, w: sum((entry - Fraction(sum(y), len(y))) ** 2 for entry in y),
    ),
    (
        r"\sum_{i=1}^n \sum_{k=1}^n y_i y_k x_i^T x_k",
        r"\|X^T y\|^2",
        lambda X, y, w: sum(y[i] * y[k] * dot(X[i], X[k]) for i in range(len(y)) for k in range(len(y))),
    ),
    (
        r"\nabla_w \sum_{i=1}^n y_i (x_i^T w)^2",
        r"2 X^T \operatorname{diag}(y) X w",
        lambda X, y, w: [sum(2 * y[i] * dot(X[i], w) * X[i][j] for i in range(len(y))) for j in range(len(w))],
    ),
]


@pytest.mark.parametrize(("by_index", "by_matrix", "loop"), SUMS, ids=[row[1] for row in SUMS])
def test_a_sum_is_its_loop_and_its_matrix_form(by_index, by_matrix, loop):
    [(claim,)] = read([f"{by_index} = {by_matrix}"], ["X: n x p", "y: n", "w: p"]).items
    assert follows(claim)
    random = Random(0)
    for n, p in ((1, 1), (2, 5), (4, 3), (3, 3)):
        *X, w = ([random.randint(-9, 9) for _ in range(p)] for _ in range(n + 1))
        y = [random.randint(-9, 9) for _ in range(n)]
        values = {"n": n, "p": p, "X": X, "y": y, "w": w}
        assert evaluate(claim.left, values) == evaluate(claim.right, values) == loop(X, y, w)
