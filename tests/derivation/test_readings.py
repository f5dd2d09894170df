"""Scripts, objectives and SymPy objects get the same care in reading as single claims."""

import numpy as np
import pytest
import sympy

import derive
from derive import Derivation, InputError, StepError
from derive.notation.elaboration import algebra

X, Y = np.array([[1.0, 0], [1, 1], [1, 3]]), np.array([1.0, 3, 4])


def solver(objective, given=()):
    module = {"__name__": "solver"}
    exec(derive.generate(derive.minimize(objective, "w", given)), module)
    return module["solve"]


@pytest.mark.parametrize("letter", "kmpd")
@pytest.mark.parametrize("penalty", ["# ||w||^2", r"\frac{1}{#} ||w||^2"])
def test_a_coefficient_is_a_parameter_whatever_its_letter(letter, penalty):
    solve = solver("||y - X w||^2 + " + penalty.replace("#", letter))
    weight = 5 if penalty.startswith("#") else 1 / 5
    np.testing.assert_allclose(solve(X=X, y=Y, **{letter: 5.0}), np.linalg.solve(X.T @ X + weight * np.eye(2), X.T @ Y))


@pytest.mark.parametrize("letter", "nNm")
def test_the_count_below_a_mean_is_the_number_of_rows(letter):
    solve = solver(rf"\frac{{1}}{{{letter}}} ||y - X w||^2 + ||w||^2")
    np.testing.assert_allclose(solve(X=X, y=Y), np.linalg.solve(X.T @ X + 3 * np.eye(2), X.T @ Y))


@pytest.mark.parametrize(
    ("objective", "given", "asks"),
    [
        (r"||y - X w||^2 + \log a/b \cdot ||w||^2", [], "may mean that"),
        ("w'Aw - b'w", ["A nonnegative"], "entry by entry"),
        ("||y - G(2X) w||^2", [], "Is G a function"),
        ("||y - X w||^2 + ||w_{2:p}||^2", [], "change with w"),
        ("(N - 1) w'w + ||d - Y w||^2", [], "N is the number of"),
        (r"||A^T w + A^{T-1} b||^2", ["A: n x n"], "a power"),
        (r"||y - A^t w||^2 + \gamma^t ||w||^2", ["gamma > 0"], "a power"),
        ("||y - X w||^2/2 n + ||w||^2", [], "denominator"),
    ],
)
def test_no_code_comes_from_one_of_two_readings(objective, given, asks):
    with pytest.raises(InputError, match=asks):
        derive.minimize(objective, "w", given)


def test_the_count_before_a_sum_is_its_length_whatever_the_letters():
    solve = solver(r"\frac1n \sum_i (a_i^T w - b_i)^2 + ||w||^2")
    np.testing.assert_allclose(solve(A=X, b=Y), np.linalg.solve(X.T @ X + 3 * np.eye(2), X.T @ Y))


def test_symbols_that_differ_in_a_sign_keep_their_own_parameters():
    solve = solver("||y_+ - X w||^2 + ||y - 2 X w||^2")
    np.testing.assert_allclose(solve(X=X, y=0 * Y, y_plus=5 * Y), np.linalg.lstsq(X, Y)[0])


def test_the_exponent_of_a_matrix_is_a_parameter():
    solve = solver("||A^N x - w||^2", ["A: n x n"])
    np.testing.assert_allclose(solve(A=X[:2], x=Y[:2], N=5), np.linalg.matrix_power(X[:2], 5) @ Y[:2])


def test_a_size_that_was_made_up_does_not_capture_a_later_coefficient():
    derivation = Derivation("Two problems")
    derivation.define("r", "y - X w")
    assert derivation.step("tr(X (X'X)^{-1} X') = p", "It projects.").verdict == "proved"
    with pytest.raises(StepError, match="Which is meant"):
        derivation.step(r"p \|r\|^2 \geq \|r\|^2", "Clear.")
    with pytest.raises(InputError, match="may mean that"):
        derivation.minimize("||r||^2 + p ||w||^2", "w")


def test_the_first_step_may_name_a_size():
    derivation = Derivation("Trace")
    derivation.step("tr(X (X'X)^{-1} X') = d", "It projects.")
    assert str(derivation.scope.symbols["X"].shape) == "n×d"


@pytest.mark.parametrize("order", [1, -1])
def test_a_step_follows_given_equations_and_says_so(order):
    derivation = Derivation("Residuals", given=["X: n x p", "w: p", *["r = y - f", "X w = f"][::order]])
    assert "r changes with w" in derivation.step(r"\nabla_w r'r = -2X'r", "Chain rule.").read_as
    assert derivation.slip(r"\nabla_w r'r = 0", "r is no constant.").refutation.verdict == "refuted"


def test_a_slip_or_a_citation_with_two_readings_is_not_recorded():
    derivation = Derivation("Logarithms", given=["a > 0", "b > 0"])
    with pytest.raises(StepError, match="Which is meant"):
        derivation.slip(r"\log a/b = \log a - \log b", "It is not.")
    with pytest.raises(StepError, match="Which is meant"):
        derivation.cite(r"b \log a/b = \log a", "Cancel.", "a textbook")
    assert (derivation.steps, derivation.slips) == ([], [])


@pytest.mark.parametrize("assumed", [{"integer": True}, {"even": True, "positive": True}, {"prime": True}])
def test_what_sympy_assumes_is_not_dropped(assumed):
    k = sympy.Symbol("k", **assumed)
    claim = derive.AtLeast(k**2, k if "integer" in assumed else 2 * k)
    assert derive.prove(claim).asks
    assert derive.prove(derive.AtLeast(k**2, 0)).verdict == "proved"


def test_a_whole_or_complex_sympy_symbol_is_not_taken_for_any_real_one():
    k, c = sympy.Symbol("k", integer=True), sympy.Symbol("c", complex=True)
    with pytest.raises(InputError, match="integer"):
        derive.minimize((2 * k - 1) ** 2, k)
    with pytest.raises(InputError, match="real"):
        derive.prove(derive.Equal(abs(c) ** 2, c**2))


def test_a_sympy_sum_keeps_a_limit_that_varies():
    i, j, n = sympy.symbols("i j n", integer=True, positive=True)
    with pytest.raises(InputError, match="varies with an index"):
        derive.prove(derive.Equal(sympy.Sum(sympy.Sum(1, (j, 1, i)), (i, 1, n)), n * i))


def test_real_sizes_cost_an_objective_nothing():
    fit = derive.minimize(r"||y - X w - b 1||^2 + \lambda ||w||^2", ["w", "b"], ["X: 60000 x 784", r"\lambda > 0"])
    assert all(step.verdict == "proved" for step in fit.steps)
    assert not fit.conditions


def test_no_verdict_turns_on_the_wording_of_a_message(monkeypatch, tmp_path):
    from derive.notes.check import Checker

    path = tmp_path / "notes.md"
    path.write_text(
        "Let $X \\in \\mathbb{R}^{n \\times p}$ and $\\lambda > 0$. Then\n\n$$(X^TX + \\lambda)^T = X^TX + \\lambda$$\n"
    )

    def verdicts():
        checker = Checker()
        ((_, document),) = checker.open([path])
        return [finding.verdict for finding in checker.check(document)]

    before, unlike = verdicts(), algebra.unlike
    monkeypatch.setattr(algebra, "unlike", lambda message, *rest: unlike("something is amiss", *rest))
    assert verdicts() == before
    assert before[-1] == "unknown"


def test_a_slip_needs_no_answer_to_what_cannot_be_tried():
    derivation = Derivation("Slips", given=["A: n x n", "x: n"])
    assert derivation.slip(r"Ax = \hat x", "Nothing says so.").refutation.verdict == "refuted"
    assert derivation.slip(r"\nabla_x^2 x'x = 2", "A Hessian is a matrix.").refutation.verdict == "refuted"
    with pytest.raises(StepError, match="Laplacian"):
        derivation.step(r"\nabla_x^2 x'x = 2n", "Add the second derivatives.")


def test_a_capital_before_a_norm_is_a_parameter():
    derivation = Derivation("Ridge")
    derivation.minimize(r"\frac12 \|w\|^2 + C \|Xw - y\|^2", "w")
    assert derivation.scope.symbols["C"].is_scalar


@pytest.mark.parametrize(
    ("objective", "given"), [(r"\|y - Xw\|^2 + \pi \|w\|^2", []), ("w'Iw - 2b'w", ["I: n x n"])], ids=["pi", "I"]
)
def test_a_constant_that_stands_like_a_parameter_is_asked_about(objective, given):
    with pytest.raises(derive.InputError, match=r"Is (π|the I)"):
        Derivation("Doubt", given=given).minimize(objective, "w")


def test_an_objective_under_its_own_min_is_told_where_the_constraints_go():
    with pytest.raises(derive.InputError, match="--subject-to"):
        Derivation("Portfolio").minimize(r"\min_w w'Sw s.t. w'1 = 1", "w")


def test_matrices_that_share_a_given_keep_their_own_sizes():
    derivation = Derivation("Mixed model", given=[r"R, G \succ 0"])
    derivation.minimize("(y - Zu)' R^{-1} (y - Zu) + u' G^{-1} u", "u")
    assert not derivation.scope.symbols["Z"].shape.is_square


@pytest.mark.parametrize(
    ("objective", "over", "subject_to", "question"),
    [
        (r"\|y - Xw - b\|^2 + \|w\|^2", "w, b", [], "one number"),
        (r"\|r\|^2 + \|w\|^2", "w", ["r = y - Xw"], "vary too"),
        (r"\frac1M \|Aw - b\|^2 + \frac1N \|w\|^2", "w", [], "Which sizes"),
    ],
)
def test_an_objective_that_is_unlikely_as_read_is_asked_about(objective, over, subject_to, question):
    with pytest.raises(derive.InputError, match=question):
        Derivation("Doubt").minimize(objective, over, subject_to)


def test_a_claim_that_exists_only_for_a_square_matrix_is_not_proved_of_a_tall_one():
    claim = "A^+ = A'(AA')^{-1}"
    tall = derive.prove(claim, ["A: m x n", "A has full column rank"])
    assert (tall.verdict, "m = n" in tall.reason) == ("unknown", True)
    assert derive.prove(claim, ["A: m x n", "A has full row rank"]).verdict == "proved"
