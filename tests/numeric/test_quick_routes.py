"""The routes that only save time must give what the exact solve gives, and step aside where they cannot."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse

from numeric import intercept, mle, ols, ridge, smoothing, weighted
from numeric.reference import rational
from numeric.routines.blocks import Block
from numeric.routines.checks import NumericalWarning
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.least_squares import least_squares
from numeric.routines.primitives.precise_gram import precise_gram

pytestmark = pytest.mark.filterwarnings("error")


def with_known_fit(rng, X, w):
    """Each row twice, with opposite errors, so that the fit is w. Small integers keep every sum exact."""
    errors = rng.integers(-99, 99, len(X))
    return np.vstack([X, X]), np.concatenate([X @ w + errors, X @ w - errors])


def graded(rng, count):
    return rng.integers(1, 2**10, count) * 2.0 ** -rng.integers(0, 16, count)


@pytest.fixture
def passes(monkeypatch):
    """How many right-hand sides each precise pass over dense data had."""
    counts, original = [], CostTerm.descent

    def counted(term, x, bits):
        counts.append(x[0].shape[1])
        return original(term, x, bits)

    monkeypatch.setattr(CostTerm, "descent", counted)
    return counts


@pytest.mark.parametrize(("height", "width"), [(20_000, 3), (5000, 8), (2500, 17)])
def test_moments_gain_the_bits_that_they_claim(rng, height, width):
    """In a constant column the rounding errors all lean one way."""
    A = rng.uniform(0.9, 1, (height, width)) * 10.0 ** rng.integers(-30, 30, width)
    A[:, 0], B = 0.1, np.column_stack([np.full(height, 0.7), rng.standard_normal(height)])
    gram, cross, _, bits = precise_gram(A, B)
    for words, right in ((gram, A), (cross, B)):
        error = sum(map(rational.exact, words[1:]), rational.exact(words[0]))
        error -= rational.exact(A).transpose() * rational.exact(right)
        sizes = np.outer(np.linalg.norm(A, axis=0), np.linalg.norm(right, axis=0))
        assert (np.abs(rational.rounded(error)) <= 2.0 ** -(51 + bits) * sizes).all()


def test_only_the_sides_with_tiny_coefficients_go_back_to_the_data(rng, passes):
    X, W = rng.standard_normal((60, 5)), rng.uniform(1, 2, (5, 7))
    W[0, [2, 5]] = 1e-12
    assert_allclose(ols.solve(X, Y := X @ W), rational.rounded(rational.least_squares(X, Y)), rtol=1e-15)
    assert set(passes) == {2}


def test_a_covariance_needs_no_second_pass(rng, passes):
    X = rng.standard_normal((300, 6)) * 10.0 ** rng.integers(-9, 9, 6)
    gram = rational.exact(X).transpose() * rational.exact(X)
    assert_allclose(mle.covariance(X, 1.0), rational.rounded(gram.inv()), rtol=1e-15)
    assert not passes


@pytest.mark.parametrize(
    ("unit", "expected"), [(1.0, "conjugate gradients"), (2.0**-70, "Cholesky"), (2.0**70, "Cholesky")]
)
def test_float32_only_proposes_steps_and_only_within_its_range(rng, route, unit, expected):
    X, y = with_known_fit(rng, rng.integers(-99, 99, (6000, 140)).astype(float), w := graded(rng, 140))
    assert_allclose(ols.solve(unit * X, y), w / unit, rtol=1e-15)
    assert_allclose(weighted.solve(unit * X, y, np.tile(rng.lognormal(size=6000), 2)), w / unit, rtol=1e-15)
    assert route() == [expected] * 2


def test_a_dependence_that_the_sample_misses_is_still_found(rng):
    X, w = rng.integers(-99, 99, (6000, 140)).astype(float), graded(rng, 140)
    X[:, 0], w[0] = X[:, 1], w[1]
    with pytest.warns(NumericalWarning, match="rank 139 "):
        assert_allclose(ols.solve(*with_known_fit(rng, X, w)), w, rtol=1e-15)


def test_polished_steps_need_one_precise_pass(rng, passes):
    X, y = with_known_fit(rng, 3000.0 + rng.integers(-99, 99, (4000, 20)), w := rng.integers(1, 99, 20) / 8)
    assert_array_equal(ols.solve(X, y), w)
    assert passes == [1]


@pytest.mark.parametrize("is_singular", [False, True])
def test_conjugate_gradients_never_hide_a_dependence(rng, route, is_singular):
    X, w = sparse.random_array((4000, 1600), density=0.002, rng=rng, format="csr").ceil(), graded(rng, 1600)
    X = sparse.vstack([X, sparse.eye_array(1600)], format="csr")
    if is_singular:
        X, w = sparse.hstack([X, X[:, :1]], format="csr"), np.append(w, w[0])
        with pytest.warns(NumericalWarning, match="rank 1600 "):
            assert_allclose(ols.solve(X, X @ w), w, rtol=1e-15)
    else:
        assert_allclose(ols.solve(X, X @ w), w, rtol=1e-15)
    assert ("conjugate gradients" in route()) != is_singular


def test_mild_constraints_border_the_cholesky_factor(rng, route, exact):
    blocks = [Block(rng.standard_normal((30, 8)) * 10.0 ** rng.integers(-2, 3, 8), rng.standard_normal(30))]
    options = {"constraints": [Block(rng.standard_normal((3, 8)), rng.standard_normal(3))], "tilt": rng.random(8)}
    assert_allclose(least_squares(blocks, **options), exact(blocks, 8, **options).w, rtol=1e-15)
    assert route() == ["bordered Cholesky"]


@pytest.mark.parametrize("has_constant_column", [False, True])
def test_the_intercept_of_wide_data_is_a_multiplier(rng, route, exact, has_constant_column):
    X, y = 5 + rng.standard_normal((6, 66)), 1e6 + rng.standard_normal(6)
    X[:, 0] = 0.1 if has_constant_column else X[:, 0]
    truth = exact([Block(np.column_stack([X, np.ones(6)]), y)], 67, damping=np.append(np.full(66, 0.5), 0)).w
    assert_allclose(np.hstack(intercept.solve_ridge(X, y, 0.5)), truth, rtol=1e-15, atol=1e-28)
    assert any(name.startswith("staircase") for name in route()) == has_constant_column


@pytest.mark.parametrize("neighbours", [0.5, 0.9999, 1 - 1e-11])
def test_a_covariance_is_factored_once_where_it_is_mild(rng, exact, monkeypatch, neighbours):
    X, y, sizes = rng.standard_normal((12, 3)), rng.standard_normal(12), 2.0 ** rng.integers(-9, 9, 12)
    Sigma, orders = linalg.toeplitz(neighbours ** np.arange(12)) * np.outer(sizes, sizes), []
    original = linalg.lapack.dpotrf
    monkeypatch.setattr(linalg.lapack, "dpotrf", lambda A, **rest: orders.append(len(A)) or original(A, **rest))
    assert_allclose(weighted.solve_generalised(X, y, Sigma), exact([Block(X, y, covariance=Sigma)], 3).w, rtol=1e-15)
    assert (orders.count(12) == 1) == (neighbours < 1 - 1e-9)


def test_a_stencil_gives_the_same_gram_matrix_as_any_sparse_matrix(rng):
    D = sparse.diags_array(list(rng.standard_normal((3, 36))), offsets=[1, 2, 3], shape=(36, 40), format="csr")
    y, order = rng.standard_normal(40), rng.permutation(36)
    assert_array_equal(smoothing.solve(y, D, 0.3), smoothing.solve(y, D[order], 0.3))
    weights, middle = rng.lognormal(size=36), Block(None, y)
    found = least_squares([middle, Block(D, y[:36], weight=weights)])
    assert_array_equal(found, least_squares([middle, Block(D.toarray(), y[:36], weight=weights)]))


@pytest.mark.parametrize("shift", [0, 20])
def test_a_large_wide_ridge_path_keeps_its_smallest_coefficients(rng, shift):
    X, y, penalties = shift + rng.standard_normal((50, 4100)), rng.standard_normal(50), np.logspace(-3, 7, 50)
    for w, penalty in list(zip(ridge.path(X, y, penalties)[0], penalties, strict=True))[::7]:
        assert_allclose(w, ridge.solve(X, y, penalty), rtol=1e-11)
