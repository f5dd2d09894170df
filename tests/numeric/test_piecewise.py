"""Squares and ramps, against an exact rational solver and against answers that are known."""

import numpy as np
import pytest
from scipy import optimize, sparse

from numeric.routines import piecewise
from numeric.routines.blocks import Block
from numeric.routines.checks import NumericalWarning
from numeric.routines.convex_terms import Ramp
from numeric.routines.least_squares import least_squares
from numeric.routines.piecewise import piecewise_minimum
from numeric.routines.unrounded import unrounded
from tests.numeric.piecewise_problems import (
    DATA,
    FAMILIES,
    INF,
    at_least,
    at_most,
    differences,
    fault,
    fit,
    linear_programme,
    lopsided,
    medley,
    problem_of,
    series,
    with_intercept,
)

pytestmark = pytest.mark.filterwarnings("error")


def solved(problem):
    return np.concatenate(piecewise_minimum(**problem))


@pytest.fixture
def without_fractions(monkeypatch):
    """A small problem then takes the path of a large one."""
    monkeypatch.setattr(piecewise, "QUICK_EXACT_ORDER", 0)
    monkeypatch.setattr(piecewise, "LARGEST_EXACT_ORDER", 0)


@pytest.mark.usefixtures("without_fractions")
@pytest.mark.parametrize("family", FAMILIES)
def test_families_on_hard_data(family):
    kinds = DATA[len(family) % 3 :: 3]
    assert [fault(problem_of(family, kind, 1)) for kind in kinds] == [None] * len(kinds)


@pytest.mark.usefixtures("without_fractions")
def test_medleys_of_records():
    seeds = [*range(30), 101, 141, 206, 253, 339, 455, 592, 1014, 1463, 3469, 4483]
    assert {seed: found for seed in seeds if (found := fault(medley(seed)))} == {}


def test_one_class_leaves_the_intercept_open():
    assert fault(problem_of("svm", "dummies", 15)) is None


def test_the_median_of_an_even_count_is_not_unique():
    def median(y):
        return piecewise_minimum([], (1,), [Ramp((np.ones(len(y)),), np.array(y), -1.0, 1.0)])[0]

    assert median([0.1, 7.0, 0.3]) == median([0.1, 0.3, 0.3, 9.0]) == 0.3
    with pytest.warns(NumericalWarning, match="not unique"):
        assert 2 <= median([1.0, 2.0, 3.0, 9.0]) <= 3


def test_the_last_bit_of_a_quantile_breaks_a_tie():
    """The float 0.1 is above a tenth, and 0.3 is below three."""
    y = np.arange(10.0)
    for tau, expected in ((0.1, 1), (0.3, 2)):
        assert piecewise_minimum([], (1,), [Ramp((np.ones(10),), y, -tau, 1 - unrounded(tau))])[0] == expected


def test_a_penalty_one_bit_short_of_zeroing_a_coefficient():
    for alpha in (6.0, np.nextafter(6, 0)):
        assert solved(fit(np.ones((1, 1)), np.array([3.0]), [Ramp((1.0,), None, -alpha, alpha)])) == (6 - alpha) / 2


def test_many_points_on_a_line_of_timestamps(rng):
    seconds = 1.7e9 + 60.0 * np.arange(500)
    y = 5 + 2 * seconds + (np.arange(500) % 5 == 0) * rng.standard_normal(500)
    assert list(solved(with_intercept(seconds[:, None], [(y, -1.0, 1.0)]))) == [2, 5]


def test_many_points_that_only_rounding_keeps_off_a_line(rng):
    x = rng.integers(0, 100, (300, 1)) / 10
    y = 0.7 * x[:, 0] + 0.2 + (np.arange(300) % 5 == 0) * rng.standard_normal(300)
    np.testing.assert_allclose(solved(with_intercept(x, [(y, -1.0, 1.0)])), [0.7, 0.2], rtol=1e-14)


def test_the_svm_agrees_with_its_dual(rng):
    X = rng.integers(-3, 4, (60, 4)).astype(float)
    X, y = np.vstack([X, X]), np.tile(np.where(X[:, 0] + rng.standard_normal(60) > 0, 1.0, -1.0), 2)
    signed = y[:, None] * X
    w = solved({"blocks": [], "sizes": (4,), "ramps": [Ramp((X,), -1.0, 0.0, 8.0, factors=-y)], "damping": (0.5,)})
    dual = [Block((1.0,), scale=0.5, weight=signed @ signed.T + 0.0)], (120,), [at_least(0.0), at_most(8.0)]
    with pytest.warns(NumericalWarning, match="not unique"):
        (a,) = piecewise_minimum(*dual, tilt=(np.full(120, 0.5),))
    np.testing.assert_allclose(a @ signed, w, atol=1e-12)


@pytest.mark.parametrize("shape", [(30, 200), (400, 30)])
def test_sparse_and_dense_elastic_nets_agree(rng, shape):
    X, y = sparse.random_array(shape, density=0.2, rng=rng, format="csr"), rng.standard_normal(shape[0])
    first, second = (solved(fit(x, y, [Ramp((1.0,), None, -2.0, 2.0)], damping=(0.1,))) for x in (X, X.toarray()))
    assert 0 < np.count_nonzero(first) < len(first)
    np.testing.assert_array_equal(first, second)


def test_long_isotonic_regression(rng):
    y = np.round(np.arange(3000) / 100 + 3 * rng.standard_normal(3000))
    z = solved(series(y, [at_most(0.0, (differences(3000),))]))
    np.testing.assert_allclose(z, optimize.isotonic_regression(y).x, atol=1e-12)
    assert (np.diff(z) >= 0).all()


def test_large_sparse_nonnegative_fit_recovers_whole_numbers(rng):
    X = sparse.random_array((9000, 3000), density=0.003, rng=rng, format="csr").ceil()
    w = rng.integers(1, 5, 3000)
    np.testing.assert_array_equal(solved(fit(X, X @ w, [at_least(0.0)])), w)


def test_large_nonnegative_fit_is_least_squares_on_its_support(rng):
    X = rng.standard_normal((3000, 40))
    y = X @ (rng.standard_normal(40) - 0.5) + rng.standard_normal(3000)
    w = solved(fit(X, y, [at_least(0.0)]))
    np.testing.assert_array_equal(w > 0, optimize.nnls(X, y)[0] > 0)
    np.testing.assert_allclose(w[w > 0], least_squares([Block(X[:, w > 0], y)]), rtol=2.0**-51)


def test_columns_of_a_matrix_unknown(rng):
    X, Y, tops = rng.standard_normal((9, 3)), rng.standard_normal((9, 2)), np.array([0.1, INF])
    copies = X.copy(), Y.copy()
    W = solved(fit(X, Y, [at_least(0.0), at_most(tops)], columns=2))
    assert W.T.tolist() == [list(solved(fit(X, Y[:, k], [at_least(0.0), at_most(tops[k])]))) for k in range(2)]
    assert (copies[0] == X).all() and (copies[1] == Y).all()


@pytest.mark.parametrize("size", [1e-150, 1e150])
def test_squares_beyond_the_range(size):
    X, y = np.array([[1.0, 0], [0, 1], [0, 1]]) * size**2, np.array([-1.0, 2, 2]) * size**2
    assert list(solved(fit(X, y, [at_least(0.0)]))) == [0, 2]


def test_infeasible_constraints_are_named():
    budget = Ramp((np.ones((1, 3)),), 2.0, 0.0, INF, meaning="1ᵀw ≤ 2")
    with pytest.raises(ValueError, match=r"infeasible: no point meets 1ᵀw ≤ 2 and the lower bound$"):
        solved(series(np.zeros(3), [at_least(1.0), at_most(5.0), budget]))
    with pytest.raises(ValueError, match=r"infeasible.*only by the rounding"):
        solved(series(np.zeros(3), [at_most(1 / 3)], constraints=[Block((np.ones((1, 3)),), np.ones(1))]))
    with pytest.raises(ValueError, match="infeasible: no point meets the lower bound"):
        solved(series(np.zeros(3), [at_least(INF)]))


def test_an_unbounded_programme_says_so():
    with pytest.raises(ValueError, match="unbounded"):
        piecewise_minimum([], (2,), [at_least(0.0), at_most(1.0, (np.array([[1.0, -1]]),))], tilt=(np.ones(2),))


FAINT_SLOPES = [linear_programme(np.eye(2), [0, 0], c) for c in ([1e14, -1], [1, -1e-14], [1e30, -1e-30])]
FAINT_ENTRIES = [linear_programme([[1, 0], [0, 1], [-1, -e]], [0, 0, -1], [1, -e]) for e in (1e-13, 1e-15, 1e-20)]
LOPSIDED = [*FAINT_SLOPES, *FAINT_ENTRIES, *map(lopsided, [12, 33, 108, 119, 275, 302, 314, 390, 939])]


def test_lopsided_programmes_are_solved():
    problems = [*LOPSIDED, lopsided(50), lopsided(217), lopsided(3107)]
    assert list(map(fault, problems)) == [None] * len(problems)


@pytest.mark.usefixtures("without_fractions")
def test_float64_alone_is_right_or_makes_no_claim():
    assert [found for found in map(fault, LOPSIDED) if found and "too ill-conditioned" not in found] == []


def test_a_smoother_that_fades_below_its_errors():
    problem = series(np.eye(200)[0], [at_least(0.0)])
    problem["blocks"].append(Block((differences(200),), scale=2.0))
    np.testing.assert_allclose(solved(problem), 0.5 ** np.arange(1, 201), rtol=1e-15, atol=2.0**-64)


def test_a_shift_of_the_data_moves_only_the_intercept():
    X, y = np.array([[0.0, 1], [1, 3], [2, 0], [4, 1], [3, 3]]), np.array([-1.0, -1, -1, 1, 1])
    near, far = (solved(with_intercept(X + shift, [(-1.0, 0.0, 1.0, 0.0, -y)], 0.5)) for shift in (0, 1e13))
    np.testing.assert_array_equal(far[:2], near[:2])
    np.testing.assert_allclose(far[2], near[2] - 1e13 * near[:2].sum(), rtol=1e-15)


@pytest.mark.parametrize("size", [3, 100])
def test_a_bound_at_the_end_of_the_range(rng, size):
    y = rng.standard_normal(size)
    np.testing.assert_array_equal(solved(fit(np.eye(size), y, [at_least(0.0), at_most(1e300)])), np.maximum(y, 0))


def test_nan_is_named():
    X = np.array([[1.0], [np.nan]])
    with pytest.raises(ValueError, match="X must be finite"):
        piecewise_minimum([], (1,), [Ramp((X,), None, -1.0, 1.0, name="X")])
    with pytest.raises(ValueError, match="X must be finite"):
        piecewise_minimum([Block((X,), name="X")], (1,), [at_least(0.0)])
