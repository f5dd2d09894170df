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
    if a.shape[1] > 6:
        return a.T @ b
    if a is not b:
        return np.vecdot(a.T[:, None], b.T)
    square = np.empty((a.shape[1], a.shape[1]))
    for j, column in enumerate(a.T):
        square[j, j:] = square[j:, j] = np.vecdot(a.T[j:], column)
    return square


class ChunkSum:
    """A product in two words, from the exact and the small piece of each chunk."""

    def __init__(self) -> None:
        self.words: Words = []
        self.scatter: Any = 0.0

    def add(self, exact: Array, small: Array) -> None:
        self.words = accumulate([self.words[0], self.words[1] + small], [exact], 2) if self.words else [exact, small]
        self.scatter = self.scatter + np.square(small)

    def small_share(self, left: Array, right: Array) -> float:
        """The largest sum of small pieces, relative to the norms of their two columns, whose squares are given."""
        small = np.maximum(np.abs(self.words[1]), np.sqrt(self.scatter))
        return float((small / (np.sqrt(left)[:, None] * np.sqrt(right) + 2.0**-1000)).max())


def precise_gram(A: Matrix, B: Any) -> PreciseGram:
    """B may be None. Shorter chunks gain more bits, and longer ones are quicker."""
    height, width = A.shape
    step = min(height, 2**14 if width <= 6 else 2**12 if width <= THIN else 2**11)
    runs = [] if B is None else list(row_ranges(B.shape[1], 2 * CACHED_ENTRIES // step))
    gram, crosses, squares = ChunkSum(), [ChunkSum() for _ in runs], np.zeros(1 if B is None else B.shape[1])
    for rows in row_ranges(height, step):
        part = np.asfortranarray(A[rows]) if width <= THIN else A[rows]
        head, rest = head_and_rest(part, column_squares(part))
        for cross, run in zip(crosses, runs, strict=True):
            squares[run] += (sizes := column_squares(target := B[rows, run]))
            target_head, target_rest = head_and_rest(target, sizes)
            cross.add(target_head.T @ head, target_rest.T @ head + target.T @ rest)
        # With A = H + R, the symmetric part of (A + H)ᵀR is AᵀA − HᵀH.
        gram.add(inner_products(head, head), inner_products(np.add(head, part, out=head), rest))
    (high, low), own = gram.words, gram.words[0].diagonal()
    shares = [cross.small_share(squares[run], own) for cross, run in zip(crosses, runs, strict=True)]
    # The small products cancel, unless a column repeats a few values. Then they add up, and so do their errors.
    lean = step / 8  # A fraction of a chunk's terms, all of which BLAS may add one after another.
    error = max(2.0 ** -(SLICE_BITS + 1) * step**0.5, lean * max([gram.small_share(own, own) / 2, *shares]))
    joined = [np.concatenate(words).T for words in zip(*(cross.words for cross in crosses), strict=True)]
    return PreciseGram(largest_first([high, (low + low.T) / 2]), largest_first(joined), squares, -math.log2(error))
