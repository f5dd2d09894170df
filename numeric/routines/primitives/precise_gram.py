"""AᵀA and AᵀB in two words, from one pass over the rows.

Each column of a chunk is cut into a head, on a grid set from its norm, and the rest. By Cauchy–Schwarz, products of
heads have no rounding error. The other products are small, and so are their errors.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import CACHED_ENTRIES, Array, Matrix, column_squares, row_ranges
from numeric.routines.primitives.multiword import Words, accumulate, largest_first, power_above
from numeric.routines.primitives.precise_products import ROUNDER, SLICE_BITS

THIN = 16  # With no more columns than this, NumPy and BLAS are quick only along the columns.


class PreciseGram(NamedTuple):
    gram: Words
    cross: Words  # Empty if there is no B.
    squares: Any  # Of the columns of B, rounded.
    bits: float  # Gained over float64, relative to the norms of the two columns.


def head_and_rest(part: Array, squares: Array) -> tuple[Array, Array]:
    rounder = ROUNDER * power_above(np.sqrt(squares))
    head = part + rounder
    head -= rounder
    return head, part - head


def inner_products(a: Array, b: Array) -> Array:
    """aᵀb. For a handful of long columns, BLAS is quicker one pair at a time."""
    return np.vecdot(a.T[:, None], b.T) if max(a.shape[1], b.shape[1]) <= 6 else a.T @ b


def precise_gram(A: Matrix, B: Any) -> PreciseGram:
    """B may be None. Shorter chunks gain more bits, and longer ones are quicker."""
    height, width = A.shape
    step = min(height, 2**14 if width <= 6 else 2**12 if width <= THIN else 2**10 if B is None else 2**11)
    runs = [] if B is None else list(row_ranges(B.shape[1], 2 * CACHED_ENTRIES // step))
    gram: Words = []
    crosses: list[Words] = [[] for _ in runs]
    squares = np.zeros(1 if B is None else B.shape[1])
    for rows in row_ranges(height, step):
        part = np.asfortranarray(A[rows]) if width <= THIN else A[rows]
        head, rest = head_and_rest(part, column_squares(part))
        # With A = H + R, the symmetric part of (A + H)ᵀR is AᵀA − HᵀH.
        gram = with_pieces(gram, inner_products(head, head), inner_products(part + head, rest))
        for k, run in enumerate(runs):
            squares[run] += (sizes := column_squares(target := B[rows, run]))
            target_head, target_rest = head_and_rest(target, sizes)
            crosses[k] = with_pieces(crosses[k], target_head.T @ head, target_rest.T @ head + target.T @ rest)
    cross = [np.concatenate(words).T for words in zip(*crosses, strict=True)]
    symmetric = [gram[0], (gram[1] + gram[1].T) / 2]
    return PreciseGram(largest_first(symmetric), largest_first(cross), squares, SLICE_BITS - math.log2(step) / 2)


def with_pieces(total: Words, exact: Array, small: Array) -> Words:
    if not total:
        return [exact, small]
    return accumulate([total[0], total[1] + small], [exact], 2)
