"""Every form of objective, on every hard kind of data, against the exact rational minimiser."""

import numpy as np
import pytest
from scipy import sparse

from numeric.routines.blocks import Block

DAMPINGS = [1e-30, 1e-12, 0.75, 1e24]
SHAPES = [(20, 4), (9, 8), (3, 6)]


@pytest.mark.parametrize("shape", [*SHAPES, (1, 3), (4, 66)])
def test_ordinary(design, rng, check, shape):
    check([Block(design(*shape), rng.standard_normal(shape[0]))])


@pytest.mark.parametrize("damping", DAMPINGS)
def test_ridge(design, rng, check, damping):
    for rows, columns in SHAPES:
        check([Block(design(rows, columns), rng.standard_normal(rows))], damping=damping)


def test_wide_ridge_with_weights_and_an_intercept(design, rng, check):
    X = np.column_stack([design(4, 64), np.ones(4)])
    weight = 10 ** rng.uniform(-3, 3, 4)
    check([Block(X, rng.standard_normal(4), weight=weight)], damping=np.append(np.full(64, 0.3), 0))


@pytest.mark.parametrize("damping", [1e-12, 0.75])
def test_ridge_with_an_unpenalised_intercept(design, rng, check, damping):
    X = np.column_stack([design(15, 4), np.ones(15)])
    check([Block(X, rng.standard_normal(15), scale=1 / 15)], damping=np.append(np.full(4, damping), 0))


@pytest.mark.parametrize("decades", [1, 20])
def test_diagonal_weights_and_covariances(design, rng, check, decades):
    X, y, diagonal = design(14, 4), rng.standard_normal(14), 10 ** rng.uniform(-decades, decades, 14)
    check([Block(X, y, covariance=diagonal)])
    check([Block(X, y, weight=diagonal * (np.arange(14) % 4 > 0))])


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_full_weights_and_covariances(design, rng, check, storage):
    X, y, root = design(10, 4), rng.standard_normal(10), rng.integers(-5, 6, (10, 7)).astype(float)
    check([Block(X, y, weight=storage(root @ root.T))])
    check([Block(X, y, covariance=storage(root @ root.T + 1e-4 * np.eye(10)))])


def test_an_ill_conditioned_covariance_does_not_hide_dependent_columns(rng, check):
    for floor in 10.0 ** -rng.integers(3, 10, 20):
        X, root = np.column_stack([np.ones(10), np.eye(2)[np.arange(10) % 2]]), rng.integers(-5, 6, (10, 7))
        check([Block(X, rng.standard_normal(10), covariance=sparse.csr_array(root @ root.T + floor * np.eye(10)))])


@pytest.mark.parametrize("exponent", [-70, 0, 40, 90])
def test_blocks_of_very_different_weight(design, rng, check, exponent):
    X = design(12, 5)
    differences = np.diff(np.eye(5), 2, axis=0) * np.abs(X).max() * 2.0**exponent
    check([Block(X, rng.standard_normal(12)), Block(differences)])


def test_constraints_with_a_redundant_row(design, rng, check):
    X, C = design(12, 5), rng.integers(-3, 4, (2, 5)).astype(float)
    C, point = np.vstack([C, 3 * C[0] - C[1]]), rng.integers(-3, 4, 5) * 2.0 ** -np.frexp(np.abs(X).max())[1]
    check([Block(X, rng.standard_normal(12))], constraints=[Block(C, C @ point)])


def test_prior_mean_and_tilt(design, rng, check):
    prior = Block(None, rng.standard_normal(4), covariance=rng.uniform(1, 9, 4))
    X = design(9, 4)
    check([Block(X, rng.standard_normal(9), scale=0.3), prior], tilt=rng.standard_normal(4))


@pytest.mark.parametrize("damping", [0.0, 0.75])
def test_sparse(design, rng, check, damping):
    X = sparse.csr_array(design(16, 6) * (rng.random((16, 6)) < 0.7))
    check([Block(X, rng.standard_normal(16))], damping=damping)


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-10])
def test_many_rows_keep_their_digits(rng, check, gap):
    x = rng.standard_normal((60_000, 2))
    X = np.column_stack([x[:, 0], x[:, 0] + gap * x[:, 1]])
    check([Block(X, X @ [1.0, 2.0] + 1e-3 * rng.standard_normal(len(X)))])


@pytest.mark.parametrize("damping", [1e-300, 1e300])
@pytest.mark.parametrize("shape", [(3, 5), (3, 66)])
def test_dampings_at_the_ends_of_the_range(rng, check, shape, damping):
    check([Block(rng.standard_normal(shape), rng.standard_normal(3))], damping=damping)


def test_a_large_residual_at_right_angles_to_ill_conditioned_columns(check):
    X = np.vander(np.arange(21.0), 8)
    orthogonal = np.pad(np.diff(np.eye(9), 8, axis=0)[0], (0, 12))
    check([Block(X, X.sum(axis=1) + 1e12 * orthogonal)])


def test_a_faint_damping_is_weighed_against_the_lightest_row(rng, check):
    X = np.column_stack([np.ones(4), 1.7e18 + 6e10 * np.arange(4), rng.standard_normal((4, 2))])
    check([Block(X, rng.standard_normal(4), weight=np.array([1e37, 1e-3, 1e-18, 1e-35]))], damping=1e-60)


def test_least_norm_where_the_smaller_coefficient_cancels(rng, check):
    column = rng.standard_normal((15, 1))
    check([Block(column * [2.0**-60, 1], rng.standard_normal(15), covariance=10 ** rng.uniform(-12, 12, 15))])
