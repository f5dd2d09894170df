"""Matrix products in extra precision, at the speed of BLAS.

Both factors are cut into slices that lie on coarse grids. The product of two slices then has no rounding error at
all, in whatever order BLAS adds, because the grids are set from bounds on whole sums.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from numeric.routines.checks import Array, Matrix
from numeric.routines.words import MOST_BITS, Words, add_up, negated, power_above, word_count

SLICE_BITS = 26  # Two slices multiply and add within 53 bits.
ROUNDER = 1.5 * 2.0 ** (52 - SLICE_BITS)  # (x + ROUNDER·c) − ROUNDER·c rounds x to a multiple of c/2²⁶.
CACHED_ENTRIES = 2**17


def row_ranges(count: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, count, step))


def longest_sums(matrix: Matrix) -> tuple[int, int]:
    """The most entries in a row, and in a column."""
    if not sparse.issparse(matrix):
        return matrix.shape[1], matrix.shape[0]
    return int(np.diff(matrix.indptr).max(initial=1)), int(np.bincount(matrix.indices).max(initial=1))


class Sliced:
    """A matrix as a sum of slices, enough of them that products gain `bits` of precision.

    `norms` bound the norms of its columns, which may run on past these rows: `lengths` are their longest sums.
    """

    def __init__(self, matrix: Matrix, norms: Array, lengths: tuple[int, int], bits: float) -> None:
        self.bounds = np.where(norms > 0, power_above(norms), 0.0)
        self.row_sum, self.column_sum = float(lengths[0]), math.sqrt(min(lengths[1], matrix.shape[0]))
        gain = max(SLICE_BITS - math.log2(max(lengths[0], math.sqrt(lengths[1]))), 4)
        self.depth, self.count = max(math.ceil(bits / gain), 1), word_count(bits)
        if sparse.issparse(matrix):
            cuts = self.cut(matrix.data, ROUNDER * self.bounds[matrix.indices])
            self.slices = [sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape) for data in cuts]
        else:
            self.slices = self.cut(matrix, ROUNDER * self.bounds)

    def cut(self, rest: Array, rounder: Array) -> list[Array]:
        slices = []
        for _ in range(self.depth):
            head = rest + rounder
            head -= rounder
            rest, rounder = rest - head, rounder * shrinkage(self.column_sum)
            slices.append(head)
        return [*slices, rest]

    def times(self, x: Words) -> Words:
        """Pieces that add up to Ax."""
        bounds = self.bounds[:, None]
        total = power_above(self.row_sum * np.abs(bounds * x[0]).max(axis=0))
        return self.products(self.slices, x, total / np.where(bounds > 0, bounds, np.inf), self.row_sum)

    def transposed_times(self, x: Words) -> Words:
        """Pieces that add up to Aᵀx."""
        norm = power_above(self.column_sum * np.abs(x[0]).max(axis=0))
        return self.products([part.T for part in self.slices], x, norm, self.column_sum)

    def products(self, slices: list[Matrix], x: Words, bound: Array, growth: float) -> Words:
        """Exact products of the leading slices, and one rounded piece for all that is small."""
        pieces, small, rounder = [], slices[-1] @ x[0], ROUNDER * bound
        for remaining in reversed(range(self.depth)):
            head = (x[0] + rounder) - rounder
            x = add_up([x[0] - head, *x[1:]], self.count if remaining else 1)
            pieces += [part @ head for part in slices[: remaining + 1]]
            small += slices[remaining] @ x[0]
            rounder = rounder * shrinkage(growth)
        return [*pieces, small]


def shrinkage(growth: float) -> float:
    """How much finer the next grid may be: what is left lies within the last grid, but its sums grow."""
    return 2.0 ** (math.ceil(math.log2(growth)) - SLICE_BITS)


def precise_product(matrix: Matrix, x: Words, bits: float = MOST_BITS) -> Words:
    """Ax, with `bits` more precision than float64. x has a column for each right-hand side."""
    if sparse.issparse(matrix):
        parts = [sparse.csr_array(matrix)]
    else:
        parts = [matrix[rows] for rows in row_ranges(len(matrix), max(CACHED_ENTRIES // matrix.shape[1], 64))]
    results = []
    for part in parts:
        lengths, largest = longest_sums(part), abs(part).max(axis=0)
        norms = math.sqrt(lengths[1]) * (largest.toarray().ravel() if sparse.issparse(largest) else largest)
        results.append(add_up(Sliced(part, norms, lengths, bits).times(x), word_count(bits)))
    return [np.concatenate(word) for word in zip(*results, strict=True)]


def precise_residual(A: Matrix, x: Array, b: Array) -> Array:
    """b − Ax, computed in three times the working precision and rounded once."""
    product = precise_product(A, [x.reshape(len(x), -1)])
    return add_up([b.reshape(len(b), -1), *negated(product)])[0].reshape(len(b), *x.shape[1:])


def corrected(correction: Callable[[Words], Array], start: Array, bits: float) -> tuple[Words, float]:
    """Add corrections until they are `bits` below rounding or stop shrinking. Also gives the last one's share."""
    x, best, patience = [start], np.inf, 2
    while patience:
        step = correction(x)
        x = add_up([*x, step])
        share = float((np.abs(step).max(axis=0) / np.maximum(np.abs(x[0]).max(axis=0), 2.0**-1000)).max())
        if share <= 2.0 ** -(53 + bits):
            break
        best, patience = (share, 2) if share < best / 2 else (best, patience - 1)
    return x, share


def precise_solve(square: Matrix, solve: Callable[[Array], Array], b: Words, bits: float) -> tuple[Words, float]:
    """A⁻¹b by iterative refinement of an approximate `solve`, and its relative error."""

    def correction(x: Words) -> Array:
        return solve(add_up([*b, *negated(precise_product(square, x, min(bits + 50, MOST_BITS)))])[0])

    return corrected(correction, solve(b[0]), bits)
