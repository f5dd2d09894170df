import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse

from numeric.reference.rational import exact, quadratic, rounded
from numeric.routines.blocks import Block
from numeric.routines.checks import NumericalWarning
from numeric.routines.definite import solve_definite
from numeric.routines.square import log_determinant, solve_square

pytestmark = pytest.mark.filterwarnings("error")
either_storage = pytest.mark.parametrize("storage", [np.array, sparse.csr_array])


@either_storage
@pytest.mark.parametrize("solver", [solve_definite, solve_square])
@pytest.mark.parametrize("order", [1, 4, 10])
def test_hilbert_systems_in_mixed_units_are_exact(rng, storage, solver, order):
    units = 2.0 ** rng.integers(-40, 40, order)
    A, b = linalg.hilbert(order) * np.outer(units, units), rng.standard_normal((order, 2)) * units[:, None]
    assert_allclose(solver(storage(A), b), rounded(exact(A).solve(exact(b))), rtol=1e-15)


@pytest.mark.parametrize("solver", [solve_definite, solve_square])
def test_a_diagonal_stands_for_its_matrix(solver):
    assert solver(np.array([2.0, 3.0]), np.array([1.0, 1.0])).tolist() == [1 / 2, 1 / 3]


def test_a_singular_quadratic_has_a_least_norm_minimiser_or_none(rng):
    B = rng.standard_normal((6, 3))
    x = B @ rng.standard_normal(3)
    with pytest.warns(NumericalWarning, match="rank 3 "):
        assert_allclose(solve_definite(B @ B.T, B @ (B.T @ x)), x, rtol=1e-12)
    with pytest.raises(ValueError, match="no minimum"):
        solve_definite(B @ B.T, rng.standard_normal(6))


def test_an_indefinite_matrix_needs_constraints_that_hide_it():
    A, b = np.array([[3.0, 1, 0], [1, 2, 0], [0, 0, -1]]), np.array([1.0, 2, 3])
    C, d = np.array([[0.0, 1, 7], [0, 2, 14]]), np.array([1.0, 2])
    assert_allclose(solve_definite(A, b, [Block(C, d)]), rounded(quadratic(*map(exact, (A, b, C, d))))[:, 0], 1e-15)
    with pytest.raises(ValueError, match="Q must be positive semidefinite"):
        solve_definite(A, b, name="Q")
    with pytest.raises(ValueError, match="not positive definite within the constraints"):
        solve_definite(A, b, [Block(np.eye(3)[:1], d[:1])])
    with pytest.raises(ValueError, match="contradict"):
        solve_definite(A, b, [Block(C, np.ones(2))])


@either_storage
@pytest.mark.parametrize("rows", [[[1.0, 2], [2, 4]], [[1.0, 2, 3], [4, 5, 6], [7, 8, 9]], [[0.0]]])
def test_a_singular_system_is_refused(storage, rows):
    with pytest.raises(ValueError, match="M is singular"):
        solve_square(storage(rows), np.ones(len(rows)), name="M")


@either_storage
def test_a_log_determinant_stays_in_range_and_minds_the_sign(rng, storage):
    for _ in range(10):
        A = rng.standard_normal((5, 5)) * 1e200
        A[0] *= 1 if exact(A).det() > 0 else -1
        determinant = exact(A).det()
        truth = math.log(int(determinant.p)) - math.log(int(determinant.q))
        assert_allclose(log_determinant(storage(A)), truth, rtol=1e-14)
        with pytest.raises(ValueError, match="negative determinant"):
            log_determinant(storage(-A))
