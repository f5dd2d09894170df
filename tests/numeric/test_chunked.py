"""The shipped solvers on Dask arrays, on a real cluster over loopback."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

from numeric import logistic, mle, ols, ridge
from numeric.routines.blocks import Block

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(cluster):
    with dask.config.set(scheduler=cluster):
        yield cluster


def test_hard_data_keep_their_digits(on_cluster, design, rng, exact):
    X, y = design(60, 4), rng.standard_normal(60)
    truth = exact([Block(X, y)], 4)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        w, sigma2 = mle.solve(da.from_array(X, chunks=(25, 4)), da.from_array(y, chunks=40))
    assert_allclose([*w, sigma2], [*truth.w, truth.minimum / 60], rtol=1e-14)
    assert any(f"rank {truth.rank} " in str(warning.message) for warning in caught) == (truth.rank < 4)


def test_the_work_runs_on_the_workers(on_cluster, rng):
    def only_on_a_worker(chunk):
        distributed.get_worker()
        return chunk

    X, y = rng.standard_normal((2, 50, 3))
    chunked = da.from_array(X, chunks=(4, 3)).map_blocks(only_on_a_worker, meta=X[:0])
    assert_allclose(ridge.solve(chunked, y, 0.5), ridge.solve(X, y, 0.5), rtol=1e-15)
    assert_allclose(mle.covariance(chunked, 2.0), mle.covariance(X, 2.0), rtol=1e-15)


@pytest.mark.parametrize("name", ["X", "y"])
def test_nan_in_one_chunk_is_refused_by_name(on_cluster, rng, name):
    data = {"X": rng.random((30, 2)), "y": rng.random(30)}
    data[name][17] = np.nan
    with pytest.raises(ValueError, match=f"{name} must be finite"):
        ols.solve(*(da.from_array(array, chunks=10) for array in data.values()))


@pytest.mark.filterwarnings("ignore:the minimiser is not unique")
@pytest.mark.parametrize(("gap", "most"), [(1, 2), (1e-9, 6), (0, 8)])
def test_a_few_passes_suffice(rng, gap, most):
    made, x = [], rng.standard_normal((40_000, 3))
    x[:, 2] = x[:, 0] + gap * x[:, 2]
    X = da.from_array(x, chunks=(10_000, 3)).map_blocks(lambda chunk: made.append(1) or chunk, meta=x[:0])
    with dask.config.set(scheduler="synchronous"):
        ols.solve(X, X.sum(axis=1) + rng.standard_normal(len(x)))
    assert 2 <= len(made) / 4 <= most


def test_chunks_as_people_have_them(rng):
    """Integers, split by columns too, with sizes that a filter has made unknown and a chunk that it has emptied."""
    X, y, keep = rng.integers(0, 10**6, (40, 3), np.int32), rng.random((40, 1)), np.arange(40) >= 12
    chunked = da.from_array(X, chunks=(10, 2))[da.from_array(keep, chunks=10)]
    assert_allclose(ols.solve(chunked, y[keep]), ols.solve(X[keep], y[keep]), rtol=1e-15)
    assert np.isnan(chunked.shape[0])
    assert_allclose(ols.solve(X, da.from_array(y, chunks=7)), ols.solve(X, y), rtol=1e-15)


def test_wide_chunks(rng):
    X, y = rng.standard_normal((6, 70)), rng.standard_normal(6)
    assert_allclose(ridge.solve(da.from_array(X, chunks=(2, 70)), y, 0.5), ridge.solve(X, y, 0.5), rtol=1e-14)


def test_the_ridge_path_computes_a_chunked_array(rng):
    X, y = rng.standard_normal((20, 3)), rng.standard_normal(20)
    chunked = ridge.path(da.from_array(X, chunks=(5, 3)), da.from_array(y, chunks=5), [1.0, 2.0])
    assert_allclose(chunked[1], ridge.path(X, y, [1.0, 2.0])[1])


def test_dask_is_not_imported_for_those_who_do_not_use_it():
    code = "import sys; from numeric import ols; ols.solve([[1.0]], [2.0]); print('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_logistic_regression_on_the_workers(on_cluster, rng):
    X, y = np.add(rng.standard_normal((60, 2)), [1.7e9, 0]), rng.choice([-1, 1], 60)
    found = logistic.solve_intercept(da.from_array(X, chunks=(30, 2)), da.from_array(y, chunks=25), 0.5)
    assert_allclose(np.append(*found), np.append(*logistic.solve_intercept(X, y, 0.5)), rtol=1e-14)
