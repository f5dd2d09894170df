"""The lasso, LARS and the ridge path beside scikit-learn: `python benchmarks/paths.py` prints a Markdown table.

One BLAS thread, process time, interleaved runs, the least of three. The answers must agree.
"""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import signal, sparse
from sklearn.linear_model import Lasso, RidgeCV, lars_path
from threadpoolctl import threadpool_limits

from numeric import lars, lasso, ridge

Array = NDArray[np.float64]
Job = Callable[[], Array]


def correlated(n: int, p: int, neighbours: float) -> tuple[Array, Array]:
    """Each column has this correlation with the next, and 50 of them make y."""
    rng = np.random.default_rng(1)
    X = signal.lfilter([np.sqrt(1 - neighbours**2)], [1, -neighbours], rng.standard_normal((n, p)))
    return np.asfortranarray(X), X[:, :: p // 50] @ rng.standard_normal(50) + rng.standard_normal(n)


def scattered(n: int, p: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(1)
    X = sparse.random_array((n, p), density=1e-3, rng=rng, format="csr")
    return X, X[:, :200] @ rng.standard_normal(200) + 0.1 * rng.standard_normal(n)


def lasso_jobs(X: Array, y: Array, share: float) -> tuple[Job, Job]:
    alpha = share * np.abs(X.T @ y).max()
    peer = Lasso(alpha / len(y), fit_intercept=False, tol=1e-8, max_iter=100_000)
    return lambda: lasso.solve(X, y, alpha), lambda: peer.fit(X, y).coef_


def lars_jobs(X: Array, y: Array) -> tuple[Job, Job]:
    return lambda: lars.path(X, y)[1][:30], lambda: lars_path(X, y, method="lasso", max_iter=10_000)[2].T[:30]


def ridge_jobs(X: Array, y: Array) -> tuple[Job, Job]:
    lambdas = np.logspace(-2, 4, 100)
    peer = RidgeCV(lambdas, fit_intercept=False, store_cv_results=True)
    return lambda: ridge.path(X, y, lambdas)[1], lambda: peer.fit(X, y).cv_results_.mean(axis=0)


CASES: dict[str, Callable[[], tuple[Job, Job]]] = {
    "lasso, 500×5,000, correlation 0.9, α = 0.1 α_max": lambda: lasso_jobs(*correlated(500, 5000, 0.9), 0.1),
    "lasso, the same at α = 0.01 α_max": lambda: lasso_jobs(*correlated(500, 5000, 0.9), 0.01),
    "lasso, 500×5,000, independent columns, α = 0.1 α_max": lambda: lasso_jobs(*correlated(500, 5000, 0), 0.1),
    "lasso, 20,000×100, correlation 0.9, α = 0.01 α_max": lambda: lasso_jobs(*correlated(20_000, 100, 0.9), 0.01),
    "lasso, sparse 20,000×50,000, α = 0.1 α_max": lambda: lasso_jobs(*scattered(20_000, 50_000), 0.1),
    "lasso, the same at α = 0.02 α_max": lambda: lasso_jobs(*scattered(20_000, 50_000), 0.02),
    "LARS path, 200×1,000": lambda: lars_jobs(*correlated(200, 1000, 0.9)),
    "LARS path, 5,000×100": lambda: lars_jobs(*correlated(5000, 100, 0.9)),
    "ridge path, 100 λ, 20,000×100": lambda: ridge_jobs(*correlated(20_000, 100, 0)),
    "ridge path, the same with correlation 0.99": lambda: ridge_jobs(*correlated(20_000, 100, 0.99)),
    "ridge path, 100 λ, 500×5,000": lambda: ridge_jobs(*correlated(500, 5000, 0)),
}


def timed(job: Job) -> tuple[float, Array]:
    start = time.process_time()
    answer = job()
    return time.process_time() - start, answer


def main() -> None:
    print("| Job | Ours (ms) | scikit-learn (ms) | Speed-up |\n|---|---:|---:|---:|")
    for name, make in CASES.items():
        jobs = make()
        with threadpool_limits(1):
            rounds = [[timed(job) for job in jobs] for _ in range(3)]
        (_, ours), (_, theirs) = rounds[0]
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max(), err_msg=name)
        best, peer = (min(run[side][0] for run in rounds) for side in (0, 1))
        print(f"| {name} | {1e3 * best:,.0f} | {1e3 * peer:,.0f} | {peer / best:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
