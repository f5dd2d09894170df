"""A few of a matrix's own rows that span the rest, so that exact questions about its null space stay small."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS
from numeric.routines.primitives.arrays import CACHED_ENTRIES, Array, Integers, Matrix, dense, row_ranges, stacked_rows
from numeric.routines.primitives.multiword import add_up
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.unrounded import from_words, rounded, words_of, wordwise


def pivot_rows(array: Array) -> Integers:
    """The rows that Gaussian elimination picks. The units of the columns do not affect the choice."""
    order = np.arange(len(array))
    for i, j in enumerate(lapack.dgetrf(array)[1]):
        order[[i, j]] = order[[j, i]]
    return order[: array.shape[1]]


def piled_rows(parts: list[Matrix]) -> Matrix:
    return wordwise(lambda *words: stacked_rows(list(words)), *parts)


def spanning_rows(parts: list[Matrix]) -> Matrix:
    """Of matrices one above another. With many columns, all the rows are kept."""
    rows = piled_rows(parts)
    height, width = rows.shape
    if height <= width or width > FEW_UNKNOWNS:
        return rows
    step = max(CACHED_ENTRIES // width, 4 * width)
    runs = (wordwise(dense, rows[run]) for run in row_ranges(height, step))
    return spanning_rows([run[pivot_rows(rounded(run))] for run in runs])


def combined_rows(mix: Array, rows: Matrix) -> Any:
    """mix·rows in three words, which keep what is left where the rows nearly cancel."""
    return from_words(add_up(words_product([mix], [dense(word) for word in words_of(rows)])))


def for_each_side(rows: Matrix, pattern: Any) -> Matrix:
    """The Kronecker product with a pattern of 0 and ±1: rows for a matrix unknown that is read row by row."""
    if pattern.shape == (1, 1):
        return rows
    return wordwise(lambda word: sparse.kron(sparse.csr_array(word[:]), pattern, format="csr"), rows)
