"""The property tests have teeth: each wrong solver is caught and named, and each right one passes."""

import numpy as np
import pytest

import derive
from numeric import lars, lasso, ridge

pytestmark = pytest.mark.slow


def stacked(X, y, Gamma):
    """Backward stable."""
    X = np.vstack([X, Gamma]).astype(float)
    return np.linalg.lstsq(X, np.concatenate([y, np.zeros(len(Gamma))]), rcond=1e-15)[0]


def stable_ols(X, y):
    return stacked(X, y, np.zeros((0, X.shape[1])))


def stable_ridge(X, y, lambda_):
    return stacked(X, y, np.sqrt(lambda_) * np.eye(X.shape[1]))


def unbiased(X, y):
    w = stable_ols(X, y)
    return w, np.sum((y - X @ w) ** 2) / (len(y) - len(w))


def centred(X, y, lambda_):
    return stable_ridge(X - X.mean(axis=0), y - y.mean(), lambda_)


def first_is_free(X, y, lambda_):
    return stacked(X, y, np.sqrt(lambda_) * np.eye(X.shape[1])[1:])


def normal_equations(X, y):
    X = X.astype(float)
    return np.linalg.solve(X.T @ X, X.T @ y)


def overwrites(X, y):
    w = stable_ols(X, y)
    y[:] = 7
    return w


def kinds(report):
    return [finding.kind for finding in report.findings]


@pytest.mark.parametrize(("function", "against"), [(stable_ols, "ols"), (stable_ridge, "ridge"), (stacked, "tikhonov")])
def test_a_backward_stable_solver_passes_and_shows_its_digits(function, against):
    report = derive.audit_solver(function, against)
    assert report.passed, str(report)
    assert max(sample.condition for sample in report.digits) > 1e8
    assert "condition number  inputs  digits kept  digits needed" in report.lines()


WRONG = {
    "a lost 2": (lambda X, y, lam: stable_ridge(X, y, lam / 2), "ridge", "matches ridge with λ/2"),
    "λ² for λ": (lambda X, y, lam: stable_ridge(X, y, lam**2), "ridge", "matches ridge with λ²"),
    "a mean for a sum": (lambda X, y, lam: stable_ridge(X, y, lam * len(y)), "ridge", "matches ridge with λ·n"),
    "n − p for n": (unbiased, "mle", "divides by n − p where σ² divides by n"),
    "an intercept": (centred, "ridge", "fits an intercept"),
    "a column of ones": (first_is_free, "ridge", "does not penalise the first coefficient"),
    "a scaled lasso": (lambda X, y, alpha: lasso.solve(X, y, alpha * len(y)), "lasso", "matches lasso with α·n"),
}


@pytest.mark.parametrize("slip", WRONG)
def test_a_neighbouring_problem_is_named(slip):
    function, against, says = WRONG[slip]
    (finding, *_) = derive.audit_solver(function, against).findings
    assert (finding.kind, finding.neighbour) == ("wrong formula", says)


def test_a_dropped_transpose_is_caught_even_where_the_shapes_allow_it():
    def solve(A, b, Gamma):
        if Gamma.shape[0] != Gamma.shape[1]:
            return stacked(A, b, Gamma)
        A, Gamma = A.astype(float), Gamma.astype(float)
        return np.linalg.pinv(A.T @ A + Gamma @ Gamma) @ A.T @ b

    assert "wrong formula" in kinds(derive.audit_solver(solve, "tikhonov"))


def test_a_solver_that_guesses_the_orientation_of_its_data_is_caught():
    def solve(X, y):
        return stable_ols(X.T if X.shape[1] == len(y) else X, y)

    assert "wrong formula" in kinds(derive.audit_solver(solve, "ols"))


def test_lost_digits_are_told_from_a_wrong_formula():
    report = derive.audit_solver(normal_equations, "ols")
    assert "loses digits" in kinds(report)
    assert "wrong formula" not in kinds(report)


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (lambda X, y: np.linalg.solve(X, y), "raises"),
        (lambda X, y: X @ stable_ols(X, y), "wrong shape"),
        (lambda X, y: None, "wrong shape"),
        (lambda X, y: stable_ols(X, y) * np.nan, "not finite"),
        (lambda X, y: np.linalg.pinv(X.T @ X) @ (X.T @ y), "integer input"),
        (overwrites, "changes its input"),
    ],
)
def test_a_breakdown_is_reported_as_such(function, kind):
    assert kind in kinds(derive.audit_solver(function, "ols"))


def test_the_smallest_failing_input_can_be_pasted_and_does_fail():
    def fit(X, y, lambda_):
        return stable_ridge(X, y, 2 * lambda_)

    (finding,) = derive.audit_solver(fit, "ridge").findings
    names = {"np": np, "fit": fit}
    exec(finding.example, names)
    data = names["X"], names["y"], names["lambda_"]
    assert names["X"].shape == (1, 1)
    assert fit(*data) != pytest.approx(ridge.solve(*data), rel=0.01)


def test_generated_code_is_held_to_more_than_stability():
    assert "loses digits" in kinds(derive.audit_solver(stable_ols, "ols", generated=True))


def test_an_early_stop_passes_only_with_fewer_digits_asked_for():
    def single(X, y, lambda_):
        return stable_ridge(X, y, lambda_) * (1 + 1e-7)

    assert kinds(derive.audit_solver(single, "ridge")) == ["loses digits"]
    derive.assert_solves(single, "ridge", digits=5)


def test_a_wrong_path_is_caught():
    def training_errors(X, y, lambdas):
        W, _ = ridge.path(X, y, lambdas)
        return W, np.mean((y - W @ X.T) ** 2, axis=1)

    def skips_a_knot(X, y):
        knots, W = lars.path(X, y)
        return (np.delete(knots, 1), np.delete(W, 1, axis=0)) if len(knots) > 2 else (knots, W)

    assert not derive.audit_solver(training_errors, "ridge", role="path")
    assert not derive.audit_solver(skips_a_knot, "lars", role="path")


def test_one_call_from_a_test_raises_with_the_whole_report():
    objective = derive.minimize("||x - v||^2 + ||x||^2", "x")
    derive.assert_solves(lambda v: v / 2, objective)
    with pytest.raises(AssertionError, match=r"(?s)returns 2x for x.*smallest failing input"):
        derive.assert_solves(lambda v: v * 1.0, objective)
