"""The shipped solvers on Dask arrays several times larger than all the workers' memory.

    python benchmarks/beyond_memory.py

Chunks are made on demand from small integers, so that the exact answer is known. Time is given as a ratio to one
Gram product over the same chunks on the same cluster, which includes making them.
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from distributed.diagnostics import MemorySampler

from numeric import mle, ols, ridge

WORKERS, MEMORY_LIMIT = 2, 300e6
CHUNKS, ROWS, COLUMNS = 100, 50_000, 50
TRUTH = np.arange(1.0, COLUMNS + 1)


def chunk(gap: float, block_id: tuple[int, int]) -> np.ndarray:
    """Each row comes twice. The last column differs from the first by `gap` times an integer."""
    half = np.random.default_rng(block_id[0]).integers(-128, 128, (ROWS // 2, COLUMNS), np.int8)
    X = np.concatenate([half, half], dtype=float)
    X[:, -1] = X[:, 0] + gap * X[:, -1]
    return X


def response(X: np.ndarray) -> np.ndarray:
    """Twin rows get residuals of +1 and −1, which no fit explains: w is TRUTH, and σ² is 1."""
    return X @ TRUTH + np.repeat([1.0, -1.0], ROWS // 2)


def data(gap: float) -> tuple[da.Array, da.Array]:
    X = da.map_blocks(chunk, gap, chunks=((ROWS,) * CHUNKS, (COLUMNS,)), meta=np.empty((0, 0)))
    return X, X.map_blocks(response, drop_axis=1, meta=np.empty(0))


def measured(client: Client, job: Callable[[], Any]) -> tuple[Any, float, int, float]:
    """The answer, the seconds, the passes over the data, and the workers' peak memory in bytes."""
    passes, sampler, start = [], MemorySampler(), time.perf_counter()

    def counted(*arguments: Any, **options: Any) -> Any:
        passes.append(1)
        return client.get(*arguments, **options)

    with dask.config.set(scheduler=counted), sampler.sample("job", interval=0.1):
        answer = job()
    return answer, time.perf_counter() - start, len(passes), max(size for _, size in sampler.samples["job"])


def report(client: Client) -> None:
    X, y = data(1.0)
    ols.solve(X[: 4 * ROWS], y[: 4 * ROWS])  # The workers import the solvers.
    shared = np.array([(TRUTH[0] + TRUTH[-1]) / 2, *TRUTH[1:-1], (TRUTH[0] + TRUTH[-1]) / 2])
    cases = {
        "ols": (lambda: ols.solve(X, y), TRUTH),
        "ridge, λ = 1e-12": (lambda: ridge.solve(X, y, 1e-12), TRUTH),
        "mle": (lambda: np.append(*mle.solve(X, y)), np.append(TRUTH, 1.0)),
        "ols, condition 1e9": (lambda: ols.solve(*data(2.0**-29)), TRUTH),
        "ols, rank-deficient": (lambda: ols.solve(*data(0.0)), shared),
    }
    grams = X.map_blocks(lambda part: part.T @ part, chunks=(COLUMNS, COLUMNS), meta=np.empty((0, 0)))
    floor = measured(client, lambda: grams.compute(optimize_graph=False))[1]
    print(f"{X.nbytes / 1e9:.1f} GB of data; {WORKERS} workers with {MEMORY_LIMIT / 1e9:.1f} GB each.\n")
    print("| Solver | Seconds | ÷ Gram | Passes | Peak memory of all workers, GB | Largest relative error |")
    print("|---|---:|---:|---:|---:|---:|")
    for name, (job, truth) in cases.items():
        answer, seconds, passes, peak = measured(client, job)
        error = np.abs(answer / truth - 1).max()
        print(f"| {name} | {seconds:.1f} | {seconds / floor:.1f} | {passes} | {peak / 1e9:.2f} | {error:.0e} |")


def main() -> None:
    warnings.filterwarnings("ignore", "the minimiser is not unique")
    with (
        tempfile.TemporaryDirectory() as spill,
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            local_directory=spill,
        ) as cluster,
        Client(cluster) as client,
    ):
        report(client)


if __name__ == "__main__":
    main()
