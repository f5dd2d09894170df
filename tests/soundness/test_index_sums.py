"""Sums over samples and over coordinates, against literal loops."""

import operator
from contextlib import suppress
from fractions import Fraction
from math import prod
from random import Random

import numpy as np
import pytest

from derive import Derivation, InputError
from derive.codegen import compiled
from derive.exact import evaluate, refute
from derive.notation import read
from derive.prover.decide import Effort, follows

QUICK = Effort(0, 15_000, persists=True)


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


SIGNS = {"=": operator.eq, r"\ne": operator.ne, "<": operator.lt, r"\le": operator.le, ">": operator.gt}
X, A = [3, -1, 4, 7], [[2, 7, 1, 8], [-3, 1, 4, 1], [5, 9, -2, 6], [5, 3, 5, 8]]
GIVEN = ["x: n", "A: n x n", r"k \in \mathbb{N}"]
VALUES = {"n": 4, "k": 3, "x": X, "A": A}
PAIRS = [(i, j) for i in range(4) for j in range(4)]
LOOPS = {
    **{
        rf"\sum_{{i, j: i {sign} j}} x_i A_{{ij}}": sum(X[i] * A[i][j] for i, j in PAIRS if holds(i, j))
        for sign, holds in SIGNS.items()
    },
    r"\sum_{i=2}^{n-1} x_i": X[1] + X[2],
    r"\sum_{i=k}^n i x_i": 3 * X[2] + 4 * X[3],
    r"\sum_{i=1}^n \sum_{j=1}^{i-1} A_{ij}": sum(A[i][j] for i, j in PAIRS if j < i),
    r"\sum_{i \ne j} 1/(x_i - x_j)^2": sum(Fraction(1, (X[i] - X[j]) ** 2) for i, j in PAIRS if i != j),
    r"\sum_i \prod_{j \ne i} x_j": sum(prod(X[:i] + X[i + 1 :]) for i in range(4)),
    r"x_1 + x_{k-1} A_{1n} - A_{k,2}": X[0] + X[1] * A[0][3] - A[2][1],
    r"x_1 + 2 x_2 + \dots + n x_n": sum((i + 1) * X[i] for i in range(4)),
    r"\sum_{t=0}^{k-1} \operatorname{tr}(A^t)": 4 + np.trace(A) + np.trace(np.array(A) @ A),
    r"\max_i \min_j A_{ij}": max(map(min, A)),
    r"\sum_i \|x_{-i}\|^2": 3 * dot(X, X),
}


@pytest.mark.parametrize(("written", "loop"), LOOPS.items(), ids=list(LOOPS))
def test_conditions_places_and_dots_have_the_value_of_their_loop(written, loop):
    (term,) = read([written], GIVEN).items
    assert evaluate(term, VALUES) == loop
    derivation = Derivation("Loop", given=GIVEN)
    parameters = derivation.export("value", derivation.step(f"{written} = {written}", "The same."), "It").parameters
    with suppress(InputError):  # what exists only under its condition has no code
        arguments = [VALUES[name] if name == "k" else np.array(VALUES[name], float) for name, _ in parameters]
        assert compiled(derivation).value(*arguments) == pytest.approx(float(loop))


@pytest.mark.parametrize("seed", range(12))
def test_no_claim_under_conditions_is_both_proved_and_false(seed):
    random = Random(seed)
    bodies = ["A_{ij}", "A_{ji}", "x_i x_j", "x_i", "x_j A_{jj}"]
    body, (first, second) = random.choice(bodies), random.sample(list(SIGNS), 2)
    other = body if seed % 2 else random.choice(bodies)
    for claim, given in (
        (rf"\sum_{{i,j: i {first} j}} {body} = \sum_{{i,j: j {second} i}} {other}", []),
        (f"A_{{ij}} = 0, i {first} j", [f"A_{{ji}} = 0, i {second} j"]),
        (f"x_i = 0, i {first} k", [f"x_i = 0, i {second} k"]),
        (r"\sum_i x_i \ge 0", [rf"x_i \ge 0, i {first} k"]),
    ):
        reading = read([claim], [*GIVEN, *given])
        [(statement,)], facts = reading.items, reading.scope.facts
        assert not (follows(statement, facts, effort=QUICK) and refute(statement, facts, 30).counterexample), claim
