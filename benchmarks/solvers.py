"""Linear problems and their peers, for `python -m benchmarks`."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, signal, sparse
from scipy.sparse.linalg import lsqr
from sklearn.linear_model import Lasso, Ridge, RidgeCV, lars_path

import derive
import numeric
from numeric.operators import difference_operator

Job = Callable[[], Any]


class Case(NamedTuple):
    ours: Job
    peers: dict[str, Job]
    data: Any  # The largest argument, against which memory is measured.


def regression(n: int, p: int, neighbours: float = 0, shift: float = 0, sides: tuple[int, ...] = ()) -> tuple[Any, Any]:
    """Each column has this correlation with the next, and this mean."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((n, p))
    if neighbours:
        X = signal.lfilter([np.sqrt(1 - neighbours**2)], [1, -neighbours], X)
    X += shift
    return X, X @ rng.standard_normal((p, *sides)) + rng.standard_normal((n, *sides))


def nearly_dependent(gap: float) -> tuple[Any, Any]:
    X, y = regression(100_000, 100)
    X[:, -1] = X[:, 0] + gap * X[:, -1]
    return X, y


def few_causes(n: int, p: int) -> tuple[Any, Any]:
    X, rng = np.asfortranarray(regression(n, p, 0.9)[0]), np.random.default_rng(2)
    return X, X[:, :: p // 50] @ rng.standard_normal(50) + rng.standard_normal(n)


def scattered(n: int, p: int, density: float) -> tuple[Any, Any]:
    rng = np.random.default_rng(1)
    X = sparse.random_array((n, p), density=density, rng=rng, format="csr")
    return X, X[:, :200] @ rng.standard_normal(200) + 0.1 * rng.standard_normal(n)


def plain_ridge(X: Any, y: Any, penalty: float = 0.0, **fit: Any) -> Any:
    return Ridge(penalty, fit_intercept=False, tol=1e-12).fit(X, y, **fit).coef_.T


def least_squares(X: Any, y: Any) -> Case:
    peers = {"Ridge": partial(plain_ridge, X, y)} | (
        {"lstsq": lambda: np.linalg.lstsq(X, y)[0]} if X.size <= 1e7 else {}
    )
    return Case(partial(numeric.ols.solve, X, y), peers, X)


def data_frame(X: Any, y: Any) -> Case:
    pandas = import_module("pandas")
    return least_squares(pandas.DataFrame(X), pandas.Series(y))._replace(data=X)


def in_chunks(X: Any, y: Any) -> Case:
    arrays = import_module("dask.array")
    A, b = arrays.from_array(X, (100_000, -1)), arrays.from_array(y, 100_000)
    return Case(partial(numeric.ols.solve, A, b), {"Dask's lstsq": lambda: arrays.linalg.lstsq(A, b)[0].compute()}, X)


def ridge(X: Any, y: Any) -> Case:
    return Case(partial(numeric.ridge.solve, X, y, 1.0), {"Ridge": partial(plain_ridge, X, y, 1.0)}, X)


def intercept(X: Any, y: Any) -> Case:
    return Case(
        lambda: numeric.intercept.solve_ridge(X, y, 1.0)[0], {"Ridge": lambda: Ridge(1.0, tol=1e-12).fit(X, y).coef_}, X
    )


def weighted(X: Any, y: Any) -> Case:
    W = np.random.default_rng(2).lognormal(size=len(y))
    return Case(partial(numeric.weighted.solve, X, y, W), {"Ridge": partial(plain_ridge, X, y, sample_weight=W)}, X)


def generalised(X: Any, y: Any) -> Case:
    Sigma = linalg.toeplitz(0.8 ** np.arange(len(y)) + 1e-3)

    def whitened() -> Any:
        both = linalg.solve_triangular(linalg.cholesky(Sigma, lower=True), np.column_stack([X, y]), lower=True)
        return np.linalg.lstsq(both[:, :-1], both[:, -1])[0]

    return Case(partial(numeric.weighted.solve_generalised, X, y, Sigma), {"whitening": whitened}, Sigma)


def variance(X: Any, y: Any) -> Case:
    def peer() -> Any:
        return np.mean((y - X @ plain_ridge(X, y)) ** 2)

    return Case(lambda: numeric.mle.solve(X, y)[1], {"Ridge": peer}, X)


def covariance(X: Any, _: Any) -> Case:
    return Case(partial(numeric.mle.covariance, X, 1.0), {"inv": lambda: np.linalg.inv(X.T @ X)}, X)


def posterior(X: Any, y: Any) -> Case:
    return Case(partial(numeric.map.solve, X, y, 0.3, 0.7), {"Ridge": partial(plain_ridge, X, y, 0.6 / 0.7)}, X)


def full_prior(X: Any, y: Any) -> Case:
    S, mean = linalg.toeplitz(0.8 ** np.arange(X.shape[1])), np.ones(X.shape[1])

    def peer() -> Any:
        precision = linalg.inv(S)
        return linalg.solve(X.T @ X / 0.3 + precision, y @ X / 0.3 + precision @ mean, assume_a="pos")

    return Case(partial(numeric.map.solve_general, X, y, 0.3, mean, S), {"solve": peer}, X)


def posterior_covariance(X: Any, _: Any) -> Case:
    S = linalg.toeplitz(0.8 ** np.arange(X.shape[1]))
    peers = {"inv": lambda: np.linalg.inv(X.T @ X / 0.3 + np.linalg.inv(S))}
    return Case(partial(numeric.map.covariance, X, 0.3, S), peers, X)


def tikhonov(A: Any, b: Any) -> Case:
    Gamma = difference_operator(A.shape[1], 2).toarray()
    peers = {"solve": lambda: linalg.solve(A.T @ A + Gamma.T @ Gamma, b @ A, assume_a="pos")}
    return Case(partial(numeric.tikhonov.solve, A, b, Gamma), peers, A)


def marquardt(J: Any, r: Any) -> Case:
    return Case(partial(numeric.levenberg_marquardt.solve, J, r, 0.1), {"Ridge": lambda: plain_ridge(J, -r, 0.1)}, J)


def descent(X: Any, y: Any) -> Case:
    peers = {"lsqr": lambda: lsqr(X, y, atol=1e-14, btol=1e-14)[0]}
    return Case(partial(numeric.gradient_descent.solve, X, y), peers, X)


def exported_gradient(X: Any, y: Any) -> Case:
    w = np.ones(X.shape[1])
    return Case(partial(numeric.gradient_descent.gradient, X, y, w), {"NumPy": lambda: 2 * (X.T @ (X @ w - y))}, X)


def constrained(X: Any, y: Any) -> Case:
    C, d = regression(5, X.shape[1], shift=1)
    given, module = ["X: n x p", "y: n", "C: k x p", "d: k"], {"__name__": "generated_solver"}
    exec(derive.generate(derive.minimize("||y - X w||^2", "w", given, ["C w = d"])), module)

    def peer() -> Any:
        return linalg.solve(np.block([[X.T @ X, C.T], [C, np.zeros((5, 5))]]), np.append(y @ X, d))[:-5]

    return Case(partial(module["solve"], X, y, C, d), {"solve": peer}, X)


def factorisation(V: Any, Y: Any) -> Case:
    Y = np.ascontiguousarray(Y.T)
    peers = {"Ridge": lambda: plain_ridge(V, Y.T, 1.0).T}
    return Case(partial(numeric.matrix_factorisation.solve, Y, V, 1.0), peers, Y)


def smoother(n: int) -> Case:
    y, D = np.random.default_rng(0).standard_normal(n).cumsum(), difference_operator(n, 2)

    def banded() -> Any:
        G = 1600 * (D.T @ D)
        return linalg.solveh_banded([np.pad(G.diagonal(k), (k, 0)) + (k == 0) for k in (2, 1, 0)], y)

    return Case(partial(numeric.smoothing.solve, y, D, 1600.0), {"solveh_banded": banded}, D)


def ridge_path(X: Any, y: Any) -> Case:
    lambdas = np.logspace(-2, 4, 100)
    peer = RidgeCV(lambdas, fit_intercept=False, store_cv_results=True)
    peers = {"RidgeCV": lambda: peer.fit(X, y).cv_results_.mean(axis=0)}
    return Case(lambda: numeric.ridge.path(X, y, lambdas)[1], peers, X)


def lasso(X: Any, y: Any, share: float) -> Case:
    alpha = share * np.abs(X.T @ y).max()
    models = {"Lasso": Lasso(alpha / len(y), fit_intercept=False, tol=1e-8, max_iter=100_000)}
    if find_spec("celer") and not sparse.issparse(X):
        models["celer"] = import_module("celer").Lasso(alpha / len(y), fit_intercept=False, tol=1e-10)
    peers = {name: lambda model=model: model.fit(X, y).coef_ for name, model in models.items()}
    return Case(partial(numeric.lasso.solve, X, y, alpha), peers, X)


def lars(X: Any, y: Any) -> Case:
    peers = {"lars_path": lambda: lars_path(X, y, method="lasso", max_iter=10_000)[2].T[:30]}
    return Case(lambda: numeric.lars.path(X, y)[1][:30], peers, X)


CASES: dict[str, Callable[[], Case]] = {
    "`ols`, 442×10": lambda: least_squares(*regression(442, 10, 0.8)),
    "`ols`, 5,000×50": lambda: least_squares(*regression(5000, 50, 0.9)),
    "`ols`, 200,000×100": lambda: least_squares(*regression(200_000, 100)),
    "`ols`, 2,000,000×100": lambda: least_squares(*regression(2_000_000, 100)),
    "`ols`, 20,000×1,000": lambda: least_squares(*regression(20_000, 1000, 0.9)),
    "`ols`, 1,000,000×5": lambda: least_squares(*regression(1_000_000, 5)),
    "`ols`, uncentred 100,000×50": lambda: least_squares(*regression(100_000, 50, shift=50)),
    "`ols`, condition 10³, 100,000×100": lambda: least_squares(*nearly_dependent(2e-3)),
    "`ols`, condition 10⁹, 100,000×100": lambda: least_squares(*nearly_dependent(2e-9)),
    "`ols`, rank-deficient 100,000×100": lambda: least_squares(*nearly_dependent(0)),
    "`ols`, 20,000×100, 200 right-hand sides": lambda: least_squares(*regression(20_000, 100, 0.5, sides=(200,))),
    "`ols`, a DataFrame, 100,000×30": lambda: data_frame(*regression(100_000, 30, 0.5)),
    "`ols`, Dask, 2,000,000×20": lambda: in_chunks(*regression(2_000_000, 20)),
    "`ridge`, 500×20,000": lambda: ridge(*regression(500, 20_000)),
    "`ridge`, sparse 50,000×5,000": lambda: ridge(*scattered(50_000, 5000, 0.002)),
    "`ridge`, sparse 20,000×200,000": lambda: ridge(*scattered(20_000, 200_000, 0.0002)),
    "`intercept`, 100,000×100": lambda: intercept(*regression(100_000, 100, shift=5)),
    "`intercept`, 300×10,000": lambda: intercept(*regression(300, 10_000, shift=5)),
    "`intercept`, sparse 50,000×5,000": lambda: intercept(*scattered(50_000, 5000, 0.002)),
    "`weighted`, 100,000×100": lambda: weighted(*regression(100_000, 100)),
    "`weighted`, a full Σ, 2,000×20": lambda: generalised(*regression(2000, 20)),
    "`mle`, 100,000×40": lambda: variance(*regression(100_000, 40, 0.5)),
    "`mle.covariance`, 100,000×100": lambda: covariance(*regression(100_000, 100, 0.9)),
    "`mle.covariance`, 5,000×600": lambda: covariance(*regression(5000, 600, 0.5)),
    "`map`, 50,000×200": lambda: posterior(*regression(50_000, 200, 0.5)),
    "`map`, a full prior, 50,000×200": lambda: full_prior(*regression(50_000, 200, 0.5)),
    "`map.covariance`, 3,000×35": lambda: posterior_covariance(*regression(3000, 35)),
    "`tikhonov`, 120×6": lambda: tikhonov(*regression(120, 6)),
    "`tikhonov`, 3,000×1,000": lambda: tikhonov(*regression(3000, 1000, 0.5)),
    "`levenberg_marquardt`, 1,000×8": lambda: marquardt(*regression(1000, 8, 0.9)),
    "`gradient_descent`, 20,000×100": lambda: descent(*regression(20_000, 100, 0.5)),
    "An exported gradient, 20,000×100": lambda: exported_gradient(*regression(20_000, 100)),
    "5 constraints, 50,000×200": lambda: constrained(*regression(50_000, 200, 0.5)),
    "`matrix_factorisation`, 5,000×2,000, rank 30": lambda: factorisation(*regression(2000, 30, sides=(5000,))),
    "`smoothing`, 1,000,000": lambda: smoother(1_000_000),
    "`ridge.path`, 100 λ, 20,000×100": lambda: ridge_path(*regression(20_000, 100)),
    "`ridge.path`, 100 λ, 500×5,000": lambda: ridge_path(*regression(500, 5000)),
    "`ridge.path`, 100 λ, uncentred 200×3,000": lambda: ridge_path(*regression(200, 3000, 0.5, shift=5)),
    "`lasso`, 500×5,000": lambda: lasso(*few_causes(500, 5000), 0.05),
    "`lasso`, 20,000×100": lambda: lasso(*few_causes(20_000, 100), 0.01),
    "`lasso`, sparse 600×1,500": lambda: lasso(*scattered(600, 1500, 0.02), 0.05),
    "`lasso`, sparse 20,000×50,000": lambda: lasso(*scattered(20_000, 50_000, 0.001), 0.02),
    "`lars.path`, 2,000×100": lambda: lars(*regression(2000, 100, 0.5)),
    "`lars.path`, 200×1,000": lambda: lars(*few_causes(200, 1000)),
}
