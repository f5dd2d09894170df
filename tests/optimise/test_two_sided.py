"""A matrix unknown that is multiplied from both sides, from the objective to the solver."""

import numpy as np
import pytest

import derive
from derive.codegen import compiled
from derive.notation import describe
from tests.optimise.rationals import exact, solved, ulps

RANDOM = np.random.default_rng(0)
X, Y, L = RANDOM.standard_normal((7, 3)), RANDOM.standard_normal((7, 2)), RANDOM.standard_normal((2, 4))
OMEGA, SQUARE = np.array([[2, 0.3], [0.3, 1]]), RANDOM.standard_normal((3, 3))
DATA = ["X: n x p", "Y: n x m", "W: p x m"]


def sylvester(products, target):
    """W with Σ PWQ = target, in fractions."""
    matrix = sum(np.kron(exact(P), exact(Q).T) for P, Q in products)
    return solved(matrix, target.reshape(-1, 1)).reshape(target.shape)


def test_the_steps_give_the_equation_its_vec_form_and_when_the_minimum_is_unique():
    derivation = derive.minimize(r"\|Y - XW\|_F^2 + \lambda \|WL\|_F^2", "W", [*DATA, "L: m x k", "lambda > 0"])
    steps = {step.role: step.statement for step in derivation.steps}
    assert steps["stationary"] == "XᵀXW + λWLLᵀ = XᵀY"
    assert steps["rewrite"].startswith("K vec(W) = ")
    assert steps["unique"].endswith("> 0")
    assert list(map(describe, derivation.conditions)) == ["K is positive definite"]
    x, y, penalty = map(exact, (X, Y, L))
    expected = sylvester([(x.T @ x, np.eye(2)), (0.3 * np.eye(3), penalty @ penalty.T)], x.T @ y)
    assert ulps(compiled(derivation).solve(X, Y, L, 0.3), expected) <= 1
    assert compiled(derivation, textbook=True).solve(X, Y, L, 0.3) == pytest.approx(expected.astype(float))


def test_an_intercept_is_stacked_beneath_the_coefficients():
    objective = r"tr((Y - XW - \mathbf{1}b^T) \Omega^{-1} (Y - XW - \mathbf{1}b^T)^T) + \|W\|_F^2"
    derivation = derive.minimize(objective, "W, b", [*DATA, "b: m", "Omega ≻ 0"])
    x, precision = exact(np.column_stack([X, np.ones(7)])), solved(exact(OMEGA), np.eye(2))
    expected = sylvester([(x.T @ x, precision), (np.diag([1, 1, 1, 0]), np.eye(2))], x.T @ exact(Y) @ precision)
    for textbook, tolerance in ((False, 1), (True, 1e4)):
        W, b = compiled(derivation, textbook).solve(X, Y, OMEGA)
        assert ulps(np.vstack([W, b]), expected) <= tolerance


def test_forms_are_given_their_conditions_and_a_single_product_its_closed_form():
    derivation = derive.maximize(r"tr(W^T (Y - \frac12 A W B))", "W", ["A: p x p", "B: m x m", "Y: p x m"])
    assert derivation.steps[-1].statement == "W = A⁻¹YB⁻¹"
    solve, gram = compiled(derivation).solve, X.T @ X
    assert ulps(solve(gram, [2, 3], Y[:3]), sylvester([(gram, np.diag([2, 3]))], exact(Y[:3]))) <= 1
    for A, says in ((-gram, "A must be positive semidefinite"), (np.ones((3, 3)), "no optimum")):
        with pytest.raises(ValueError, match=says):
            solve(A, OMEGA, Y[:3])


def test_an_unknown_beside_its_transpose():
    solve = compiled(derive.minimize(r"\|W - C\|_F^2 + \|W - W^T\|_F^2", "W", ["C: p x p"])).solve
    assert ulps(solve(SQUARE), (3 * exact(SQUARE) + 2 * exact(SQUARE.T)) / 5) <= 1


@pytest.mark.parametrize(
    ("term", "subject_to", "says"),
    [
        (r"- \|WL\|_F^2", [], "wrong way"),
        (r"+ tr(Y^T X W)^2 + \|WL\|_F^2", [], "sum of products"),
        (r"+ tr(G W H W)", [], "not a weighted square"),
        (r"+ \|WL\|_F^2", [r"\mathbf{1}^T W = 0"], "no constraints"),
    ],
)
def test_what_is_out_of_reach_is_refused_at_its_term(term, subject_to, says):
    objective = rf"\|Y - XW\|_F^2 {term}"
    with pytest.raises(derive.InputError, match=says) as caught:
        derive.minimize(objective, "W", DATA, subject_to)
    assert term[2:].startswith(objective[caught.value.span.start : caught.value.span.end])
