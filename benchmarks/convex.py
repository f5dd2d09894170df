"""Problems beyond quadratics and their peers, for `python -m benchmarks`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse, special
from sklearn import linear_model
from sklearn.svm import LinearSVC

import derive
import numeric
from benchmarks.solvers import Case, regression, scattered

DATA = ["X: n x p", "y: n"]


def generated(objective: str, over: str = "w", given: Sequence[str] = DATA, subject_to: Sequence[str] = ()) -> Any:
    module = {"__name__": "generated_solver"}
    exec(derive.generate(derive.minimize(objective, over, given, subject_to)), module)
    return module["solve"]


def fitted(model: Any, X: Any, y: Any) -> Callable[[], Any]:
    return lambda: np.squeeze(model.fit(X, y).coef_).T


def labels(scores: Any) -> Any:
    return np.where(np.random.default_rng(3).random(len(scores)) < special.expit(2 * scores / scores.std()), 1.0, -1.0)


def logistic(X: Any, scores: Any) -> Case:
    y, model = labels(scores), partial(linear_model.LogisticRegression, fit_intercept=False, tol=1e-10, max_iter=10_000)
    names = ("newton-cg" if sparse.issparse(X) else "newton-cholesky", "lbfgs")
    peers = {name: fitted(model(solver=name), X, y) for name in names}
    return Case(partial(numeric.logistic.solve, X, y, 0.5), peers, X)


def svm(X: Any, scores: Any) -> Case:
    y, model = labels(scores), LinearSVC(loss="hinge", intercept_scaling=10, random_state=0)
    return Case(lambda: numeric.svm.solve(X, y, 1.0)[0], {"LinearSVC": fitted(model, X, y)}, X)


def poisson(X: Any, scores: Any) -> Case:
    y = np.random.default_rng(3).poisson(np.exp(scores / scores.std())).astype(float)
    model = linear_model.PoissonRegressor(alpha=0, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    solve = generated(r"\sum_i (e^{x_i^T w} - y_i x_i^T w)")
    return Case(partial(solve, X, y), {"newton-cholesky": fitted(model, X, y)}, X)


def softmax(X: Any, scores: Any) -> Case:
    classes = (scores / scores.std() + np.random.default_rng(3).gumbel(size=scores.shape)).argmax(axis=1)
    solve = generated(r"\sum_i logsumexp(W^T x_i) - tr(Y^T X W) + \|W\|_F^2/2", "W", ["X: n x p", "Y: n x k"])
    model = partial(linear_model.LogisticRegression, fit_intercept=False, tol=1e-10, max_iter=10_000)
    peers = {name: fitted(model(solver=name), X, classes) for name in ("newton-cholesky", "lbfgs")}
    return Case(partial(solve, X, np.eye(scores.shape[1])[classes]), peers, X)


def nonnegative(X: Any, y: Any) -> Case:
    solve = generated(r"\|y - Xw\|^2", subject_to=[r"w \ge 0"])
    return Case(partial(solve, X, y), {"nnls": lambda: optimize.nnls(X, y)[0]}, X)


def elastic_net(X: Any, y: Any) -> Case:
    solve = generated(r"\frac{1}{2n}\|y - Xw\|^2 + \frac{1}{8}\|w\|_1 + \frac{1}{16}\|w\|^2")
    model = linear_model.ElasticNet(0.25, fit_intercept=False, tol=1e-10, max_iter=100_000)
    return Case(partial(solve, X, y), {"ElasticNet": fitted(model, X, y)}, X)


def median(X: Any, y: Any) -> Case:
    model = linear_model.QuantileRegressor(alpha=0, fit_intercept=False)
    return Case(partial(generated(r"\|y - Xw\|_1"), X, y), {"QuantileRegressor": fitted(model, X, y)}, X)


def sylvester(X: Any, Y: Any) -> Case:
    L = np.diff(np.eye(Y.shape[1]), axis=1)
    solve = generated(r"\|Y - XW\|_F^2 + \|WL\|_F^2", "W", ["X: n x p", "Y: n x m", "L: m x k"])
    peers = {"solve_sylvester": lambda: linalg.solve_sylvester(X.T @ X, L @ L.T, X.T @ Y)}
    return Case(partial(solve, X, Y, L), peers, X)


def gaussian(X: Any, _: Any) -> Case:
    return Case(lambda: numeric.gaussian.solve(X)[1], {"cov": lambda: np.cov(X, rowvar=False, bias=True)}, X)


CASES: dict[str, Callable[[], Case]] = {
    "`logistic`, 500×10": lambda: logistic(*regression(500, 10, 0.5)),
    "`logistic`, 100,000×100": lambda: logistic(*regression(100_000, 100, 0.9)),
    "`logistic`, 1,000,000×100": lambda: logistic(*regression(1_000_000, 100, 0.9)),
    "`logistic`, 20,000×500": lambda: logistic(*regression(20_000, 500, 0.9)),
    "`logistic`, sparse 50,000×5,000": lambda: logistic(*scattered(50_000, 5000, 0.002)),
    "Poisson, 100,000×50": lambda: poisson(*regression(100_000, 50, 0.9)),
    "Softmax, 20,000×50, 5 classes": lambda: softmax(*regression(20_000, 50, 0.5, sides=(5,))),
    "`svm`, 500×10": lambda: svm(*regression(500, 10, 0.5)),
    "`svm`, 20,000×50": lambda: svm(*regression(20_000, 50, 0.9)),
    "`svm`, 200,000×50": lambda: svm(*regression(200_000, 50, 0.9)),
    "Nonnegative, 20,000×200": lambda: nonnegative(*regression(20_000, 200, 0.5)),
    "Elastic net, 20,000×100": lambda: elastic_net(*regression(20_000, 100, 0.9)),
    "Elastic net, 300×3,000": lambda: elastic_net(*regression(300, 3000, 0.5)),
    "Absolute deviations, 5,000×20": lambda: median(*regression(5000, 20, 0.5)),
    "Sylvester, 1,000×400, 300 tasks": lambda: sylvester(*regression(1000, 400, 0.5, sides=(300,))),
    "`gaussian`, 1,000,000×10": lambda: gaussian(*regression(1_000_000, 10, 0.5, shift=5)),
}
