"""AᵀA and AᵀB in two words, from one pass over the rows.

Each column of a chunk is cut into a head, on a grid set from its norm, and the rest. By Cauchy–Schwarz, products of
heads have no rounding error. The other products are small, and so are their errors.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import CACHED_ENTRIES, Array, Matrix, column_squares, row_ranges
from numeric.routines.primitives.multiword import Words, accumulate, power_above, two_sum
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


def precise_gram(A: Matrix, B: Array | None) -> PreciseGram:
    height, width = A.shape
    step = min(height, 8192 if width <= THIN else 1024)
    runs = [] if B is None else list(row_ranges(B.shape[1], CACHED_ENTRIES // 4 // step))
    gram: Words = []
    crosses: list[Words] = [[] for _ in runs]
    squares = 0.0 if B is None else np.zeros(B.shape[1])
    for rows in row_ranges(height, step):
        part = np.asfortranarray(A[rows]) if width <= THIN else A[rows]
        head, rest = head_and_rest(part, column_squares(part))
        # With A = H + R, the symmetric part of (A + H)ᵀR is AᵀA − HᵀH.
        gram = with_pieces(gram, head.T @ head, (part + head).T @ rest)
        for k, run in enumerate(runs):
            target = B[rows, run]  # type: ignore[index]
            squares[run] += (sizes := column_squares(target))  # type: ignore[index]
            target_head, target_rest = head_and_rest(target, sizes)
            crosses[k] = with_pieces(crosses[k], head.T @ target_head, head.T @ target_rest + rest.T @ target)
    cross = crosses[0] if len(runs) == 1 else [np.hstack(words) for words in zip(*crosses, strict=True)]
    symmetric = two_sum(gram[0], (gram[1] + gram[1].T) / 2)
    return PreciseGram(list(symmetric), cross and list(two_sum(*cross)), squares, SLICE_BITS - math.log2(step) / 2)


def with_pieces(total: Words, exact: Array, small: Array) -> Words:
    if not total:
        return [exact, small]
    return accumulate([total[0], total[1] + small], [exact], 2)
