"""SymPy in and out."""

import subprocess
import sys

import pytest
import sympy as sp
from sympy import Determinant, Identity, Q, Sum, Trace, log

from derive.notation import describe, read, to_sympy, unicode
from derive.notation import symbolic as s
from derive.terms import InputError, ShapeError, Term

n, p = sp.symbols("n p", integer=True, positive=True)
i = sp.Symbol("i", integer=True)
X, A = sp.MatrixSymbol("X", n, p), sp.MatrixSymbol("A", n, n)
y, w = sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("w", p, 1)
lam, variance = sp.symbols("lambda sigma^2", positive=True)
r = y - X * w

CONVERTED = [
    (r.T * r + lam * w.T * w, "(y − Xw)ᵀ(y − Xw) + λwᵀw"),
    ((X.T * X + lam * Identity(p)).I * X.T * y, "(XᵀX + λI)⁻¹Xᵀy"),
    (Trace(r.T * r), "(y − Xw)ᵀ(y − Xw)"),
    (X.T * r / variance, "(1/σ²)Xᵀ(y − Xw)"),
    (-n / 2 * log(2 * sp.pi * variance), "−(n/2) log(2πσ²)"),
    (n / (2 * variance**2), "n/(2σ⁴)"),
    (0.1 * lam, "(1/10)λ"),
    (log(Determinant(A)) + sp.sqrt(lam), "√λ + log(det(A))"),
    (A.T**-2, "(Aᵀ)⁻²"),
    (sp.BlockMatrix([[A, X], [X.T, sp.ZeroMatrix(p, p)]]), "[A, X; Xᵀ, 0]"),
    (sp.OneMatrix(n, 1).T * y, "𝟏_{1×n}y"),
    (sp.HadamardProduct(A, sp.DiagMatrix(y)), "A ⊙ diag(y)"),
    (Sum((y[i, 0] - s.Scalar(X[i, :] * w)) ** 2, (i, 0, n - 1)), "∑ᵢ (yᵢ − xᵢᵀw)²"),
    (Sum(y[i - 1, 0], (i, 1, n)), "∑ᵢ yᵢ"),
    (s.SumOver(X[i, :].T * X[i, :], i, n) * w, "(∑ᵢ xᵢxᵢᵀ)w"),
    (sp.Derivative(Trace(A), A), "∇_A tr(A)"),
    (s.SquaredNorm(r) + lam * s.Norm(w, 1), "‖y − Xw‖² + λ‖w‖₁"),
    (s.Gradient(s.SquaredNorm(w), w, at=2 * w), "∇_w ‖w‖² |_{w = 2w}"),
    (s.Hessian(w.T * w, w), "∇²_w (wᵀw)"),
    (s.Pinv(X) * y, "X⁺y"),
    (s.Expectation(y * y.T) - s.Covariance(y), "E[yyᵀ] − Cov(y)"),
    (s.Density(y, X * w, A), "N(y; Xw, A)"),
    (s.Distributed(y, s.Normal(0, A)), "y ~ N(0, A)"),
    (s.Equal(X.T * y, 0), "Xᵀy = 0"),
    (s.Equal(w, s.Argmin(w.T * w, w, [sp.Eq(X * w, y)])), "w = argmin_w wᵀw s.t. Xw = y"),
    (s.AtLeast(A, 0), "A ⪰ 0"),
    (s.Rank(X) < n, "rank(X) < n"),
    (Q.positive_definite(A), "A ≻ 0"),
]


def only(reading):
    (item,) = reading.items
    return item if isinstance(item, Term) else item[0]


@pytest.mark.parametrize(("expression", "shown"), CONVERTED, ids=[shown for _, shown in CONVERTED])
def test_in_and_out_and_in_again(expression, shown):
    reading = read([expression])
    assert unicode(only(reading)) == shown
    again = unicode(only(read([to_sympy(only(reading), reading.scope)])))
    assert again == shown.replace("(1/10)λ", "λ/10")


@pytest.mark.parametrize("expression", [X * X, X + X.T, sp.Inverse(X)], ids=str)
def test_shapes_are_checked_again(expression):
    with pytest.raises(ShapeError):
        read([expression])


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        (sp.Eq(X.T * y, 0), "turned this relation into False"),
        (sp.sin(lam), "sin is outside the notation"),
        (sp.I * lam, "outside the notation"),
        # SymPy prints the two λs in an order that varies between processes.
        pytest.param(lam - sp.Symbol("lambda"), "a name of its own", id="two lambdas"),
        (Sum(y[i + 1, 0], (i, 0, n - 1)), "must stand alone"),
        (Sum(y[i, 0] * y[i - 1, 0], (i, 1, n)), "must stand alone"),
        (y[0, 0], "entries are selected by"),
        ([1, 2], "not a list"),
    ],
    ids=str,
)
def test_refused(expression, says):
    with pytest.raises(InputError, match=says):
        read([expression])


def test_text_is_never_run():
    with pytest.raises(InputError, match="not a str"):
        s.Norm("1 + 1")


def test_assumptions_become_facts_and_dimensions_sizes():
    scope = read([lam * X.T * y / n], [Q.fullrank(X), lam > 0]).scope
    assert ([describe(fact) for fact in scope.facts], scope.sizes) == (["X has full column rank", "λ > 0"], {"n", "p"})


def test_a_given_that_sympy_swallowed_is_not_dropped():
    with pytest.raises(InputError, match="into True"):
        read([r"\lambda > 0"], [lam > 0])


def test_strings_and_sympy_mix_and_the_users_symbols_come_back():
    reading = read(["inv(X'X + lambda I) X'y"], [X, y, lam])
    assert to_sympy(only(reading), reading.scope) == (X.T * X + lam * Identity(p)).I * X.T * y
    assert (list(reading.scope.symbols), reading.scope.inferred) == (["X", "y", "lambda"], [])


def test_one_name_has_one_shape():
    with pytest.raises(InputError, match="rename one"):
        read([y], ["y: p x p"])


def test_reading_text_imports_neither_sympy_nor_numpy():
    program = (
        "import sys; from derive.notation import read, latex; latex(read(['A B']).items[0]);"
        "print(*{'sympy', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "\n"
