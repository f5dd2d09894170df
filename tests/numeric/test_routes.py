"""However a matrix is stored, and whichever route that leads to, the answer, the rank and the warning are the same."""

import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from numeric import lars, lasso, mle, ols, ridge, weighted
from numeric.reference import rational
from numeric.routines.checks import NumericalWarning
from numeric.routines.cost_terms import cost_term
from numeric.routines.routing import routes
from tests.numeric.exact_lasso import exact_lasso

da, dask = map(pytest.importorskip, ["dask.array", "dask"])
GROUPS = 120


def dummies(labels, count):
    return sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)), (len(labels), count))


# Columns to stand beside a dummy for each group.
COLUMNS = {
    "plain": lambda rng, group: rng.standard_normal((len(group), 2)),
    "a sum": lambda rng, group: rng.integers(0, 9000, (len(group), 2)) @ [[1, 0, 1], [0, 1, 1]],
    "intercept": lambda rng, group: np.ones((len(group), 1)),
    "timestamps": lambda rng, group: 1.7e9 + 60 * rng.permutation(len(group))[:, None],
    "nearly equal": lambda rng, group: rng.standard_normal((len(group), 2)) @ [[1, 1], [0, 1e-8]],
    "two units": lambda rng, group: np.outer(rng.integers(0, 9, len(group)), [1, 2.0 ** rng.integers(-30, 30)]),
    "second factor": lambda rng, group: dummies(rng.integers(0, 5, len(group)), 5),
    "nested factor": lambda rng, group: dummies(group % 40, 40),
    "unused levels": lambda rng, group: np.zeros((len(group), 50)),
    "years": lambda rng, group: np.vander(rng.integers(1990, 2020, len(group)), 3)[:, :2],
}


def unevenly_weighted(X, y):
    return weighted.solve(X, y, np.logspace(-8, 8, len(y)))


def answer_and_warnings(solve, X, y):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        answer = solve(X, y)
    return np.hstack(answer), [str(warning.message) for warning in caught]


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    kinds=st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=3, unique=True),
    solve=st.sampled_from([mle.solve, unevenly_weighted, *(partial(ridge.solve, lambda_=x) for x in (1, 1e-9, 1e-30))]),
    seed=st.integers(0, 999),
)
def test_every_route_agrees(kinds, solve, seed):
    rng, group = np.random.default_rng(seed), np.arange(3 * GROUPS) % GROUPS
    parts = [dummies(group, GROUPS), *(sparse.csr_array(COLUMNS[kind](rng, group)) for kind in kinds)]
    X, y = sparse.hstack(parts, format="csr", dtype=float), group % 7 + rng.standard_normal(len(group))
    expected, said = answer_and_warnings(solve, X.toarray(), y)
    found = [answer_and_warnings(solve, X, y)]
    with dask.config.set(scheduler="synchronous"):
        found.append(answer_and_warnings(solve, da.from_array(X.toarray(), chunks=(200, -1)), y))
    with pytest.MonkeyPatch.context() as patch:  # What counts as large is lowered, and a dense triangle is forbidden.
        patch.setattr(cost_term, "FEW_UNKNOWNS", GROUPS)
        patch.setattr(routes, "MOST_DENSE_UNKNOWNS", 0)
        patch.setattr(routes, "is_large_and_sparse", lambda problem: problem.shape[0] > GROUPS)
        found.append(answer_and_warnings(solve, X, y))
    for answer, messages in found:
        assert messages == said
        assert_allclose(answer, expected, rtol=1e-12, atol=1e-20 * np.abs(expected).max())


@pytest.fixture
def panel(rng):
    group = np.arange(24_000) % 8000
    return dummies(group, 8000), group, *rng.integers(0, 500, (2, len(group))).astype(float)


@pytest.mark.filterwarnings("error")
def test_a_large_panel_with_dependent_columns(panel):
    levels, group, a, b = panel
    X, y = sparse.hstack([levels, np.column_stack([a, b, a - 2 * b])], format="csr"), group % 5 + 6 * a
    with pytest.warns(NumericalWarning, match="rank 8002 with 8003"):
        assert_allclose(ols.solve(X, y), [*np.arange(8000) % 5, 5, 2, 1], rtol=1e-14, atol=1e-25)
    shrunk = ridge.solve(X, y, 1e-6)
    assert_allclose(shrunk[-1], shrunk[-3] - 2 * shrunk[-2], rtol=1e-14)


@pytest.mark.filterwarnings("error")
def test_a_large_panel_with_timestamps(panel):
    levels, group, a, _ = panel
    X = sparse.hstack([levels, 1.7e9 + a[:, None]], format="csr")
    assert_allclose(ols.solve(X, group + 2 * a), [*np.arange(8000) - 3.4e9, 2], rtol=1e-15)


def test_an_empty_row_of_wide_data_keeps_its_residual(rng):
    X = rng.standard_normal((4, 80)) * [[1], [1], [0], [1]]
    with pytest.warns(NumericalWarning, match="rank 3 "):
        assert mle.solve(X, [1, 2, 6, 4])[1] == pytest.approx(9, rel=1e-15)


def test_small_coefficients_keep_their_digits_among_many_right_hand_sides(rng):
    X, W = rng.integers(-9, 9, (20_000, 60)).astype(float), rng.integers(1, 9, (60, 12)) / 2**12
    X[:, 0], W[0] = 2**31 + np.arange(len(X)), 3
    X[:, 1] = 1
    assert_allclose(ols.solve(X, X @ W), W, rtol=1e-13)


@pytest.mark.parametrize(("start", "step", "degree"), [(1990, 1, 4), (0, 300, 8), (1.7e9, 3600, 2), (1, 1e-3, 4)])
def test_paths_on_polynomials(rng, start, step, degree):
    X = np.vander(start + step * np.arange(16.0), degree + 1)
    y, penalties = X @ rng.integers(1, 4, degree + 1) + rng.standard_normal(16), [0, 1e-6, 1, 1e12]
    for penalty, w, error in zip(penalties, *ridge.path(X, y, penalties), strict=True):
        assert_allclose(w, rational.rounded(rational.least_squares(X, y, damping=penalty))[:, 0], rtol=1e-13)
        assert error == pytest.approx(float(rational.leave_one_out(X, y, penalty)), rel=1e-11)


def test_leaving_out_an_outlier(rng):
    X, y = rng.standard_normal((8, 3)), rng.standard_normal(8)
    X[0, 0] *= 1e14
    assert ridge.path(X, y, [0.5])[1][0] == pytest.approx(float(rational.leave_one_out(X, y, 0.5)), rel=1e-11)


@pytest.mark.parametrize("step", [15, 30, 60, 120, 600])
@pytest.mark.filterwarnings("error")
def test_the_lasso_path_never_stops_early_in_silence(step):
    X, y = np.vander(1.7e9 + step * np.arange(50), 3), np.cos(np.arange(50) / 9)
    try:
        end = lars.path(X, y)[1][-1]
    except (ValueError, NumericalWarning) as refusal:
        assert "dependent" in str(refusal)
        assert step < 120
    else:
        assert_allclose(end, rational.rounded(rational.least_squares(X, y))[:, 0], rtol=1e-14)


def test_a_tiny_lasso_penalty_on_wide_data_still_picks_the_least_sum(rng):
    X, y = rng.standard_normal((3, 6)), rng.standard_normal(3)
    assert_allclose(lasso.solve(X, y, 1e-28), rational.rounded(exact_lasso(X, y, 1e-28))[:, 0], rtol=1e-14)
