"""What a step returns is a SymPy object for the next step to use, and is still the step."""

import pickle

import pytest
import sympy as sp

import derive
from derive import Scalar, SquaredNorm
from derive.notation import describe

n, p = sp.symbols("n p", integer=True, positive=True)
X, y, w = sp.MatrixSymbol("X", n, p), sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("w", p, 1)
K, a, B = sp.MatrixSymbol("K", n, n), sp.MatrixSymbol("a", n, 1), sp.MatrixSymbol("B", p, n)
lam, b = sp.Symbol("lambda", positive=True), sp.Symbol("b", real=True)
G, LOSS = X.T * X + lam * sp.Identity(p), SquaredNorm(y - X * w) + lam * SquaredNorm(w)


def ridge():
    d = derive.Derivation("Ridge", given=[X, y, lam])
    return d, d.minimize(LOSS, over=w)


def kernel_ridge():
    d = derive.Derivation("Kernel ridge", given=[K, y, lam, derive.AtLeast(K, 0)])
    return d, d.minimize(SquaredNorm(y - K * a) + lam * SquaredNorm(a, K), over=a)


def test_each_step_returns_what_sympy_can_compute_with():
    d, fit = ridge()
    gradient = fit.gradient(d.diff(LOSS, w))
    equation = fit.stationary(gradient)
    solution = fit.closed_form(equation)
    assert isinstance(gradient, sp.MatrixExpr)
    assert gradient.diff(w).doit() == (2 * G).doit()
    assert isinstance(equation, sp.Eq)
    assert equation.args == (G * w, X.T * y)
    assert solution == G.I * X.T * y == pickle.loads(pickle.dumps(solution))
    assert X * solution == X * G.I * X.T * y
    assert sp.latex(solution) == sp.latex(G.I * X.T * y)
    assert not hasattr(1 * solution, "verdict")


def test_it_is_still_the_step():
    d, fit = ridge()
    equation, solution = fit.stationary(), fit.closed_form()
    assert (solution.number, solution.verdict, solution.role) == (3, "proved", "closed form")
    assert d.steps.index(solution) == 2
    assert "Step 3" in solution._repr_markdown_()
    assert d.step("X'(y - X w) = lambda w", "Rearrange.", given=equation, using=[equation])
    assert d.export("ridge", solution, "The fit").step is d.steps[2]


def test_a_result_is_in_the_scripts_own_symbols():
    s = sp.Symbol("s", positive=True)
    assert ridge()[0].step(derive.Equal(s / s**2 * X, X / s), "").rhs.subs(s, 1).doit() == X


def test_a_constant_result_leaves_sympys_own_constant_alone():
    solution = derive.Derivation("Parabola").minimize((b - 1) ** 2, over=b).closed_form()
    assert (solution + 1, solution.verdict) == (2, "proved")
    assert sp.S.One is sp.Integer(1)
    assert not hasattr(sp.S.One, "verdict")


def test_several_unknowns_and_constraints_pass_from_step_to_step():
    fit = derive.Derivation("Intercept").minimize(SquaredNorm(y - X * w - b * sp.OneMatrix(n, 1)), over=[w, b])
    weights, offset = fit.closed_form(fit.stationary(fit.gradient()))
    assert (weights.shape, offset.is_Matrix) == ((p, 1), False)
    fit = derive.Derivation("Least norm").minimize(SquaredNorm(a), over=a, subject_to=sp.Eq(B * a, w))
    assert fit.closed_form(fit.stationary(fit.gradient())) == B.T * (B * B.T).I * w


def test_the_next_step_uses_what_it_is_given():
    _, fit = ridge()
    gradient = fit.gradient()
    with pytest.raises(derive.StepError, match="is false"):
        fit.stationary(gradient.subs(lam, 2 * lam))
    equation = fit.stationary(gradient)
    with pytest.raises(derive.StepError, match="is false"):
        fit.closed_form(sp.Eq(equation.lhs, 2 * equation.rhs))
    with pytest.raises(derive.InputError, match="not a linear equation"):
        fit.closed_form(sp.Eq(SquaredNorm(w), 1))


@pytest.mark.parametrize(
    ("function", "variable"),
    [
        (sp.Trace((y - X * w).T * (y - X * w)) + lam * sp.Trace(w.T * w), w),
        (sp.log(1 + SquaredNorm(w)) * Scalar(y.T * X * w), w),
        (derive.Norm(y - X * w), w),
        (SquaredNorm(y - X * w, sp.DiagMatrix(a)), w),
        (SquaredNorm(sp.HadamardProduct(a, y - X * w)), w),
        (SquaredNorm(K - X * B) + lam * SquaredNorm(B), B),
        (SquaredNorm(y - b * a) + b**2, b),
        (K * X * w + y, w),
    ],
    ids=str,
)
def test_diff_is_right_where_sympy_alone_is_not(function, variable):
    d = derive.Derivation("Derivative")
    assert d.step(derive.Equal(derive.Gradient(function, variable), d.diff(function, variable)), "").verdict == "proved"


def test_a_minimiser_that_is_not_the_only_one_is_not_called_false():
    textbook = (K + lam * sp.Identity(n)).I * y
    for stated in (textbook, sp.Eq((K + lam * sp.Identity(n)) * a, y), None):
        d, fit = kernel_ridge()
        solution = fit.closed_form(stated)
        assert solution == textbook == d.solution
        assert d.conditions == ()
        assert d.export("fit", solution, "The fit").formula == fit.solution[0]
    assert [describe(condition) for condition in fit.unique_if()] == ["K is invertible"]


def test_generated_code_does_not_call_one_of_many_solutions_the_solution():
    d, fit = kernel_ridge()
    fit.solve()
    assert "A solution is a = (K + λI)⁻¹y" in " ".join(derive.generate(d).split())


def test_the_least_norm_solution_is_a_closed_form_and_a_wrong_one_is_still_false():
    fit = derive.Derivation("Least squares").minimize(SquaredNorm(y - X * w), over=w)
    assert fit.closed_form(derive.Pinv(X) * y).statement == "XᵀXw = Xᵀy"
    d, fit = kernel_ridge()
    with pytest.raises(derive.StepError, match="is false"):
        fit.closed_form((K + 2 * lam * sp.Identity(n)).I * y)
    assert [step.role for step in d.steps] == ["gradient", "stationary"]


def test_a_part_that_does_not_hold_is_left_out_whole_and_named():
    d, _ = ridge()
    with d.if_it_holds("two remarks"):
        d.export("gram", d.step("(X'X)' = X'X", "True."), "The Gram matrix")
        d.step("X'X = I", "False.")
    assert (d.steps, d.exports) == ([], [])
    assert d.about == "Left out, as it does not hold for this objective: two remarks."
    with pytest.raises(derive.InputError), d.if_it_holds("a typing error"):
        d.step("X'X = ", "Unreadable.")
