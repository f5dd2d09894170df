"""What a caller sees of `least_squares`: shapes, routes, warnings and refusals."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from numeric.reference import rational
from numeric.routines.blocks import Block
from numeric.routines.checks import NumericalWarning
from numeric.routines.covariance import inverse_gram
from numeric.routines.joint import joint_least_squares, joint_least_squares_minimum
from numeric.routines.least_squares import least_squares, least_squares_minimum, noise_variance


@pytest.mark.filterwarnings("ignore:the minimiser is not unique")
@pytest.mark.parametrize(("gap", "expected"), [(1, "Cholesky"), (1e-9, "QR"), (0, "staircase")])
def test_the_route_follows_the_conditioning(rng, route, gap, expected):
    x = rng.standard_normal((30, 2))
    least_squares([Block(np.column_stack([x[:, 0], x[:, 0] + gap * x[:, 1]]), x[:, 1])])
    assert route() == [expected]


@pytest.mark.parametrize("shape", [(40, 3), (5, 70)])
def test_many_right_hand_sides_share_one_factorisation(rng, route, shape):
    X, Y = rng.standard_normal(shape), rng.standard_normal((shape[0], 3)) * [1e-150, 1, 1e150]
    W, minima = least_squares_minimum([Block(X, Y)], damping=0.5)
    assert [name for name in route() if name != "dual"] == ["Cholesky"]
    for w, minimum, y in zip(W.T, minima, Y.T, strict=True):
        alone = least_squares_minimum([Block(X, y)], damping=0.5)
        assert_allclose([*w, minimum], [*alone[0], alone[1]], rtol=1e-15)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(200_000, 30), (200, 30_000)])
def test_a_big_matrix_is_not_copied(rng, shape, order):
    X, y = np.asarray(rng.random(shape) - 0.5, order=order), rng.random(shape[0])
    X.flags.writeable = y.flags.writeable = False
    tracemalloc.start()
    least_squares([Block(X, y)], damping=1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.3 * X.nbytes


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("shape", [(6, 3), (3, 70)])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("silenced", [False, True])
def test_a_matrix_that_was_not_scanned_is_still_refused_by_name(rng, bad, shape, storage, silenced):
    X = rng.standard_normal(shape)
    X[1, 2] = bad
    weight = (np.arange(shape[0]) != 1) * 1.0 if silenced else None
    with pytest.raises(ValueError, match="Phi must be finite"):
        least_squares([Block(storage(X), np.ones(shape[0]), weight=weight, name="Phi")])


def test_an_exact_fit_has_no_residual_though_its_coefficients_are_rounded():
    X = 3.0 * np.array([[1, 0], [1, 1], [1, 2], [1, 5]])
    w, minimum = least_squares_minimum([Block(X, np.array([1.0, 2, 3, 6]))])
    assert (w.tolist(), minimum) == ([1 / 3, 1 / 3], 0.0)
    with pytest.warns(NumericalWarning, match="exact"):
        assert noise_variance(minimum, 4) == 0


@pytest.mark.filterwarnings("error")
def test_a_coefficient_that_is_zero_comes_out_as_zero(rng):
    X = rng.integers(-99, 99, (30, 3)).astype(float)
    assert least_squares([Block(X, X @ [7, 0, -2])]).tolist() == [7, 0, -2]


def test_a_warning_points_at_the_caller():
    with pytest.warns(NumericalWarning, match="rank 1 with 2 unknowns") as caught:
        least_squares([Block(np.ones((3, 2)), np.ones(3))])
    assert caught[0].filename == __file__


def test_a_matrix_of_zeros_has_rank_zero():
    with pytest.warns(NumericalWarning, match="rank 0"):
        w, minimum = least_squares_minimum([Block(np.zeros((3, 2)), np.array([1.0, 2, 2]))])
    assert (w.tolist(), minimum) == ([0, 0], 9)


def test_a_column_that_is_a_rounded_multiple_counts_as_dependent(rng, exact):
    """The rounding must not leak into the timestamps, whose intercept is large."""
    inches, y = rng.standard_normal((2, 50))
    X = np.column_stack([np.ones(50), 1.7e9 + 1e4 * rng.standard_normal(50), inches])
    *others, slope = exact([Block(X, y)], 3).w
    with pytest.warns(NumericalWarning, match="rank 3 "):
        w = least_squares([Block(np.column_stack([X, 2.54 * inches]), y)])
    assert_allclose(w, [*others, *(slope * np.array([1, 2.54]) / (1 + 2.54**2))], rtol=1e-13)


def test_a_damping_below_the_rounding_of_dependent_columns_is_reported(rng):
    x = rng.standard_normal((20, 1))
    with pytest.warns(NumericalWarning, match="dependent to within rounding"):
        least_squares([Block(x * [1, 0.1], rng.standard_normal(20))], damping=1e-40)


@pytest.mark.parametrize("size", [1.0, 1e60])
def test_an_unbounded_objective_is_refused(size):
    with pytest.raises(ValueError, match="no minimum"):
        least_squares([Block(np.ones((3, 2)), size * np.arange(3.0))], tilt=np.array([1.0, 2.0]))


def test_contradictory_constraints_are_refused_even_beside_a_large_one():
    C, d = np.array([[1.0, 0], [0, 1], [0, 1]]), np.array([1e18, 1, 2])
    with pytest.raises(ValueError, match="contradict"):
        least_squares([], damping=1.0, constraints=[Block(C, d)])


def test_an_answer_that_overflows_is_refused():
    with pytest.raises(ValueError, match="range of float64"):
        least_squares([Block(np.full((2, 1), 1e-200), np.full(2, 1e200))])


def test_column_groups_equal_the_matrix_that_they_stand_for(rng, exact):
    X, B, (y, z) = rng.standard_normal((6, 2)), rng.standard_normal((3, 2)), rng.standard_normal((2, 6))
    blocks = [Block((X, np.ones(6), None), y), Block((B, None, -2.0), z[:3], weight=np.array([1.0, 2, 3]))]
    parts, minimum = joint_least_squares_minimum(blocks, (2, 1, 3), (0.5, 0, 0.25), tilt=(None, 1.5, z[3:]))
    whole = [
        blocks[0]._replace(matrix=np.column_stack([X, np.ones(6), np.zeros((6, 3))])),
        blocks[1]._replace(matrix=np.column_stack([B, np.zeros(3), -2 * np.eye(3)])),
    ]
    truth = exact(whole, 6, np.repeat([0.5, 0, 0.25], [2, 1, 3]), np.array([0, 0, 1.5, *z[3:]]))
    assert [len(part) for part in parts] == [2, 1, 3]
    assert_allclose([*np.concatenate(parts), minimum], [*truth.w, truth.minimum], rtol=1e-14)


@pytest.mark.parametrize("columns", [3, 70])
def test_ridge_with_an_intercept_on_timestamps(rng, exact, columns):
    X, y = np.column_stack([1.7e18 + 1e9 * np.arange(8), rng.standard_normal((8, columns - 1))]), rng.random(8)
    w, b = joint_least_squares([Block((X, np.ones(8)), y)], (columns, 1), (2.0, 0.0))
    truth = exact([Block(np.column_stack([X, np.ones(8)]), y)], columns + 1, np.append(np.full(columns, 2.0), 0))
    assert_allclose([*w, *b], truth.w, rtol=1e-14)


def test_the_covariance_is_exact_or_refused(design):
    X = design(20, 4)
    gram, scale = rational.exact(X).transpose() * rational.exact(X), np.clip(np.abs(X).max(), 1e-150, 1e150) ** 2
    if gram.rank() < 4:
        with pytest.raises(ValueError, match="columns of X are dependent"):
            inverse_gram([Block(X, name="X")], scale=scale)
    else:
        covariance = inverse_gram([Block(X)], scale=scale)
        assert_allclose(covariance, rational.rounded(gram.inv() * rational.number(scale)), rtol=1e-14)
        assert_array_equal(covariance, covariance.T)
