"""Convex objectives, from the text to the solver."""

import numpy as np
import pytest

import derive
from derive.notation import unicode

DATA = ["X: n x p", "y: n"]
X = np.array([[1.0, 0.5], [-0.75, 1.25], [0.25, -1.5], [1.5, 1.0], [-1.25, -0.5], [0.5, 0.25], [-0.5, 0.75]])
SIGNS, COUNTS = np.array([1.0, -1, 1, -1, -1, 1, 1]), np.array([2.0, 0, 1, 5, 1, 3, 1])
HUBER = r"h(r) := \begin{cases} r^2/2 & |r| \le d \\ d |r| - d^2/2 & \text{otherwise} \end{cases}"


def solver(fit, **form):
    module = {"__name__": "solver"}
    exec(derive.generate(fit, **form), module)
    return module["solve"]


def roles(fit):
    return [step.role for step in fit.steps]


def test_a_smooth_objective_gets_every_step_and_both_forms_of_code():
    fit = derive.maximize(r"\sum_i (y_i (x_i^T w + b) - e^{x_i^T w + b})", ["w", "b"], DATA)
    assert roles(fit) == ["rewrite", "calculus", "gradient", "hessian", "convex", "optimal", "unique", "newton"]
    assert fit.solution is None
    assert all(step.verdict == "proved" for step in fit.steps)
    for form in ({}, {"textbook": True}):
        w, b = solver(fit, **form)(X, COUNTS)
        misses = COUNTS - np.exp(X @ w + b)
        assert np.abs([*X.T @ misses, misses.sum()]).max() < 1e-13


def test_a_log_sum_exp_may_be_written_as_a_cross_entropy():
    objective = r"-\sum_i \sum_j Y_{ij} \log softmax(W^T x_i)_j + \|W\|_F^2"
    Y = np.eye(3)[[0, 1, 2, 0, 1, 2, 2]]
    W = solver(derive.minimize(objective, "W", ["X: n x p", "Y: n x k", "W: p x k"]))(X, Y)
    chances = np.exp(X @ W) / np.exp(X @ W).sum(1, keepdims=True)
    assert np.abs(X.T @ (chances - Y) + 2 * W).max() < 1e-14


def test_a_domain_and_equations_on_both_sides_of_a_matrix():
    objective, given = r"\sum_i \sum_j P_{ij} \log P_{ij}", ["P: n x m", "a: n", "b: m"]
    fit = derive.minimize(objective, "P", given, [r"P \mathbf{1} = a", r"P^T \mathbf{1} = b"])
    a, b = np.array([0.25, 0.75]), np.array([0.5, 0.125, 0.375])
    assert solver(fit)(a, b) == pytest.approx(np.outer(a, b), rel=1e-15)


@pytest.mark.parametrize(
    ("objective", "given", "constraints", "arguments", "expected"),
    [
        (r"\|x - v\|^2/2 + c\|x\|_1", ["c > 0"], [], {"c": 1}, [2, 0, -1]),
        (r"\|x - v\|^2", [], [r"1^T x = P", r"x \ge 0"], {"P": 3.5}, [3, 0.5, 0]),
        (r"\|x - v\|^2", [], [r"0 \le x \le 1", r"\sum_i x_i \le 1.25"], {}, [1, 0.25, 0]),
        (r"\|x - v\|^2", ["c > 0", "x: n"], [r"x \le c", r"x_3 \ge 0"], {"c": 2}, [2, 0.5, 0]),
        (r"\|x - v\|^2", ["c > 0"], [r"|x_i| \le c"], {"c": 1}, [1, 0.5, -1]),
        (r"\|x - v\|^2/2 + \sum_i \max(0, |x_i| - c)", ["c > 0"], [], {"c": 1.5}, [2, 0.5, -1.5]),
        (r"\|x - v\|^2/2 + \sum_i \max(t x_i, (t - 1) x_i)", ["0 < t < 1"], [], {"t": 0.25}, [2.75, 0.25, -1.25]),
        (r"\|x - v\|^2/2 + \sum_i h(x_i)", ["d > 0", HUBER], [], {"d": 0.5}, [2.5, 0.25, -1.5]),
        (r"\|x - v\|^2 + \sum_i c_i \max(0, x_i)^2", ["c: n"], [], {"c": [1, 0, 5]}, [1.5, 0.5, -2]),
    ],
)
def test_pieces_and_inequalities_give_the_exact_point(objective, given, constraints, arguments, expected):
    fit = derive.minimize(objective, "x", ["v: n", *given], constraints)
    assert {"convex", "optimal", "unique"} <= {*roles(fit)}
    assert list(solver(fit)(v=[3, 0.5, -2], **arguments)) == expected


def test_what_convexity_needs_of_the_data_is_a_condition_that_the_solver_tests():
    fit = derive.minimize(r"\sum_i (y_i e^{-x_i^T w} + x_i^T w)", "w", DATA)
    assert list(map(unicode, fit.conditions)) == ["yᵢ ≥ 0"]
    with pytest.raises(ValueError, match="y must satisfy"):
        solver(fit)(X, SIGNS)


@pytest.mark.parametrize(
    ("objective", "constraints", "culprit", "why"),
    [
        (r"w'w + \sum_i \log(1 + (y_i - x_i^T w)^2)", [], "∑ᵢ log(1 +", "not convex"),
        (r"w'w - \sum_i e^{x_i^T w}", [], "∑ᵢ exp", "wrong way"),
        (r"\|y - Xw\|^2 - \|w\|_1", [], "‖w‖₁", "slope falls"),
        (r"\|Xw - y\|_1 - \|w\|^2", [], "‖w‖²", "wrong way"),
        (r"w'w + \sum_i sign(x_i^T w)", [], "∑ᵢ sign", "do not meet"),
        (r"\|y - Xw\| + \|w\|_1", [], "‖y − Xw‖", "not squared"),
        (r"\sum_i \exp(x_i^T w) (y_i - 1^T w)^2", [], "∑ᵢ exp", "two linear forms"),
        (r"w'w + \sum_i 1/(x_i^T w)", [], "∑ᵢ", "which side"),
        (r"\|y - Xw\|^2", [r"w'w \le 1"], "the constraint wᵀw ≤ 1", "not linear"),
        (r"\|y - Xw\|^2", [r"w > 0"], "the constraint w > 0", "strict"),
    ],
)
def test_what_cannot_be_shown_convex_is_refused_with_its_term(objective, constraints, culprit, why):
    with pytest.raises(derive.InputError, match=why) as refusal:
        derive.minimize(objective, "w", [*DATA, "w: p"], constraints)
    assert str(refusal.value).startswith(culprit)


def test_the_logarithm_of_a_product_does_not_choose_a_sign():
    with pytest.raises(derive.InputError, match="state that as a constraint"):
        derive.maximize(r"\prod_i x_i", "x", ["a: n", "x: n"], ["a^T x = 1"])
    fit = derive.maximize(r"\prod_i x_i", "x", ["a: n", "x: n"], ["a^T x = 1", r"x \ge 0"])
    assert list(solver(fit)([1, 4])) == [0.5, 0.125]


def test_a_slope_that_is_a_difference_of_exponentials_keeps_its_digits():
    fit = derive.minimize(r"\sum_i (e^{a (y_i - m)} - a (y_i - m))", "m", ["y: n", "a > 0", r"m \in \R"])
    assert solver(fit)([1, 2, 6], 1e-30) == pytest.approx(3, rel=1e-15)


def test_a_count_of_zero_may_put_the_optimum_on_the_edge():
    fit = derive.maximize(r"\sum_i c_i \log q_i", "q", ["c: n", "q: n"], ["1^T q = 1", r"q \ge 0"])
    assert list(solver(fit)([3, 0, 1])) == [0.75, 0, 0.25]


def test_a_script_may_state_its_own_gradient_and_a_wrong_one_fails():
    fit = derive.Derivation("Boosting", given=DATA).minimize(r"\sum_i e^{-y_i x_i^T w}", "w")
    with pytest.raises(derive.StepError, match="is false"):
        fit.gradient(r"\sum_i e^{-y_i x_i^T w} y_i x_i")
    assert fit.gradient(r"-\sum_i e^{-y_i x_i^T w} y_i x_i").verdict == "proved"
