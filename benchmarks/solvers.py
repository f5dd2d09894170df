"""The solvers' time as a ratio to their peers' and to one Gram product, and their extra memory.

    python benchmarks/solvers.py [WORD ...]      only the cases whose names hold one of the words

Runs are interleaved, and the least time of each is taken. A ratio below 1 means that we are the faster.
"""

import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from numeric import ridge, tikhonov
from numeric.operators import difference_operator

Jobs = dict[str, Callable[[], np.ndarray]]
PEERS = ["Gram", "lstsq", "Ridge", "spsolve"]
ROUNDS = 3
SLOW = 1.0  # Seconds. A peer that takes longer is timed once.


class Benchmark(NamedTuple):
    jobs: Jobs
    size: int  # Of the data, in bytes.
    peer_is_accurate: bool = True


def dense_case(rows: int, columns: int, damping: float = 0.0, gap: float = 1.0) -> Benchmark:
    """The last column differs from the first by `gap` times noise."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    if gap != 1:
        X[:, -1] = X[:, 0] + gap * X[:, -1]
    y = X @ rng.standard_normal(columns) + rng.standard_normal(rows)
    jobs: Jobs = {
        "ours": lambda: ridge.solve(X, y, damping),
        "Ridge": lambda: Ridge(damping, fit_intercept=False).fit(X, y).coef_,
        "Gram": lambda: X.T @ X if rows >= columns else X @ X.T,
    }
    if not damping and X.nbytes < 1e9:
        jobs["lstsq"] = lambda: np.linalg.lstsq(X, y)[0]
    return Benchmark(jobs, X.nbytes, peer_is_accurate=gap > 1e-4)


def smoother_case(size: int) -> Benchmark:
    b = np.random.default_rng(0).standard_normal(size).cumsum()
    A, Gamma = sparse.eye_array(size, format="csr"), 40 * difference_operator(size, 2)
    jobs: Jobs = {
        "ours": lambda: tikhonov.solve(A, b, Gamma),
        "spsolve": lambda: spsolve((A.T @ A + Gamma.T @ Gamma).tocsc(), A.T @ b),
    }
    return Benchmark(jobs, b.nbytes + sum(part.data.nbytes + part.indices.nbytes for part in (A, Gamma)))


CASES = {
    "tall, 200,000×100": partial(dense_case, 200_000, 100),
    "ten times the rows, 2,000,000×100": partial(dense_case, 2_000_000, 100),
    "many columns, 20,000×1,000": partial(dense_case, 20_000, 1000),
    "thin, 1,000,000×5": partial(dense_case, 1_000_000, 5),
    "wide ridge, 500×20,000": partial(dense_case, 500, 20_000, damping=1.0),
    "small, 2,000×50": partial(dense_case, 2000, 50),
    "tiny, 50×5": partial(dense_case, 50, 5),
    "condition 1e3, 100,000×100": partial(dense_case, 100_000, 100, gap=2e-3),
    "condition 1e9, 100,000×100": partial(dense_case, 100_000, 100, gap=2e-9),
    "rank-deficient, 100,000×100": partial(dense_case, 100_000, 100, gap=0.0),
    "sparse smoother, 1,000,000": partial(smoother_case, 1_000_000),
}


def least_times(case: Benchmark) -> dict[str, float]:
    times, answers = dict.fromkeys(case.jobs, np.inf), {}
    for turn in range(ROUNDS if case.size > 1e7 else 100):
        for name, job in case.jobs.items():
            if turn == 0 or name == "ours" or times[name] < SLOW:
                start = time.perf_counter()
                answers[name] = job()
                times[name] = min(times[name], time.perf_counter() - start)
    if case.peer_is_accurate:
        np.testing.assert_allclose(answers["ours"], answers.get("Ridge", answers.get("spsolve")), rtol=1e-6, atol=1e-6)
    return times


def extra_memory(case: Benchmark) -> int:
    tracemalloc.start()
    case.jobs["ours"]()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(words: list[str]) -> None:
    warnings.simplefilter("ignore")  # The singular cases warn, as they should.
    print("| Case | Threads | Time, ms |", " | ".join(f"÷ {peer}" for peer in PEERS), "| Extra memory ÷ data |")
    print("|---|" + "---:|" * (len(PEERS) + 3))
    for name, make in CASES.items():
        if words and not any(word in name for word in words):
            continue
        case = make()
        memory = extra_memory(case) / case.size
        for threads in (1, 2):
            with threadpool_limits(threads):
                times = least_times(case)
            ratios = " | ".join(f"{times['ours'] / times[peer]:.2f}" if peer in times else "" for peer in PEERS)
            print(f"| {name} | {threads} | {1000 * times['ours']:.1f} | {ratios} | {memory:.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
