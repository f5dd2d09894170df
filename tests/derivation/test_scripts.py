"""The script API: what is accepted, what stops a script, and what is never shown as proved."""

from fractions import Fraction

import numpy as np
import pytest
from sympy import Eq, Identity, Matrix, MatrixSymbol, Symbol, Trace, symbols

import derive
from derive.codegen import compiled
from derive.notation import describe

n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)
lam = Symbol("lambda", positive=True)
r = y - X * w
DESIGN, RESPONSE = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]]), np.array([1.0, 2.0, 2.0])


def least_squares(**options):
    d = derive.Derivation("Least squares", given=[X, y])
    return d, d.minimize(r.T * r, over=w, **options)


def stopped(action, *arguments, **keywords):
    with pytest.raises(derive.StepError) as caught:
        action(*arguments, **keywords)
    return caught.value


def test_the_solution_is_in_the_users_own_symbols():
    ridge = derive.minimize(r.T * r + lam * w.T * w, over=w)
    assert ridge.solution.doit() == ((X.T * X + lam * Identity(p)).I * X.T * y).doit()
    assert ridge.conditions == ()
    assert all(step.statement and step.reason and "kernel" in step.checked for step in ridge.steps)
    assert [name for name, _ in ridge.parameters] == ["X", "lambda_", "y"]


def test_a_solution_with_several_unknowns_can_be_evaluated_by_sympy():
    A, b, x, s = MatrixSymbol("A", 3, 2), MatrixSymbol("b", 3, 1), MatrixSymbol("x", 2, 1), Symbol("s", positive=True)
    _, variance = derive.maximize(derive.Density(b, A * x, s * Identity(3)), over=[x, s]).solution
    assert variance.subs({A: Matrix([[1, 0], [1, 1], [1, 3]]), b: Matrix([1, 2, 2])}).doit() == Fraction(2, 21)


def test_a_lost_factor_stops_the_script_at_its_line_with_a_counterexample_and_a_repair():
    d, fit = least_squares()
    with pytest.raises(derive.StepError) as caught:
        fit.gradient(X.T * (X * w - y), "lost a 2")
    error = caught.value
    assert (error.file, error.line) == (__file__, caught.tb.tb_lineno)
    assert error.verdict.verdict == "refuted"
    assert error.verdict.counterexample["n"] <= 2
    assert "2" in error.verdict.repair.says
    assert d.steps == []


def test_sympys_silent_zero_for_a_sum_of_traces_is_caught():
    loss = Trace(r.T * r) + lam * Trace(w.T * w)
    fit = derive.Derivation("Ridge").minimize(loss, over=w)
    assert stopped(fit.gradient, loss.diff(w)).verdict.counterexample


def test_an_equation_that_the_optimum_only_implies_does_not_prove_optimality():
    _, fit = least_squares()
    fit.stationary("w'X'X w = w'X'y")
    assert stopped(fit.optimal).verdict.verdict == "refuted"


def test_a_wrong_or_circular_closed_form_is_not_recorded():
    d, fit = least_squares()
    fit.optimal()
    assert stopped(fit.closed_form, X.T * y).verdict.verdict == "refuted"
    with pytest.raises(derive.InputError, match="through itself"):
        fit.closed_form("w + X'y - X'X w")
    assert [step.role for step in d.steps] == ["gradient", "stationary", "optimal"]


def test_an_ill_shaped_step_is_refuted():
    d, _ = least_squares()
    assert "cannot multiply" in str(stopped(d.step, "X X = X", "wrong shapes"))


def test_hypotheses_hold_for_one_step_only():
    d = derive.Derivation("Orthogonal columns", given=["Q: n x p", "w: p"])
    step = d.step("||Q w||^2 = ||w||^2", "Lengths are kept.", given="Q'Q = I")
    assert [describe(fact) for fact in step.given] == ["QᵀQ = I"]
    assert stopped(d.step, "||Q w||^2 = ||w||^2", "But not always.").verdict.verdict == "refuted"


def test_a_chain_is_checked_link_by_link_and_a_definition_is_shown_once():
    d = derive.Derivation("Hat matrix", given=[X])
    H = d.define("H", X * (X.T * X).I * X.T)
    first, second = d.step(("H H", "X (X'X)^{-1} X'", H), "It projects."), d.step(Eq(H.T, H), "It is symmetric.")
    assert first.statement == "HH = X(XᵀX)⁻¹Xᵀ = H"
    assert [describe(condition) for condition in first.conditions] == ["XᵀX is invertible"]
    assert (len(first.definitions), len(second.definitions)) == (1, 0)
    assert stopped(d.step, "H H = I = H", "The ends agree, the middle does not.").verdict.verdict == "refuted"


def test_what_rests_on_a_citation_is_never_shown_as_proved():
    d = derive.Derivation("Ranks", given=["A: n x p", "B: p x k"])
    cited = d.cite("rank(A B) <= rank(A)", "A product has no more rank.", source="any linear algebra text")
    assert (cited.verdict, "not proved" in cited.checked) == ("cited", True)
    second = d.step("rank(A B) < rank(A) + 1", "So it is below the next number.", using=cited)
    third = d.step("rank(A B) < rank(A) + 2", "And the one after.", using=second)
    assert [(step.verdict, step.rests_on) for step in (second, third)] == [("conditional", (1,))] * 2
    assert d.lemmas == []


def test_a_false_citation_is_refuted_and_a_true_one_keeps_its_hypotheses():
    d = derive.Derivation("Commuting", given=["A: n x n", "B: n x n"])
    assert stopped(d.cite, "A B = B A", "They commute.", source="hearsay").verdict.counterexample
    cited = d.cite("A B = B A", "They commute.", source="a text", given="B = A A")
    with pytest.raises(derive.InputError, match="add that to `given`"):
        d.step("A B - B A = 0", "Always?", using=cited)


def test_a_slip_must_be_false():
    d, _ = least_squares()
    assert d.slip("(X'X)' = 2 X'X", "A stray 2.").refutation.counterexample
    assert "must be refuted" in str(stopped(d.slip, "(X'X)' = X'X", "Nothing is wrong."))


def test_parameters_follow_given_then_names_unless_the_script_states_them():
    solved = derive.minimize("||b - A x||^2 + mu ||x - c||^2", "x", given=["mu > 0", "b: n"])
    assert [name for name, _ in solved.parameters] == ["mu", "b", "A", "c"]
    assert [name for name, _ in least_squares(parameters=[y, X])[0].parameters] == ["y", "X"]
    with pytest.raises(derive.InputError, match="leaves out X"):
        least_squares(parameters=[y])


def test_only_derived_formulas_are_exported_and_only_solved_problems_generated():
    d, _ = least_squares()
    with pytest.raises(derive.InputError, match="appears in no step"):
        d.export("guess", X.T * y, "A guess")
    with pytest.raises(derive.InputError, match="no step shows"):
        derive.generate(d)


def test_one_script_may_solve_several_problems():
    d, fit = least_squares()
    fit.solve()
    d.minimize(r.T * r + lam * w.T * w, over=w, name="g", function="solve_ridge").solve()
    module = compiled(d)
    assert module.solve(DESIGN, RESPONSE) == pytest.approx([9 / 7, 2 / 7])
    assert module.solve_ridge(DESIGN, RESPONSE, 1.0) == pytest.approx([23 / 28, 12 / 28])


def test_a_routine_is_fed_with_a_derived_formula():
    d = derive.Derivation("Weight decay", given=[X, y, lam])
    fit = d.minimize(r.T * r + lam * w.T * w, over=w, function=None)
    gradient = d.export("gradient", fit.gradient(), "The gradient", parameters=[X, y, w, lam])
    d.routine("solve", "gradient_descent", [X, y], "Descend.", gradient=gradient.fixing(), damping=lam)
    assert compiled(d).solve(DESIGN, RESPONSE, 1.0) == pytest.approx([23 / 28, 12 / 28])
    d.routine("path", "gradient_descent", [X], "Too few arguments.")
    with pytest.raises(derive.InputError, match="cannot call gradient_descent"):
        derive.generate(d)
