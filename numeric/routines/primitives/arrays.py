"""Small operations that treat dense and sparse matrices alike."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[np.float64]
Matrix = Any  # An Array, or a SciPy sparse array.
Integers = NDArray[np.integer]
EPSILON = 2.0**-52
OUT_OF_RANGE = "the answer, or a number on the way to it, is beyond the range of float64; rescale the data"
CACHED_ENTRIES = 2**18  # A chunk of this size, and a few more like it, stay in the processor's cache.


def row_ranges(count: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, count, step))


def dense(array: Matrix) -> Array:
    return array.toarray() if sparse.issparse(array) else array


def stored_entries(array: Matrix) -> Array:
    return array.tocsr().data if sparse.issparse(array) else np.asarray(array)


def with_entries(pattern: Matrix, entries: Array) -> Matrix:
    """A sparse matrix that shares the pattern of this one. A shallow copy spares SciPy's checks."""
    array = copy.copy(pattern)
    array.data = entries
    return array


def shifted_entries(array: Matrix, rows: Integers, columns: Integers) -> Matrix:
    """Each entry times 2^(rows − columns), for a column and a row of exponents."""
    if not sparse.issparse(array):
        return np.ldexp(array[:], rows - columns)
    entries = array.tocoo()
    data = np.ldexp(entries.data, rows[entries.row, 0] - columns[entries.col])
    return sparse.csr_array((data, entries.coords), entries.shape)


def transposed(array: Matrix) -> Matrix:
    return array.T.tocsr() if sparse.issparse(array) else array.T


def scaled_rows(array: Matrix, factors: Array) -> Matrix:
    return sparse.diags_array(factors[:, 0], format="csr") @ array if sparse.issparse(array) else factors * array


def stacked_rows(parts: list[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)


def row_maxima(array: Matrix) -> Array:
    """The largest magnitude in each row, as a column."""
    if not sparse.issparse(array):
        return np.maximum(array.max(axis=1), -array.min(axis=1)).reshape(-1, 1)
    entries, largest = array.tocoo(copy=False), np.zeros(array.shape[0])
    with np.errstate(invalid="ignore"):
        np.maximum.at(largest, entries.row, np.abs(entries.data))
    return largest[:, None]


def column_squares(array: Matrix) -> Array:
    if sparse.issparse(array):
        array = array.tocsr()
        return np.bincount(array.indices, np.square(array.data), array.shape[1]).astype(float, copy=False)
    is_by_column = array.strides[0] == array.itemsize
    return np.vecdot(array.T, array.T) if is_by_column else np.einsum("ij,ij->j", array, array)


def column_dots(a: Array, b: Array) -> Array:
    """aᵀb for each column, laid out so that NumPy adds in pairs."""
    return np.add.reduce(np.multiply(a.T, b.T, order="C"), 1)
