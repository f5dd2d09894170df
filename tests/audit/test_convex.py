"""Right solvers of convex problems pass, and each wrong one gets the fitting finding."""

from functools import cache

import numpy as np
import pytest
from scipy import linalg, optimize, special

import derive
from derive.audit.engine import REFUSAL, Bench
from derive.audit.judging import Standard
from derive.audit.thoroughness import Thoroughness

FEW = Thoroughness(3, (), (), 0, is_exhaustive=False)
TABLE, LABELS = ["X: n x p", "y: n", "w: p"], "y_i^2 = 1"
PROBLEMS = {
    "logistic": (
        r"\sum_i \log(1 + e^{-y_i (x_i^T w + b)}) + \lambda \|w\|^2",
        ["w", "b"],
        [*TABLE, LABELS, "lambda >= 0"],
    ),
    "slopes": (r"\sum_i \log(1 + e^{-y_i x_i^T w}) + \lambda \|w\|^2", "w", [*TABLE, LABELS, "lambda > 0"]),
    "svm": (r"\frac12 \|w\|^2 + C \sum_i \max(0, 1 - y_i x_i^T w)", "w", [*TABLE, LABELS, "C > 0"]),
    "nonnegative": (r"\|y - Xw\|^2", "w", TABLE, ["w >= 0"]),
    "gaussian": (
        r"n \log\det\Sigma + \sum_i (x_i - \mu)^T \Sigma^{-1} (x_i - \mu)",
        ["mu", "Sigma"],
        ["X: n x k", "mu: k", "Sigma: k x k", r"\Sigma \succ 0"],
    ),
    "sylvester": (
        r"\|Y - XW\|_F^2 + \|W L\|_F^2",
        "W",
        ["X: n x p", "Y: n x m", "L: m x m", "W: p x m"],
    ),
}


@cache
def bench(name):
    objective, over, given, *constraints = PROBLEMS[name]
    derivation = derive.Derivation(name, given=given)
    derivation.minimize(objective, over, *constraints, function=None)
    made = Bench(derivation, "solve", FEW)
    made.drawer.contract.most_trials = 3
    return made


def audit(function, name):
    return bench(name).report(function, "solve", Standard())


def separates(margins):
    """Whether some direction raises a margin and lowers none."""
    margins = linalg.orth(margins / np.maximum(np.abs(margins).max(axis=0), 1e-300))
    return optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1)).fun < -1e-7


def logistic(X, y, lambda_, on_intercept=0.0, tolerance=1e-12, refuses=True):
    A = y[:, None] * np.column_stack([X, np.ones(len(X))])
    if refuses and separates(A[:, -1:] if lambda_ else A):
        raise ValueError("the classes are separable")
    penalty, z = 2 * np.append(np.full(X.shape[1], lambda_), on_intercept), np.zeros(A.shape[1])

    def cost(z):
        return np.logaddexp(0, -A @ z).sum() + penalty @ z**2 / 2

    for _ in range(100):
        miss = special.expit(-A @ z)
        H = (A.T * (miss * special.expit(A @ z))) @ A + np.diag(penalty)
        units = 1 / np.sqrt(np.where(H.diagonal() > 0, H.diagonal(), 1))
        step = units * np.linalg.lstsq(H * np.outer(units, units), units * (A.T @ miss - penalty * z))[0]
        while cost(z + step) > cost(z) * (1 + 1e-12):
            step /= 2
        z += step
        if np.abs(A @ step).max() < tolerance:
            break
    return z[:-1], z[-1]


def squared_hinge(X, y, C):
    """Its dual is nonnegative least squares."""
    A, root = y[:, None] * X.astype(float), np.sqrt(2 * C)
    stacked, target = np.vstack([A.T, np.eye(len(X)) / root]), np.append(np.zeros(X.shape[1]), np.full(len(X), root))
    return A.T @ optimize.nnls(stacked, target)[0]


def nonnegative(X, y):
    lengths = np.maximum(np.linalg.norm(X.astype(float), axis=0), 1e-300)
    return optimize.nnls(X / lengths, y)[0] / lengths


class ConvergenceError(ValueError):
    pass


def gives_up_on_timestamps(X, y):
    if X.dtype == float and 1.7e9 < X.max() < 4e9:
        raise ConvergenceError
    return nonnegative(X, y)


def gaussian(X, lost=0, refuses=True):
    centred = X - X.mean(axis=0)
    if refuses and np.linalg.matrix_rank(centred / np.maximum(np.abs(centred).max(axis=0), 1e-300), 1e-11) < X.shape[1]:
        raise ValueError("the covariance is singular")
    return X.mean(axis=0), centred.T @ centred / (len(X) - lost)


def sylvester(X, Y, L):
    (_, p), m = X.shape, len(L)
    A = np.vstack([np.kron(X, np.eye(m)), np.kron(np.eye(p), L.T)])
    return np.linalg.lstsq(A, np.append(Y, np.zeros(p * m)), rcond=1e-15)[0].reshape(p, m)


@pytest.mark.parametrize("function", [logistic, nonnegative, gaussian, sylvester])
def test_a_right_solver_passes(function):
    report = audit(function, function.__name__)
    assert report.passed, str(report)
    assert {"timestamps", "mixed units", "collinear"} <= set(report.kinds)
    assert (REFUSAL in [check.name for check in report.checks]) == (function in (logistic, gaussian))


NO_OPTIMUM = "answers where there is no optimum"
WRONG = {
    "a lost 2": (lambda X, y, lam: logistic(X, y, lam / 2), "logistic", "wrong formula (matches logistic with λ/2)"),
    "a penalised intercept": (
        lambda X, y, lam: logistic(X, y, lam, on_intercept=lam),
        "logistic",
        "wrong formula (penalises b too)",
    ),
    "an early stop": (lambda X, y, lam: logistic(X, y, lam, tolerance=0.03), "logistic", "loses digits"),
    "a large number": (lambda X, y, lam: logistic(X, y, lam, refuses=False), "logistic", NO_OPTIMUM),
    "clipping": (lambda X, y: np.linalg.lstsq(X, y)[0].clip(0), "nonnegative", "wrong formula"),
    "an intercept": (lambda *data: logistic(*data, refuses=False)[0], "slopes", "wrong formula (fits an intercept)"),
    "giving up": (gives_up_on_timestamps, "nonnegative", "raises"),
    "the squared hinge": (squared_hinge, "svm", "wrong formula (squares the hinge)"),
    "n − 1": (lambda X: gaussian(X, lost=1), "gaussian", "wrong formula (divides by n − 1 where Σ divides by n)"),
    "a singular covariance": (lambda X: gaussian(X, refuses=False), "gaussian", NO_OPTIMUM),
    "a transposed side": (
        lambda X, Y, L: sylvester(X, Y, L.T),
        "sylvester",
        "wrong formula (matches sylvester with Lᵀ)",
    ),
}


@pytest.mark.parametrize("slip", WRONG)
def test_a_wrong_solver_gets_the_fitting_finding(slip):
    function, name, finding = WRONG[slip]
    assert audit(function, name).summary == f"solve fails: {finding}"
