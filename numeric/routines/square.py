"""Solves and determinants of square matrices. No inverse is formed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from numeric.routines.arrays import dense, row_maxima, scaled_rows
from numeric.routines.checks import EPSILON, Array, Matrix, matrix
from numeric.routines.guards import as_matrix
from numeric.routines.precise import precise_solve
from numeric.routines.refine import report_digits
from numeric.routines.words import power_above


class BalancedLU(NamedTuple):
    """The LU factorisation of diag(rows) · A · diag(columns), which is `square`."""

    square: Matrix
    rows: Array
    columns: Array
    solve: Callable[[Array], Array]
    pivots: Array
    swaps: int


def balanced_lu(A: Matrix, name: str) -> BalancedLU:
    """Singularity is judged after scaling, so that units do not matter."""
    square = matrix(name, as_matrix(A))
    if (size := square.shape[0]) != square.shape[1]:
        raise ValueError(f"{name} must be square, but its shape is {square.shape}")
    scales = []
    for _ in ("rows", "columns"):
        scales.append(1 / power_above(row_maxima(square)))
        square = scaled_rows(square, scales[-1]).T
    singular = ValueError(f"{name} is singular to working precision")
    if sparse.issparse(square):
        try:
            lu = splu(square.tocsc())
        except RuntimeError:
            raise singular from None
        solve, pivots, swaps = lu.solve, lu.U.diagonal(), transpositions(lu.perm_r) + transpositions(lu.perm_c)
    else:
        packed, order, _ = lapack.dgetrf(square)
        pivots, swaps = packed.diagonal(), int(np.count_nonzero(order != np.arange(size)))

        def solve(b: Array) -> Array:
            return lapack.dgetrs(packed, order, b)[0]

    if not np.abs(solve(np.random.default_rng(0).standard_normal((size, 4)))).max() < 1 / (4 * EPSILON):
        raise singular
    return BalancedLU(square, scales[0], scales[1], solve, pivots, swaps)


def transpositions(order: Array) -> int:
    """A cycle of length k takes k − 1 swaps."""
    size = len(order)
    return size - csgraph.connected_components(sparse.csr_array((np.ones(size), (np.arange(size), order))))[0]


def solve_square(A: Matrix, b: Array, name: str = "A") -> Array:
    """x with Ax = b, refined until it is the exact solution, rounded."""
    lu, b = balanced_lu(A, name), dense(b)
    if len(b) != len(lu.rows):
        raise ValueError(f"sizes do not match: {name} has {len(lu.rows)} rows, but the right-hand side has {len(b)}")
    x, error = precise_solve(lu.square, lu.solve, [lu.rows * b.reshape(len(b), -1)], bits=8)
    report_digits(error)
    return (lu.columns * x[0]).reshape(b.shape)


def log_determinant(A: Matrix, name: str = "A") -> float:
    """log det A, which stays in range where det A does not."""
    lu = balanced_lu(A, name)
    if (lu.swaps + np.count_nonzero(lu.pivots < 0)) % 2:
        raise ValueError(f"{name} has a negative determinant, which has no logarithm")
    mantissas, exponents = np.frexp(np.abs(lu.pivots))
    doublings = (exponents - 1).sum() - np.log2(lu.rows).sum() - np.log2(lu.columns).sum()
    return float(np.log(2 * mantissas).sum() + np.log(2) * doublings)
