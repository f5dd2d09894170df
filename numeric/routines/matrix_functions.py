"""Roots, pseudoinverses and ranks, for formulas that want the thing itself."""

import warnings
from typing import Any

import numpy as np
from scipy.linalg import lapack

from numeric.routines.blocks import Block, block_term
from numeric.routines.factorisations.svd import jacobi_svd
from numeric.routines.formulas import as_dense
from numeric.routines.least_squares import solve_blocks, unrounded_least_squares
from numeric.routines.primitives.arrays import Matrix
from numeric.routines.square import unrounded_solve
from numeric.routines.unrounded import rounded, unrounded


def unrounded_semidefinite_power(square: Matrix, exponent: Any) -> Any:
    """For a whole number of halves."""
    root = semidefinite_root(unrounded(as_dense(square)))
    base: Any = root if exponent > 0 else unrounded_solve(root, np.eye(root.shape[0]), "a matrix with a negative power")
    return np.linalg.matrix_power(base, round(2 * abs(float(exponent))))


@np.errstate(all="ignore")
def semidefinite_root(square: Any) -> Any:
    """Newton's method for R² = S: in the eigenvectors, a step divides what is left by sᵢ + sⱼ."""
    turn = np.linalg.eigh(rounded(square))[1]
    # Turned precisely, S is so nearly diagonal that Cholesky's and Jacobi's methods keep its small eigenvalues.
    factor, order, rank, _ = lapack.dpstrf(rounded(turn.T @ (square @ turn)), tol=0.0)
    factor = np.triu(factor) * (np.arange(len(factor)) < rank)[:, None]
    U, s, _ = jacobi_svd(factor.T[np.argsort(order)])
    V, sums = turn @ U, s + s[:, None]
    root, rates = unrounded(V * s @ V.T), np.where(sums > 2.0**-45 * s.max(), 1 / sums, 0)
    for _ in range(3):
        root = root + V @ (V.T @ rounded(square - root @ root) @ V * rates) @ V.T
    return root


def pseudoinverse(matrix: Matrix) -> Any:
    """In three words. Its columns are the least-norm solutions for the unit vectors."""
    with warnings.catch_warnings(action="ignore"):
        return unrounded_least_squares([Block(matrix, np.eye(matrix.shape[0]))])


def scaled_rank(matrix: Matrix) -> int:
    """As the solvers decide it, whatever the units of the columns."""
    rank = solve_blocks([Block(matrix, np.ones(matrix.shape[0]))], 0.0, None, (), block_term).rank
    return int(matrix.shape[1] if rank is None else rank)
