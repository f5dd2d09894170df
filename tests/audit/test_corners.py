"""Functions that are right on ordinary data and wrong in one corner, and right ones that the corners must not fail."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, sparse

import derive

pytestmark = pytest.mark.slow


def fit(X, y, lambda_=0.0):
    p = X.shape[1]
    stacked = np.vstack([X, np.sqrt(lambda_) * np.eye(p)]) if lambda_ else np.asarray(X, dtype=float)
    return np.linalg.lstsq(stacked, np.concatenate([y, np.zeros(len(stacked) - len(y))]))[0]


def ols(X, y):
    return fit(X, y)


def weighted(X, y, W):
    values, vectors = np.linalg.eigh(np.diag(W) if W.ndim == 1 else W)
    root = (vectors * np.sqrt(values * (values > 1e-13 * values.max()))).T
    return fit(root @ X, root @ y)


def path(X, y, lambdas):
    """At λ = 0 this divides 0 by 0 wherever the answer is not settled."""
    U, s, Vt = np.linalg.svd(np.asarray(X, dtype=float), full_matrices=False)
    gains = s / (s**2 + lambdas[:, None])
    W = gains * (y @ U) @ Vt
    return W, np.mean(((y - W @ X.T) / (1 - gains * s @ (U**2).T)) ** 2, axis=1)


def by_qr(X, y):
    Q, R = np.linalg.qr(np.asarray(X, dtype=float))
    return linalg.solve_triangular(R, Q.T @ y)


def when_wide(answer):
    return lambda X, y: np.full(X.shape[1], answer) if len(X) < X.shape[1] else fit(X, y)


def first_columns(X, y):
    return np.append(fit(X[:, :100], y), np.zeros(max(X.shape[1] - 100, 0)))


def spoilt_at_zero(X, y, lambdas):
    W, errors = path(X, y, lambdas)
    return np.where((lambdas == 0)[:, None] & (len(X) < X.shape[1]), 5, W), errors


def variance_from_lstsq(X, y):
    """NumPy gives no residual where the rank is short."""
    w, squares, *_ = np.linalg.lstsq(np.asarray(X, dtype=float), np.asarray(y, dtype=float))
    return w, squares.sum() / len(y)


def posterior_mode(X, y, sigma2, C):
    X = np.asarray(X, dtype=float)
    return np.linalg.solve(X.T @ X + 2 * sigma2 / C * np.eye(X.shape[1]), X.T @ y)


def only_the_pattern(X, y):
    return fit(X.toarray() != 0 if sparse.issparse(X) else X, y)


WRONG = {
    "a constant on wide data": (when_wide(42.0), "ols", {"digits": 3}, "not a minimiser"),
    "the largest float on wide data": (when_wide(1e308), "ols", {}, "not a minimiser"),
    "NaN on wide data": (when_wide(np.nan), "ols", {}, "not finite"),
    "no variance on collinear data": (variance_from_lstsq, "mle", {"digits": 8}, "not a minimiser"),
    "a thousand rows": (lambda X, y: fit(X[:1000], y[:1000]), "ols", {"digits": 3}, "wrong formula"),
    "a hundred columns": (first_columns, "ols", {}, "wrong formula"),
    "0 taken for no value": (lambda X, y, lam: fit(X, y, lam or 1.0), "ridge", {}, "wrong formula"),
    "a path at 0": (spoilt_at_zero, "ridge", {"role": "path"}, "not a minimiser"),
    "a code for missing": (lambda X, y: fit(X, y * (y != -999)), "ols", {}, "wrong formula"),
    "small coefficients dropped": (lambda X, y: fit(X, y) * (abs(fit(X, y)) > 1e-9), "ols", {}, "loses digits"),
    "normal equations with a prior": (posterior_mode, "map", {}, "loses digits"),
    "squared weights": (lambda X, y, W: weighted(X, y, W ** (3 - W.ndim)), "weighted", {}, "another form of input"),
    "a sparse matrix misread": (only_the_pattern, "ols", {}, "another form of input"),
}


@pytest.mark.parametrize("corner", WRONG)
def test_a_fault_in_one_corner_is_found(corner):
    function, against, options, kind = WRONG[corner]
    assert kind in [finding.kind for finding in derive.audit_solver(function, against, **options).findings]


@pytest.mark.parametrize(
    ("function", "against", "options"),
    [(by_qr, "ols", {}), (ols, "ols", {"digits": 3}), (path, "ridge", {"role": "path"}), (weighted, "weighted", {})],
)
def test_a_right_function_passes_in_every_corner(function, against, options):
    report = derive.audit_solver(function, against, **options)
    assert report.passed, str(report)
    assert {"long", "broad", "patterned"} <= set(report.kinds)


def test_code_for_matrices_is_not_failed_for_broadcasting_a_vector():
    objective = derive.minimize("||y - X w||^2 + w'P w", "w", ["X: n x p", "y: n", r"P \succ 0"])
    derive.assert_solves(lambda X, y, P: np.linalg.solve(1.0 * X.T @ X + P, 1.0 * X.T @ y), objective, digits=6)


def test_a_function_that_refuses_everything_does_not_pass():
    never_unique = derive.minimize("||y - X (u + v)||^2", ["u", "v"], ["X: 5 x 2", "y: 5"])
    assert derive.audit_solver(lambda X, y: 1 / 0, never_unique).summary == "solve fails: raises"


def test_a_large_example_shrinks_to_the_edge_of_the_batch():
    def batched(X, y):
        return fit(X[:64], y[:64])

    (finding,) = derive.audit_solver(batched, "ols").findings
    names = {"np": np, "batched": batched}
    exec(finding.example, names)
    X, y = names["X"], names["y"]
    assert (X.shape[1], 64 < len(X) < 80) == (1, True)
    assert batched(X, y) != pytest.approx(fit(X, y), rel=0.01)


def test_it_runs_and_shrinks_inside_a_hypothesis_test(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    objective, reports = derive.minimize("||x - v||^2 + ||x||^2", "x"), []

    @settings(max_examples=2, deadline=None, database=None)
    @given(st.sampled_from([2.0, 3.0]))
    def outer(divisor):
        reports.append((divisor, derive.audit_solver(lambda v: v / divisor, objective)))

    outer()
    assert {divisor: report.passed for divisor, report in reports} == {2.0: True, 3.0: False}
    assert dict(reports)[3.0].findings[0].example.startswith("v = np.array([1.0])")
    assert dict(reports)[3.0] == derive.audit_solver(lambda v: v / 3.0, objective)


def script(facts, formula):
    lines = [
        f"d = Derivation('Mine', given={facts!r})",
        f"d.export('f', d.step({f'{formula} = {formula}'!r}, 'So.'), 'F')",
    ]
    Path("mine.py").write_text("\n".join(["from derive import Derivation", *lines]), encoding="utf-8")
    return "mine.py"


@pytest.mark.parametrize(
    ("facts", "formula"),
    [
        (["X: n x p", "w: p"], r"\sum_i \exp(x_i^T w) x_i"),
        ([r"t \in \R"], r"\exp(\exp(t))"),
        (["q: n", "q_i > 0"], r"\sum_i q_i^{-1}"),
    ],
)
def test_an_export_is_tested_in_both_forms(command, facts, formula):
    status, text = command("run", script(facts, formula))
    assert (status, "✓ f passes" in text, "✓ in textbook form, f passes" in text) == (0, True, True), text


def test_overflow_on_the_way_to_a_modest_value_is_a_fault(command):
    softplus = script([r"t \in \R", "v: n"], r"\sum_i \log(1 + \exp(t v_i))")
    derive.assert_solves(lambda t, v: np.logaddexp(0, t * v).sum(), softplus, role="f")
    report = derive.audit_solver(lambda t, v: np.log(1 + np.exp(t * v)).sum(), softplus, role="f")
    assert report.summary == "f fails: not finite"


def test_a_determinant_that_underflows_at_a_hundred_rows_is_a_fault(command):
    volume = script(["S: n x n", r"S \succ 0"], r"\log\det S")
    checks = derive.audit_solver(lambda S: np.log(np.linalg.det(S)), volume, role="f", generated=True).checks
    assert [check.name for check in checks if not check.passed] == ["large sizes"]


@pytest.mark.parametrize("form", ["production", "textbook", "portable"])
def test_run_fails_on_any_form_if_it_is_wrong_only_at_size(command, monkeypatch, form):
    from derive import codegen

    def compiled(derivation, real=codegen.compiled, **options):
        module = real(derivation, **options)
        if next(iter(options), "production") == form:
            module.solve = lambda X, y, solve=module.solve: solve(X[:200], y[:200])
        return module

    monkeypatch.setattr(codegen, "compiled", compiled)
    status, text = command("run", "ols")
    which = "" if form == "production" else f"in {form} form, "
    assert (status, f"✗ {which}solve fails" in text, text.count("✗")) == (1, True, 1)


@pytest.mark.parametrize("formula", [r"\sum_{i=2}^n y_i^2", r"\sum_{i<j} y_i^2 y_j", r"\sum_i i y_i", "y_1 y"])
def test_a_formula_that_turns_on_the_order_is_not_failed_for_it(formula):
    d = derive.Derivation("Order", given=["y: n"])
    d.export("value", d.step(f"{formula} = {formula}", "It is what it is."), "The value")
    module = {}
    exec(derive.generate(d), module)
    report = derive.audit_solver(module["value"], d, role="value")
    assert report.passed, str(report)
