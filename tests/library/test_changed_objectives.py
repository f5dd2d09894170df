"""One line of a core script is changed, and the equations, the closed form, the solver and its tests all follow."""

import re
import runpy
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

import derive
import numeric
from derive import library
from derive.codegen import compiled

N, P = 7, 3
random = np.random.default_rng(0)
X, Gamma, root = (random.standard_normal(shape) for shape in ((N, P), (2, P), (N, N)))
y, m, c, V = random.standard_normal(N), random.standard_normal(P), random.uniform(1, 2, N), root @ root.T + np.eye(N)
LAMBDA, MU, SIGMA2, EYE = 0.7, 2.5, 1.5, np.eye(P)
DATA = {"X": X, "A": X, "y": y, "b": y, "Gamma": Gamma, "m_0": m, "c": c, "V": V}
DATA |= {"lambda_": LAMBDA, "mu": MU, "sigma2": SIGMA2}
WHITE, ROWS = linalg.inv(linalg.cholesky(V, lower=True)), np.diag(np.sqrt(c))
NEW_SYMBOLS = """from sympy import DiagMatrix, Symbol
m0, c, V = MatrixSymbol("m_0", p, 1), MatrixSymbol("c", n, 1), MatrixSymbol("V", n, n)
mu = Symbol("mu", positive=True)
"""


class Change(NamedTuple):
    script: str
    line: str
    equation: str
    closed_form: str
    blocks: list  # the same objective as Σ‖Fw − t‖², for a solve that knows nothing of the derivation


# fmt: off
CHANGES = {
    "ols, weighted rows": Change(
        "ols", "SquaredNorm(y - X * w, DiagMatrix(c)) / 2",
        "Xᵀ diag(c)Xw = Xᵀ diag(c)y", "w = (Xᵀ diag(c)X)⁻¹Xᵀ diag(c)y", [(ROWS @ X, ROWS @ y)]),
    "ridge, a prior mean": Change(
        "ridge", "SquaredNorm(y - X * w) + lam * SquaredNorm(w - m0)",
        "(XᵀX + λI)w = Xᵀy + λm₀", "w = (XᵀX + λI)⁻¹(Xᵀy + λm₀)", [(X, y), (LAMBDA**0.5 * EYE, LAMBDA**0.5 * m)]),
    "ridge, a mean of squares": Change(
        "ridge", "(y - X * w).T * (y - X * w) / n + lam * w.T * w",
        "(XᵀX + nλI)w = Xᵀy", "w = (XᵀX + nλI)⁻¹Xᵀy", [(X, y), ((N * LAMBDA) ** 0.5 * EYE, 0 * m)]),
    "tikhonov, a weight on the penalty": Change(
        "tikhonov", "SquaredNorm(A * x - b) + mu * SquaredNorm(Gamma * (x - m0))",
        "(AᵀA + μΓᵀΓ)x = Aᵀb + μΓᵀΓm₀", "x = (AᵀA + μΓᵀΓ)⁻¹(Aᵀb + μΓᵀΓm₀)",
        [(X, y), (MU**0.5 * Gamma, MU**0.5 * Gamma @ m)]),
    "mle, correlated noise": Change(
        "mle", "X * w, sigma2 * V", "XᵀV⁻¹Xw = XᵀV⁻¹y", "w = (XᵀV⁻¹X)⁻¹XᵀV⁻¹y", [(WHITE @ X, WHITE @ y)]),
    "mle, a known covariance": Change(
        "mle", "X * w, V", "XᵀV⁻¹Xw = XᵀV⁻¹y", "w = (XᵀV⁻¹X)⁻¹XᵀV⁻¹y", [(WHITE @ X, WHITE @ y)]),
}
# fmt: on


def write(folder, name, line):
    source = library.path_of(name).read_text("utf-8")
    source, count = re.subn(r"(?m)^(loss|mean, noise) = .*", rf"{NEW_SYMBOLS}\1 = {line}", source)
    assert count == 1
    (folder / "changed.py").write_text(source, "utf-8")
    return folder / "changed.py"


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    return {name: library.load(write(tmp_path_factory.mktemp("s"), *each[:2])) for name, each in CHANGES.items()}


def statement(derivation, role):
    return next(step.statement for step in derivation.steps if step.role == role)


def independent(name):
    design, target = map(np.concatenate, zip(*CHANGES[name].blocks, strict=True))
    return np.linalg.lstsq(design, target)[0]


def arguments(derivation):
    return {name: DATA[name] for name, _ in derivation.parameters}


@pytest.mark.parametrize("name", CHANGES)
def test_the_equations_the_closed_form_and_both_solvers_follow(changed, name):
    derivation = changed[name]
    assert statement(derivation, "stationary") == CHANGES[name].equation
    assert statement(derivation, "closed form") == CHANGES[name].closed_form
    for textbook in (False, True):
        answer = compiled(derivation, textbook=textbook).solve(**arguments(derivation))
        assert_allclose(answer[0] if isinstance(answer, tuple) else answer, independent(name), rtol=1e-11)


def test_the_variance_and_the_covariance_follow_the_noise(changed):
    module, residual = compiled(changed["mle, correlated noise"]), y - X @ independent("mle, correlated noise")
    assert_allclose(module.solve(X, y, V)[1], np.mean((WHITE @ residual) ** 2))
    assert_allclose(module.covariance(X=X, sigma2=SIGMA2, V=V), SIGMA2 * linalg.inv(X.T @ linalg.solve(V, X)))
    assert "covariance σ²V" in changed["mle, correlated noise"].about
    with pytest.raises(ValueError, match="V"):
        module.solve(X, y, -V)


def test_the_later_steps_follow(changed):
    dual = "(XᵀX + λI)⁻¹(Xᵀy + λm₀) = m₀ + Xᵀ(XXᵀ + λI)⁻¹(y − Xm₀)"
    assert changed["ridge, a prior mean"].steps[5].statement == dual
    assert "XᵀX + nλI is positive definite" in changed["ridge, a mean of squares"].steps[4].reason
    assert changed["tikhonov, a weight on the penalty"].steps[5].statement.endswith("= (AᵀA)⁻¹Aᵀb")


@pytest.mark.parametrize("name", ["ridge, a prior mean", "ridge, a mean of squares"])
def test_the_path_is_left_out_where_it_would_solve_the_old_problem(changed, name):
    assert changed[name].functions == ["solve"]
    assert changed[name].about.endswith(
        "does not hold for this objective: the path along λ, with its leave-one-out errors."
    )


def test_the_path_stays_where_the_minimiser_is_the_same(tmp_path):
    halved = library.load(write(tmp_path, "ridge", "SquaredNorm(y - X * w) / 2 + lam / 2 * SquaredNorm(w)"))
    assert_allclose(compiled(halved).path(X, y, [LAMBDA])[0][0], linalg.solve(X.T @ X + LAMBDA * EYE, X.T @ y))


def test_a_new_symbol_may_have_a_name_that_a_later_part_uses(tmp_path):
    line = 'SquaredNorm(y - X * w) + lam * SquaredNorm(w - MatrixSymbol("u", p, 1))'
    derivation = library.load(write(tmp_path, "ridge", line))
    assert statement(derivation, "closed form") == "w = (XᵀX + λI)⁻¹(Xᵀy + λu)"
    assert "needs the name u, which is taken: the path" in derivation.about


def test_the_library_itself_leaves_nothing_out():
    assert not [name for name in ("ols", "ridge", "tikhonov", "mle") if "Left out" in library.load(name).about]


def test_the_generated_tests_follow_and_fail_the_old_solver(command, tmp_path):
    name = "ridge, a mean of squares"
    write(tmp_path, *CHANGES[name][:2])
    assert command("code", "changed.py", "-o", "solver.py", "--tests", "test_solver.py")[0] == 0
    tests = runpy.run_path("test_solver.py")
    tests["test_solve_on_a_small_example"]()
    assert derive.audit_solver(tests["solver"]["solve"], tests["DERIVATION"], generated=True).passed

    tests["solver"]["solve"] = numeric.ridge.solve
    with pytest.raises(AssertionError):
        tests["test_solve_on_a_small_example"]()


def test_the_bound_is_on_whatever_the_price_multiplies(changed):
    best_within_the_bound = changed["ridge, a prior mean"].steps[-4]
    assert "a bound on ‖w − m₀‖²" in best_within_the_bound.reason
    assert best_within_the_bound.statement.endswith("λ(‖w − m₀‖² − ‖h + w − m₀‖²) + λ‖h‖² ≥ 0")
