"""Whatever holds the numbers, every solver pairs the right rows and sees the values as given, or says why not."""

import tracemalloc
from collections import deque
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import numeric
from numeric import filter_factors, intercept, lars, lasso, matrix_factorisation, mle, ols, ridge, tikhonov, weighted
from numeric.reference import rational

da, dd, xr, dask = map(pytest.importorskip, ["dask.array", "dask.dataframe", "xarray", "dask"])

# Each gives the least-squares coefficients, on data that they fit exactly.
SOLVERS = {
    "ols": ols.solve,
    "ridge": lambda X, y: ridge.solve(X, y, 0),
    "ridge path": lambda X, y: ridge.path(X, y, [0])[0][0],
    "mle": lambda X, y: mle.solve(X, y)[0],
    "projection": numeric.projection.solve,
    "intercept": lambda X, y: intercept.solve(X, y)[0],
    "descent": numeric.gradient_descent.solve,
    "map": lambda X, y: numeric.map.solve(X, y, 1e-30, 1),
    "tikhonov": lambda X, y: tikhonov.solve(X, y, [[0, 0]]),
    "damped step": lambda X, y: -numeric.levenberg_marquardt.solve(X, y, 0),
    "lasso": lambda X, y: lasso.solve(X, y, 1e-20),
    "lars": lambda X, y: lars.path(X, y)[1][-1],
}
pytestmark = pytest.mark.filterwarnings("error", "ignore:the fit is exact", "ignore:.*rank [14] with")


@pytest.fixture(params=SOLVERS)
def solve(request):
    return SOLVERS[request.param]


@pytest.fixture
def table():
    a, b = np.random.default_rng(5).integers(-20, 20, (2, 60))
    return pd.DataFrame({"key": np.arange(60), "a": a, "b": b, "y": 3.0 * a - 7 * b})


@pytest.fixture
def merged(table):
    left, right = table[["key", "a", "b"]], table[["key", "y"]][::-1]
    with dask.config.set(scheduler="synchronous"):
        yield dd.from_pandas(left, 3).merge(dd.from_pandas(right, 3, sort=False))


def test_labels_must_agree(solve, table):
    X, y = table[["a", "b"]], table.y
    for wrap in (lambda frame: frame, xr.DataArray):
        assert_allclose(solve(wrap(X), wrap(y)), [3, -7], rtol=1e-14)
        with pytest.raises(ValueError, match=r"rows of [ybr] and the rows of [XAJ] have different labels"):
            solve(wrap(X.sort_values("a")), y)


def test_labels_of_columns_weights_and_dimensions_count_too(table):
    X, y = table[["a", "b"]], table.y
    with pytest.raises(ValueError, match="columns of Gamma and the columns of A"):
        tikhonov.solve(X, y, X[["b", "a"]][:3])
    with pytest.raises(ValueError, match="rows of W and the rows of X"):
        weighted.solve(X, y, (table.key + 1)[::-1])
    with pytest.raises(ValueError, match=r"entries of X\[1\] and the entries of X\[0\]"):
        ols.solve([X.iloc[0], X.iloc[1][::-1]], [1, 2])
    with pytest.raises(ValueError, match="y and X have the dimension 'time'"):
        ols.solve(xr.DataArray(X[:2].to_numpy(), dims=["feature", "time"]), xr.DataArray([1, 2], dims="time"))


def test_coordinates_that_are_no_index_count_too(table):
    X, y = (xr.DataArray(table[c].to_numpy()).assign_coords(id=("dim_0", range(60))) for c in (["a", "b"], "y"))
    with pytest.raises(ValueError, match="different labels"):
        ols.solve(X[::-1], y)


def test_columns_of_a_merged_dask_frame_stay_paired(solve, merged):
    assert_allclose(solve(merged[["a", "b"]], merged.y), [3, -7], rtol=1e-14)


def test_arrays_from_separate_shuffles_are_refused(solve, merged):
    with pytest.raises(ValueError, match="merge or shuffle"):
        solve(merged[["a", "b"]].values, merged.y.values)


def test_frames_from_separate_merges_are_refused_unless_an_index_sorts_them(merged, table):
    other = merged[["key"]].merge(dd.from_pandas(table[["key", "y"]], 2))
    with pytest.raises(ValueError, match="merge or shuffle"):
        ols.solve(merged[["a", "b"]], other.y)
    assert list(ols.solve(merged.set_index("key")[["a", "b"]], other.set_index("key").y)) == [3, -7]


def test_rows_may_come_in_a_new_order_each_time_if_they_keep_their_targets(solve, table):
    rng = np.random.default_rng(0)
    rows = da.from_array(table[["a", "b", "y"]].to_numpy(), chunks=(20, 3)).map_blocks(lambda c: rng.permutation(c))
    assert_allclose(solve(rows[:, :2], rows[:, 2]), [3, -7], rtol=1e-14)


@pytest.mark.parametrize("change", [np.random.Generator.permutation, lambda rng, c: c * rng.choice([-1, 1], c.shape)])
def test_passes_that_see_different_data_are_noticed(table, change):
    rng = np.random.default_rng(0)
    X = da.from_array(table[["a", "b"]].to_numpy(), chunks=(20, 2)).map_blocks(lambda c: change(rng, c))
    with pytest.raises(ValueError, match="X gave other rows"):
        ols.solve(X, table.y)


@pytest.mark.parametrize(
    "hold",
    [
        lambda X: da.from_array(X, chunks=(2, 1), asarray=False),
        list,
        deque,
        lambda X: [X[0], da.from_array(X[1], asarray=False), X[2]],
        lambda X: [list(row) for row in X],
        lambda X: [[1, np.timedelta64("NaT")], [2.5, 3], [4, 5]],
        lambda X: pd.DataFrame({"a": [1.0, 2, 3], "b": pd.to_timedelta([1, None, 2])}),
    ],
)
def test_a_missing_value_never_becomes_a_number(solve, hold):
    X = np.ma.masked_equal([[1.0, 2], [-99, 3], [4, 6]], -99)
    with pytest.raises((ValueError, TypeError), match=r"^[XAJ] (has masked|must hold real)"):
        solve(hold(X), [1, 2, 4])


START, ELAPSED = 1_650_000_000_000_000_077, 999_999_937 * np.arange(12) ** 2
HOLDERS = {
    "int64": lambda X: X,
    "uint64": lambda X: X.astype(np.uint64),
    "list with floats": lambda X: [[float(one), int(time)] for one, time in X],
    "frame with floats": lambda X: pd.DataFrame({"one": 1.0, "time": X[:, 1]}),
    "nullable frame": lambda X: pd.DataFrame(X).astype("Int64"),
    "Decimal": lambda X: [[Decimal(int(entry)) for entry in row] for row in X],
    "sparse": sparse.csr_array,
    "Dask": lambda X: da.from_array(X, chunks=(5, 2)),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_large_integers_are_solved_as_given(holder):
    X = HOLDERS[holder](np.column_stack([np.ones(12, np.int64), START + ELAPSED]))
    assert list(ols.solve(X, 3 * ELAPSED)) == [-3.0 * START, 3]
    assert list(ols.solve(X, 2 * (START + ELAPSED) + 5)) == [5, 2]
    with pytest.raises((ValueError, TypeError), match=r"cannot hold X|X must be dense"):
        ridge.path(X, 2 * (START + ELAPSED) + 5, [0.0])


@pytest.mark.parametrize("shape", [(9, 9), (4, 70)])
@pytest.mark.parametrize("damping", [0, Fraction(1, 2**70)])
def test_fractions_are_solved_as_given(shape, damping):
    X = Fraction(1) / (1 + np.add.outer(*map(np.arange, shape))).astype(object)
    y = [Fraction(k, 7) for k in range(len(X))]
    expected = rational.rounded(rational.least_squares(X, y, damping=damping))[:, 0]
    assert_allclose(ridge.solve(X, y, damping), expected, rtol=1e-15)


def test_decimals_whose_rounding_is_harmless_are_taken_by_every_solver(solve, table):
    table.y += table.key % 3
    X, y = (table[names].map(lambda entry: Decimal(int(entry)) / 100) for names in (["a", "b"], "y"))
    assert_allclose(solve(X, y), solve(table[["a", "b"]], table.y), rtol=1e-14)


def test_a_small_coefficient_shows_the_harm_of_rounding_beside_a_large_one():
    with pytest.raises(ValueError, match="cannot hold y"):
        lasso.solve(np.column_stack([np.ones(12), ELAPSED]), START + ELAPSED, 1e-9)


def test_columns_that_only_rounding_would_make_dependent_are_refused():
    with pytest.raises(ValueError, match="X has columns that are independent"):
        ols.solve([[1, 10**18 + k] for k in range(5)], range(5))


@pytest.mark.parametrize("dtype", [bool, np.int8])
def test_repeated_sparse_entries_add_up_as_scipy_adds_them(dtype):
    X = sparse.coo_array((np.array([100, 100, 1, 3]).astype(dtype), ([1, 1, 0, 2], [1, 1, 0, 0])))
    assert list(ols.solve(X, [2, 7, 1])) == list(ols.solve(X.toarray(), [2, 7, 1]))


@pytest.mark.parametrize(("copied", "penalty"), [(False, 0.5), (True, 0.0)])
def test_a_sparse_table_is_never_made_dense(rng, copied, penalty):
    Y, V = sparse.random_array((3000, 3000), density=1e-3, rng=rng, format="csr"), rng.standard_normal((3000, 2))
    V[:, 1] = V[:, 0] if copied else V[:, 1]
    tracemalloc.start()
    U = matrix_factorisation.solve(Y, V, penalty)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 3000 * 8 / 2
    assert_allclose(U[-40:], matrix_factorisation.solve(Y[-40:].toarray(), V, penalty), rtol=1e-13)


def test_weights_may_be_a_column(table):
    X, y, weights = table[["a", "key"]], table.y, table[["key"]] + 1
    for solver in (weighted.solve, weighted.solve_generalised):
        assert list(solver(X, y, weights)) == list(solver(X, y, weights.key))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_every_singular_covariance_is_refused_by_name(rng, storage):
    for size in rng.integers(3, 40, 200):
        root = rng.integers(-3, 4, (size, size - 1))
        with pytest.raises(ValueError, match="Sigma must be positive definite"):
            weighted.solve_generalised(np.ones((size, 1)), np.arange(size), storage(root @ root.T))


def test_the_ends_of_the_range_give_the_answer_or_a_refusal():
    assert filter_factors.noise_gain(1e-200, 4.0) == 2.5e-201
    if np.finfo(np.longdouble).maxexp > 1024:
        assert filter_factors.noise_gain(1e180, 4.0) == 1e-180
    X, y = np.array([[1.0], [2.0], [2.0]]), np.array([1.0, 3.0, -1.0])
    for beyond in (
        lambda: mle.solve(X, 1e-165 * y),
        lambda: mle.solve(X, 1e165 * y),
        lambda: numeric.map.solve(1e-170 * X, y, 1e-170, 1e170),
        lambda: numeric.map.solve_general(1e155 * X.T, [2], 1e-306, y, np.full(3, 1e304)),
        lambda: lasso.solve(1e-200 * X, 1e200 * y, 0.5),
        lambda: lars.path(1e-200 * X, 1e-200 * y),
        lambda: ridge.path(X, 1e200 * y, [1.0]),
        lambda: ridge.path(X, 1e-200 * y, [1.0]),
    ):
        with pytest.raises(ValueError, match="range of float64"):
            beyond()
