"""Run-time guards for what a derivation assumed of a square matrix. Each allows for rounding, in any units."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from numeric.routines.checks import matrix, vector
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix, dense, row_maxima, row_ranges, scaled_rows
from numeric.routines.primitives.precise_products import longest_sums
from numeric.routines.representations.conversion import real_matrix
from numeric.routines.unrounded import rounded, unrounded, wordwise


def as_matrix(square: Matrix) -> Matrix:
    """A diagonal that was given as a vector, as a sparse matrix."""
    return wordwise(partial(sparse.diags_array, format="csr"), square) if square.ndim == 1 else square


def square_or_diagonal(name: str, value: Any) -> Matrix:
    """A matrix, or a vector where it is one column."""
    array = real_matrix(name, value)
    is_vector = array.ndim == 1 or array.shape[1:] == (1,) != array.shape[:1]
    return vector(name, wordwise(dense, array)) if is_vector else matrix(name, array)


def symmetric(name: str, value: Any, diagonal: bool = False) -> Matrix:
    """The symmetric part, which is all that a quadratic form sees. With diagonal=True, a vector passes as it is."""
    given = square_or_diagonal(name, value) if diagonal else matrix(name, value)
    if (array := rounded(given)).ndim == 1:
        return given
    if array.shape[0] != array.shape[1]:
        raise ValueError(f"{name} must be square, but its shape is {array.shape}")
    if is_own_transpose(array):
        return given
    skew = abs(array.T - array)
    # A computed inverse is symmetric only to its condition number times the rounding unit.
    sizes = np.sqrt(np.maximum(gross_diagonal(array), EPSILON**0.5 * row_maxima(array)[:, 0]))[:, None]
    scales = 1 / np.maximum(sizes, 2.0**-500)
    if scaled_rows(scaled_rows(skew, scales).T, scales).max() > 2.0**-20:
        raise ValueError(f"{name} must be symmetric, but differs from its transpose by {skew.max():.3g}")
    half = wordwise(lambda word: word / 2, unrounded(given))
    mean = half + half.T
    # Of a matrix that is singular to within its own rounding, the last digits mean nothing.
    return mean if array is not given or is_definite(rounded(mean)) else rounded(mean)


def is_own_transpose(square: Matrix) -> bool:
    if sparse.issparse(square):
        return not (square != square.T).nnz
    # A strip and its mirror image stay in the cache.
    strips = row_ranges(len(square), 64)
    return all((square[rows.start :, rows] == square[rows, rows.start :].T).all() for rows in strips)


def definite(name: str, value: Any, diagonal: bool = False) -> Matrix:
    array = symmetric(name, value, diagonal)
    if not is_definite(rounded(array)):
        raise ValueError(f"{name} must be positive definite, but has an eigenvalue that is not above 0 within rounding")
    return array


def semidefinite(name: str, value: Any, diagonal: bool = False) -> Matrix:
    array = symmetric(name, value, diagonal)
    if not is_semidefinite(rounded(array)):
        raise ValueError(f"{name} must be positive semidefinite, but has a negative eigenvalue")
    return array


def is_definite(square: Matrix) -> bool:
    """Cholesky can succeed on a singular matrix by the luck of rounding, but not once the diagonal has shrunk."""
    length = (
        square.shape[0]
        if square.ndim == 1
        else longest_sums(sparse.csr_array(square) if sparse.issparse(square) else square)[0]
    )
    return has_positive_pivots(square, allowance=-4 * EPSILON * length**0.5)


def is_semidefinite(square: Matrix) -> bool:
    return has_positive_pivots(square, allowance=64 * EPSILON * min(square.shape[0], 10_000))


def gross_diagonal(square: Matrix) -> Array:
    """The size that rounding is relative to. An entry that should be 0 carries that of those it is coupled to."""
    entries = np.abs(square.diagonal())
    if (faint := np.flatnonzero(entries <= 2.0**-44 * entries.max())).size:
        coupled = row_maxima(scaled_rows((square[faint] != 0).T, entries[:, None]).T)[:, 0]
        entries[faint] = np.maximum(coupled, 2.0**-900)
    return entries


def has_positive_pivots(square: Matrix, allowance: float) -> bool:
    """Whether Cholesky succeeds once each diagonal entry has grown by this share of itself."""
    if square.ndim == 1:
        return bool((square >= 0).all() if allowance > 0 else (square > 0).all())
    growth = allowance * (gross_diagonal(square) if allowance > 0 else square.diagonal())
    if sparse.issparse(square):
        return symmetric_lu(square + as_matrix(growth)) is not None
    grown = np.array(square, dtype=float, order="C")
    grown[np.diag_indices(len(grown))] += growth
    return lapack.dpotrf(grown.T, lower=True, overwrite_a=True, clean=False)[1] == 0


def symmetric_lu(square: Matrix) -> Any:
    """SuperLU's LDLᵀ of a sparse matrix, in an order that keeps it sparse. None unless every pivot is positive."""
    try:
        lu = splu(square.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True})
    except RuntimeError:  # A pivot is exactly 0.
        return None
    return lu if np.array_equal(lu.perm_r, lu.perm_c) and (lu.U.diagonal() > 0).all() else None
