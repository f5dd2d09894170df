"""A quadratic that is given by its matrix, and not as a sum of squares."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse

from numeric.promises import Promise, Technique, declares
from numeric.routines.blocks import Block, as_columns, constraint_term
from numeric.routines.deficient.staircase import require_consistent
from numeric.routines.formulas import as_dense, block_matrix
from numeric.routines.guards import as_matrix, has_positive_pivots, is_semidefinite, symmetric
from numeric.routines.least_squares import least_squares, unknown_shape
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix
from numeric.routines.refinement.stacked_problem import UnboundedError
from numeric.routines.square import solve_square
from numeric.routines.unrounded import rounded, unrounded


@declares(Promise(technique=Technique.FACTORED_MATRIX))
def solve_definite(A: Matrix, b: Array, constraints: Sequence[Block] = (), name: str = "A") -> Array:
    """Minimise ½xᵀAx − bᵀx subject to the constraints. A is symmetric, or a diagonal."""
    A = symmetric(name, A, diagonal=True)
    if is_semidefinite(rounded(A)):
        return least_squares([Block(None, weight=A, name=name)], tilt=b, constraints=constraints)
    if not constraints or sparse.issparse(rounded(A)):
        raise ValueError(f"{name} must be positive semidefinite, but has a negative eigenvalue")
    return solve_indefinite(as_dense(as_matrix(A)), b, constraints, name)


def solve_indefinite(A: Matrix, b: Array, constraints: Sequence[Block], name: str) -> Array:
    """There is still a minimum if A is definite where the constraints leave x free. Lagrange's equations give it."""
    given = unknown_shape([Block(A), *constraints], b)
    shape = (given[0], given[1] if given[1:] else 1)
    constraint = constraint_term(constraints, shape)
    C = as_dense(constraint.whole_matrix)
    Q, R, order = linalg.qr(rounded(C).T, pivoting=True)
    rank = np.count_nonzero(np.abs(R.diagonal()) > 16 * EPSILON * max(C.shape))
    free, rows = Q[:, rank:], order[:rank]
    if free.size and not has_positive_pivots(rounded(free.T @ unrounded(A) @ free), allowance=0.0):
        raise UnboundedError(f"there is no single minimum: {name} is not positive definite within the constraints")
    system = block_matrix([[A, C[rows].T], [C[rows], np.zeros((rank, rank))]])
    x = solve_square(system, np.concatenate([as_columns(b, shape[1]), constraint.whole_target[rows]]), name)[: shape[0]]
    require_consistent(constraint, x)
    return x.reshape(given)
